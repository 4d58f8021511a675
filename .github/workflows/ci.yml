name: ci

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: mamba-org/setup-micromamba@v3
      - run: sudo apt-get update && sudo apt-get install --yes strace
      - run: cargo xtask verify
      - run: cargo xtask test
      - run: cargo xtask lint
      - run: cargo xtask interop --check
      - run: cargo xtask check-wheel
      - run: cargo xtask check-site
      - uses: actions/upload-pages-artifact@v5
        if: github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
        with:
          path: site/public

  deploy:
    needs: check
    if: github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
