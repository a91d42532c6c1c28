# Also shows the findings as code scanning alerts. An upload closes every alert that it leaves out, so only a
# whole review is uploaded: not one that was skipped, failed or is incomplete. A run that a comment starts
# uploads nothing, since its event names no commit. A dismissed finding's alert closes at the next push.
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
    permissions: {contents: read, pull-requests: write, statuses: write, security-events: write, actions: read}
    concurrency:
      group: pr-verdict-${{ github.event.number || github.run_id }}-${{ github.run_attempt }}
      cancel-in-progress: true
    steps:
      - id: review
        uses: OWNER/pr-verdict@v0
        with:
          gemini_api_key: ${{ secrets.GEMINI_API_KEY }}
          sarif_file: pr-verdict.sarif
      - if: >-
          !cancelled() && github.event_name == 'pull_request'
          && contains(fromJSON('["approved", "changes_requested", "commented"]'), steps.review.outputs.verdict)
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: pr-verdict.sarif
          category: pr-verdict
          ref: refs/pull/${{ github.event.number }}/head # the lines are the head's, not the test merge's
          sha: ${{ github.event.pull_request.head.sha }}
