name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    # Debian 12, so that the binary works with an older glibc than the runner's.
    container: rust:1-bookworm
    timeout-minutes: 45
    steps:
      # Its CMake is too old, so the xtask fetches one with pip.
      - run: apt-get update && apt-get install --yes --no-install-recommends python3-pip
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          profile: release
      - run: cargo xtask dist
      - run: target/release/h5gauge verify
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: target/dist

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
