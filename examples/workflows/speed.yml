# For retrial's own repository: fails a pull request that makes retrial run more instructions.
#
# Copy it to .github/workflows. docs/performance.md describes the gate.
name: Speed

on: pull_request

permissions:
  contents: read

jobs:
  speed:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      # HEAD is the merge of the pull request, so its first parent is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false

      - run: sudo apt-get update && sudo apt-get install -y valgrind

      - shell: bash
        run: cargo run -q -p retrial-benchmarks -- gate HEAD^ | tee -a "$GITHUB_STEP_SUMMARY"
