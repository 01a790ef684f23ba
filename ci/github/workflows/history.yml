# Adds each push to main to the branch kernelgate-history, and deploys the site.
# Under Settings, Pages, set the source to GitHub Actions.
name: Kernel history
on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  # In no concurrency group, which would cancel all but the last of the commits that wait in it.
  # Any number of publishers can work at once.
  publish:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    outputs:
      published: ${{ steps.publish.outcome == 'success' }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      # Put in where kernelgate is and the commit to use, here and below.
      - uses: YOUR-ORG/kernelgate/ci/github@main
        with:
          command: run --out run.json
      # A kernel that fails belongs in the history too.
      - id: publish
        if: ${{ !cancelled() && hashFiles('run.json') != '' }}
        run: kernelgate publish run.json --store "$RUNNER_TEMP/history" --branch kernelgate-history

  # It shows the whole branch, so a later one makes up for any that is cancelled.
  site:
    needs: publish
    if: ${{ !cancelled() && needs.publish.outputs.published == 'true' }}
    runs-on: ubuntu-24.04
    concurrency:
      group: kernel-history-site
      cancel-in-progress: false
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - run: git worktree add --detach "$RUNNER_TEMP/history" origin/kernelgate-history
      - uses: YOUR-ORG/kernelgate/ci/github@main
        with:
          build: "false"
          command: dashboard --store ${{ runner.temp }}/history --out ${{ runner.temp }}/site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v5
