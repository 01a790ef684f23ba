# Gates each pull request against its base. Safe for forks: it has no secret and can write nothing.
name: Kernel gate
on: pull_request

permissions:
  contents: read

concurrency:
  group: kernel-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      # Put in where kernelgate is and the commit to use. Forks' pull requests get no variables.
      - uses: YOUR-ORG/kernelgate/ci/github@main
        with:
          # HEAD merges the pull request into its first parent, the base branch as it is now.
          command: gate --against HEAD^1 --out run.json --junit junit.xml --html report.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: kernelgate
          path: |
            run.json
            junit.xml
            report.html
