name: Review
on: # zizmor: ignore[dangerous-triggers] the pull request's code is only read, never run
  pull_request: {types: [opened, synchronize, reopened, ready_for_review, edited]}
  issue_comment: {types: [created]}
  pull_request_review_comment: {types: [created]}
  pull_request_review: {types: [dismissed]}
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
