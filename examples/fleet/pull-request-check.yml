# Copy to .github/workflows/padwork.yml, and set the variable PADWORK_SOURCE as for github-action.yml.
# It holds each pull request to the plan on the base branch: the guards, and the checks of the task that the
# description names in a line such as "Padwork-Task: T3". The fleet's tick keeps that line there, and tells the worker
# when this job fails. The job runs the pull request's code, so give it no secret.
name: Padwork

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]

permissions:
  contents: read

jobs:
  pad-check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Padwork
        env:
          PADWORK_SOURCE: ${{ vars.PADWORK_SOURCE }}
        run: pip install "padwork @ ${PADWORK_SOURCE:?set this variable to git+URL@COMMIT}"
      # Add the steps that install your project's own dependencies here.
      - name: Check
        shell: bash
        env:
          BASE: ${{ github.base_ref }}
          DESCRIPTION: ${{ github.event.pull_request.body }}
        run: |
          tasks=$(tr -d '\r' <<< "$DESCRIPTION" | sed -n 's/^Padwork-Task: \(T[0-9.]*\)$/\1/p' | sort -u)
          if [ -z "$tasks" ]; then
            pad check --base "origin/$BASE" 2>&1 | tee -a "$GITHUB_STEP_SUMMARY"
          fi
          for task in $tasks; do
            pad check --base "origin/$BASE" --task "$task" 2>&1 | tee -a "$GITHUB_STEP_SUMMARY"
          done
