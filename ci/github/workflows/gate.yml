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
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.KERNELGATE_REPOSITORY }}
          ref: ${{ vars.KERNELGATE_REF }}
          path: .kernelgate
          persist-credentials: false
      - uses: ./.kernelgate/ci/github
        with:
          command: >-
            gate --against ${{ github.event.pull_request.base.sha }}
            --out run.json --junit junit.xml --html report.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: kernelgate
          path: |
            run.json
            junit.xml
            report.html
