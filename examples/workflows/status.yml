# Keeps the check "retrial status" on each pull request. It passes once the bots' review loop has converged.
#
# Copy it to .github/workflows. It takes the action from a submodule at tools/retrial, and checks out
# only the default branch. What another workflow posts starts none, so beside review.yml require "retrial verdict" instead.
name: Review status

on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  pull_request_review:
    types: [submitted]
  issue_comment:
    types: [created, edited]

permissions:
  contents: read
  checks: write
  pull-requests: read

jobs:
  status:
    # A review of a fork's pull request comes with a token that cannot write. Any comment updates that check.
    if: >-
      github.event_name == 'pull_request_target' || github.event.issue.pull_request
      || github.event.pull_request.head.repo.full_name == github.repository
    concurrency:
      group: retrial-status-${{ github.event.pull_request.number || github.event.issue.number }}
      cancel-in-progress: true
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          submodules: true
          persist-credentials: false

      - uses: ./tools/retrial
        with:
          mode: status
