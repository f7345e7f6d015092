# Fails a pull request that changes the outcome of a recorded review, and reports on every one.
#
# Copy it to .github/workflows. It takes the action from a submodule at tools/retrial; if you use
# retrial from its own GitHub repository, write `uses: OWNER/REPOSITORY@COMMIT` there instead.
#
# To keep the report as a comment, add `pull-requests: write` and `comment: true`. A fork's token cannot write.
name: Gate the reviewer

on: pull_request

permissions:
  contents: read

concurrency:
  group: retrial-gate-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          persist-credentials: false

      - uses: ./tools/retrial
        with:
          paths: review-corpus
          baseline: review-baseline.jsonl

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: retrial-report
          path: retrial-report
