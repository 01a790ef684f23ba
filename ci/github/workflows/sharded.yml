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
      # Put in where kernelgate is and the commit to use. Forks' pull requests get no variables.
      - uses: YOUR-ORG/kernelgate/ci/github@main
        # One shard cannot judge a rename whose other cases are elsewhere, so `gate` decides.
        continue-on-error: true
        with:
          command: >-
            gate --against HEAD^1 --allow-shard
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
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
      # Whatever it finds is in run.json, for the verdict below.
      - uses: YOUR-ORG/kernelgate/ci/github@main
        continue-on-error: true
        with:
          build: "false"
          command: merge shard-1.json shard-2.json shard-3.json shard-4.json --out run.json --markdown /dev/null
      - uses: YOUR-ORG/kernelgate/ci/github@main
        with:
          build: "false"
          command: diff run.json --junit junit.xml --html report.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: kernelgate
          path: |
            run.json
            junit.xml
            report.html
