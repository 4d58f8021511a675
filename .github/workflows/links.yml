# Apart from `verify`, which stays offline: another site's outage must not fail a pull request.
name: links

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  cited:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: lycheeverse/lychee-action@v2
        with:
          # Publishers answer robots with 403 or 429, which does not show that a link is dead.
          args: --no-progress --scheme https --scheme http --accept 200..=299,403,429 'site/public/analyses/*/index.html'
          fail: true
