# Proves that the committed results equal a fresh measurement.
# Set two repository variables first: H5GAUGE_GIT, the URL of h5gauge's source, and H5GAUGE_REV,
# the commit that you publish with.
name: verify

on: [push, pull_request]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: cache
        uses: actions/cache@v6
        with:
          path: ~/.cargo/bin/h5gauge
          key: h5gauge-${{ vars.H5GAUGE_REV }}
      - name: Install h5gauge
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          H5GAUGE_GIT: ${{ vars.H5GAUGE_GIT }}
          H5GAUGE_REV: ${{ vars.H5GAUGE_REV }}
        run: |
          cargo install --locked h5gauge \
            --git "${H5GAUGE_GIT:?set this repository variable}" \
            --rev "${H5GAUGE_REV:?set this repository variable}"
      - run: h5gauge verify
