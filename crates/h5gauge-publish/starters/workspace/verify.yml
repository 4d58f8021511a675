# Proves that the committed results equal a fresh measurement.
# Set two repository variables first: H5GAUGE_GIT, the URL of h5gauge's source, and H5GAUGE_REV,
# the release or the commit that you publish with. A release is installed from its wheel, in seconds.
# Any other commit is compiled, which takes minutes the first time.
name: verify

on: [push, pull_request]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    env:
      H5GAUGE_GIT: ${{ vars.H5GAUGE_GIT }}
      H5GAUGE_REV: ${{ vars.H5GAUGE_REV }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: wheel
        name: Install the released wheel, if there is one
        shell: bash
        working-directory: ${{ runner.temp }}
        run: |
          : "${H5GAUGE_GIT:?set this repository variable}" "${H5GAUGE_REV:?set this repository variable}"
          tag=$(git ls-remote --tags "$H5GAUGE_GIT" 'v*' | sed 's|refs/tags/||; s|\^{}$||' |
            awk -v rev="$H5GAUGE_REV" '$2 == rev || index($1, rev) == 1 { tag = $2 } END { print tag }')
          home=${H5GAUGE_GIT%/}
          release=${home%.git}/releases/download/$tag
          if [ -n "$tag" ] && curl --fail --silent --location --retry 3 "$release/SHA256SUMS" |
            grep "manylinux.*_$(uname -m)\.whl$" > wheel.sha256; then
            read -r _ wheel < wheel.sha256
            curl --fail --silent --show-error --location --retry 3 --remote-name "$release/$wheel"
            sha256sum --check wheel.sha256
            python3 -m pip install --no-index --target h5gauge "./$wheel"
            echo "$PWD/h5gauge/bin" >> "$GITHUB_PATH"
            echo installed=true >> "$GITHUB_OUTPUT"
          fi
      - id: cache
        if: steps.wheel.outputs.installed != 'true'
        uses: actions/cache@v6
        with:
          path: ~/.cargo/bin/h5gauge
          key: h5gauge-${{ vars.H5GAUGE_REV }}
      - name: Or else compile h5gauge
        if: steps.wheel.outputs.installed != 'true' && steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked h5gauge --git "$H5GAUGE_GIT" --rev "$H5GAUGE_REV"
      - run: h5gauge verify
