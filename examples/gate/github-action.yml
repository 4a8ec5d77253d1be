# Holds every pull request to the plan. Save it as .github/workflows/padwork-gate.yml.
name: Padwork gate
on: pull_request
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the gate compares the plan with the base branch's
          persist-credentials: false
      - name: Install Padwork
        run: pipx install "$PADWORK_SOURCE"
        env:
          PADWORK_SOURCE: ${{ vars.PADWORK_SOURCE }} # a wheel's address, or git+URL
      # Install here what your project's checks need.
      - name: Hold the pull request to the plan
        run: pad check --base "origin/$GITHUB_BASE_REF"
