# Keep this once, as .github/workflows/review.yml in the organisation's repository `ORG/.github`.
# Each repository calls it with organisation-caller.yml, and keeps its own rules in .github/pr-verdict.yml.
name: Review
on:
  workflow_call:
    secrets:
      GEMINI_API_KEY: {required: false} # a fork's run has none, and is skipped
permissions: {}
jobs:
  review:
    if: >-
      (github.event_name == 'pull_request' && (github.event.action != 'edited' || github.event.changes.base))
      || (github.event.issue.pull_request && startsWith(github.event.comment.body, '/verdict'))
      || (github.event.comment.in_reply_to_id && !startsWith(github.event.comment.body, '<!-- pr-verdict'))
      || (github.event.sender.type == 'User' && startsWith(github.event.review.body, '<!-- pr-verdict'))
    runs-on: ubuntu-latest
    permissions: {contents: read, pull-requests: write, statuses: write}
    concurrency: # only a newer push cancels a review
      group: pr-verdict-${{ github.event.number || github.run_id }}-${{ github.run_attempt }}
      cancel-in-progress: true
    steps:
      - uses: OWNER/pr-verdict@v0
        with:
          gemini_api_key: ${{ secrets.GEMINI_API_KEY }}
