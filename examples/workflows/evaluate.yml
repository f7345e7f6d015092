# Runs your reviewer on a labelled corpus in four shards, and gates the whole run.
#
# Copy it to .github/workflows, and put your reviewer in place of ./review.sh. It takes retrial from
# a submodule at tools/retrial, and the key from the secret OPENAI_API_KEY. retrial.toml needs the
# model's prices, so that the cost limit can hold, and rules under [gate].
name: Evaluate the reviewer

on: workflow_dispatch

permissions:
  contents: read

jobs:
  record:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: true
          persist-credentials: false

      - run: cargo install --locked --path tools/retrial/cli

      # The limit is for each shard.
      - name: Record
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          SHARD: ${{ matrix.shard }}
        run: >
          retrial record --cases corpus.json --shard "$SHARD/4" --repeat 3 --max-total-cost-usd 5
          --upstream https://api.openai.com/v1 --output recordings -- ./review.sh '{base}'

      # Recordings quote your code. Whoever can read this run's artifacts can read them.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: recordings-${{ matrix.shard }}
          path: recordings
          retention-days: 7

  gate:
    needs: record
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
          persist-credentials: false

      - uses: actions/download-artifact@v4
        with:
          pattern: recordings-*
          path: shards

      - uses: ./tools/retrial
        with:
          paths: shards
          labels: corpus.json
          baseline: review-baseline.jsonl
