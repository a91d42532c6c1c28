# Advice only, on a free key. When a model's daily quota ends the next takes over; the last has the largest.
# Google may use and read what a free key sends, so keep this to public code.
name: Review
on: # zizmor: ignore[dangerous-triggers] the pull request's code is only read, never run
  pull_request: {types: [opened, synchronize, reopened, ready_for_review, edited]}
  issue_comment: {types: [created]}
permissions: {}
jobs:
  review:
    if: >-
      (github.event_name == 'pull_request' && (github.event.action != 'edited' || github.event.changes.base))
      || (github.event.issue.pull_request && startsWith(github.event.comment.body, '/verdict'))
    runs-on: ubuntu-latest
    permissions: {contents: read, pull-requests: write} # no status, so nothing turns red
    concurrency:
      group: pr-verdict-${{ github.event.number || github.run_id }}-${{ github.run_attempt }}
      cancel-in-progress: true
    steps:
      - uses: OWNER/pr-verdict@v0
        continue-on-error: true # a spent quota is no reason for a red job
        with:
          gemini_api_key: ${{ secrets.GEMINI_API_KEY }}
          model: gemini-helium, gemini-3.8-flash, gemini-3.5-flash-lite
          summary: false # it would take one of the day's few requests
          approve: false
          block: false
