# Reviews every pull request, and again on the comment `@retrial review`. Require "retrial verdict".
#
# Copy it to .github/workflows. It takes the action from a submodule at tools/retrial, the model from the
# variables RETRIAL_MODEL and RETRIAL_BASE_URL, and the key from the secret RETRIAL_API_KEY.
#
# These events have a token and secrets even for a fork. So never check out or run the head here:
# retrial reads it as git objects only.
name: Review

on:
  pull_request_target:
    types: [opened, reopened, ready_for_review, synchronize, edited]
  issue_comment:
    types: [created]

permissions:
  contents: read
  checks: write
  pull-requests: write

jobs:
  review:
    # A draft or a fork is reviewed only on a command, which retrial takes from those who can write.
    if: >-
      github.event.issue.pull_request && contains(github.event.comment.body, '@retrial')
      || github.event.pull_request.head.repo.full_name == github.repository && !github.event.pull_request.draft
      && (github.event.action != 'edited' || github.event.changes.base)
    # A push supersedes the run before it. Anyone can comment, so a comment stops no review that has begun.
    concurrency:
      group: retrial-review-${{ github.event.pull_request.number || github.event.issue.number }}
      cancel-in-progress: ${{ github.event_name == 'pull_request_target' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          submodules: true
          persist-credentials: false

      - uses: ./tools/retrial
        with:
          mode: review
          model: ${{ vars.RETRIAL_MODEL }}
          base-url: ${{ vars.RETRIAL_BASE_URL }}
          api-key: ${{ secrets.RETRIAL_API_KEY }}

      # Recordings quote your code. Whoever can read this run's artifacts can read them.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: recording-${{ github.run_attempt }}
          path: .private/recordings
          include-hidden-files: true
          if-no-files-found: ignore
