# The same gate over four machines. Each shard is paired with the base on its own machine.
name: Sharded kernel gate
on: pull_request

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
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
            --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out shard-${{ matrix.shard }}.json
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  # Require this job. It runs even if a shard was lost, and then fails.
  gate:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.KERNELGATE_REPOSITORY }}
          ref: ${{ vars.KERNELGATE_REF }}
          path: .kernelgate
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
      - uses: ./.kernelgate/ci/github
        with:
          build: "false"
          command: merge shard-1.json shard-2.json shard-3.json shard-4.json --out run.json
      - if: ${{ !cancelled() }}
        run: |
          trap 'cat summary.md >>"$GITHUB_STEP_SUMMARY"' EXIT
          kernelgate diff results/baselines run.json --markdown summary.md
