# Copy to .github/workflows/fleet.yml, then set under Settings > Secrets and variables > Actions:
#   secret    PADWORK_GITHUB_TOKEN   see `pad fleet init`; the Action's own token cannot reach a board
#   secret    CURSOR_API_KEY
#   variable  PADWORK_SOURCE         git+URL@COMMIT of the Padwork repository that you trust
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
        run: pip install "padwork @ ${PADWORK_SOURCE:?set this variable to git+URL@COMMIT}"
      - name: Tick
        env:
          PADWORK_GITHUB_TOKEN: ${{ secrets.PADWORK_GITHUB_TOKEN }}
          CURSOR_API_KEY: ${{ secrets.CURSOR_API_KEY }}
        run: pad fleet tick
