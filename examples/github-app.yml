# Reviews under your own App's name. An App needs no repository setting to approve, and with write access to
# contents it resolves the threads of fixed findings.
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
    permissions: {}
    concurrency:
      group: pr-verdict-${{ github.event.number || github.run_id }}-${{ github.run_attempt }}
      cancel-in-progress: true
    steps:
      - id: app
        uses: actions/create-github-app-token@v3.2.0
        with:
          client-id: ${{ vars.REVIEW_APP_CLIENT_ID }}
          private-key: ${{ secrets.REVIEW_APP_KEY }}
          permission-contents: write
          permission-pull-requests: write
          permission-statuses: write
      - uses: OWNER/pr-verdict@v0
        with:
          gemini_api_key: ${{ secrets.GEMINI_API_KEY }}
          github_token: ${{ steps.app.outputs.token }}
