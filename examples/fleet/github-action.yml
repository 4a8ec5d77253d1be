# Copy to .github/workflows/fleet.yml, then set under Settings > Secrets and variables > Actions:
#   secret    PADWORK_GITHUB_TOKEN   see `pad fleet init`; the Action's own token cannot reach a board
#   secret    CURSOR_API_KEY
#   secret    SLACK_BOT_TOKEN        only with `slack_channel` under [fleet]
#   variable  PADWORK_SOURCE         git+URL@COMMIT of the Padwork repository that you trust
#
# Cost: GitHub rounds each job up to a whole minute. In a private repository, a tick every five minutes is therefore
# billed as at least 8,640 minutes a month. "*/15 8-18 * * 1-5" ticks in working hours (UTC), for about 1,000.
name: Padwork fleet

on:
  schedule:
    - cron: "*/5 * * * *" # the shortest interval that GitHub allows
  workflow_dispatch:

concurrency:
  group: padwork-fleet
  cancel-in-progress: false

permissions:
  contents: read

jobs:
  tick:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          sparse-checkout: .padwork
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Padwork
        env:
          PADWORK_SOURCE: ${{ vars.PADWORK_SOURCE }}
        run: pip install "padwork[slack] @ ${PADWORK_SOURCE:?set this variable to git+URL@COMMIT}"
      - name: Tick
        env:
          PADWORK_GITHUB_TOKEN: ${{ secrets.PADWORK_GITHUB_TOKEN }}
          CURSOR_API_KEY: ${{ secrets.CURSOR_API_KEY }}
          SLACK_BOT_TOKEN: ${{ secrets.SLACK_BOT_TOKEN }}
        run: pad fleet tick
