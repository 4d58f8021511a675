name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    # The oldest runner, so that the binary works with older versions of glibc.
    runs-on: ubuntu-22.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          profile: release
      - run: cargo xtask dist
      - run: target/release/h5gauge verify
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
