name: release

on:
  push:
    tags: ["v*"]
  # Builds and tries everything, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # In these images the command, and the library that it preloads, are linked against glibc 2.28.
        include:
          - runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - runner: macos-15
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      # Read by the compilers and by maturin, so that the wheel's name tells the truth.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - name: Put rustup and Python on the PATH
        if: runner.os == 'Linux'
        run: |
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp312-cp312/bin >> "$GITHUB_PATH"
      - name: Put GNU tar and coreutils on the PATH
        if: runner.os == 'macOS'
        run: |
          brew install gnu-tar coreutils
          printf '%s/libexec/gnubin\n' "$(brew --prefix gnu-tar)" "$(brew --prefix coreutils)" >> "$GITHUB_PATH"
      - uses: actions/setup-python@v6
        if: runner.os == 'macOS'
        with:
          python-version: "3.12"
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          profile: release
      - run: cargo xtask dist
      - run: cargo xtask check-wheel target/dist/*.whl
      - name: Verify the studies with the archive's binary
        run: |
          tar --extract --file target/dist/*.tar.gz --directory "$RUNNER_TEMP" --strip-components 1
          "$RUNNER_TEMP/h5gauge" verify
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.runner }}
          path: target/dist

  release:
    needs: build
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
      - run: cat dist-*/SHA256SUMS > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dist-*/*.tar.gz dist-*/*.whl SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
