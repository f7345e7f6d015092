# Fails a pull request whose head has no attestation under its base's review policy.
#
# Copy it to .github/workflows, and set two repository variables: RETRIAL_GIT, the URL that you
# install retrial from, and RETRIAL_REV, the commit to install. A pull request can edit its own
# workflows, so protect this file with CODEOWNERS or a ruleset.
name: Verify the review loop

on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/retrial
          key: retrial-${{ runner.os }}-${{ runner.arch }}-${{ vars.RETRIAL_REV }}

      # This comes before the checkout, so that no Cargo setting in the branch can affect it.
      - name: Install retrial
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          RETRIAL_GIT: ${{ vars.RETRIAL_GIT }}
          RETRIAL_REV: ${{ vars.RETRIAL_REV }}
        run: cargo install --locked --git "$RETRIAL_GIT" --rev "$RETRIAL_REV" retrial

      # The attestation is of the branch's own tree, not of GitHub's trial merge.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      - name: Verify
        run: retrial loop verify --base "origin/$GITHUB_BASE_REF" --head HEAD --format text
