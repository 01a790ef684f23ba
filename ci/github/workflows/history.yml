# The one publisher: adds each commit of main to the branch kernelgate-history, and deploys the site.
# Under Settings, Pages, set the source to GitHub Actions.
name: Kernel history
on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: kernel-history
  cancel-in-progress: false

jobs:
  publish:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/checkout@v6
        with:
          repository: ${{ vars.KERNELGATE_REPOSITORY }}
          ref: ${{ vars.KERNELGATE_REF }}
          path: .kernelgate
          persist-credentials: false
      - uses: ./.kernelgate/ci/github
        with:
          command: run --out run.json
      # A kernel that fails belongs in the history too.
      - id: publish
        if: ${{ !cancelled() && hashFiles('run.json') != '' }}
        run: |
          kernelgate publish run.json --store "$RUNNER_TEMP/history" --branch kernelgate-history
          kernelgate dashboard --store "$RUNNER_TEMP/history" --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v5
        if: ${{ !cancelled() && steps.publish.outcome == 'success' }}
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v5
        if: ${{ !cancelled() && steps.publish.outcome == 'success' }}
