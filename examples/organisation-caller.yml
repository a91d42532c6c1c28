# In each repository. It calls organisation.yml; put your organisation's name in place of ORG.
name: Review
on: # zizmor: ignore[dangerous-triggers] the pull request's code is only read, never run
  pull_request: {types: [opened, synchronize, reopened, ready_for_review, edited]}
  issue_comment: {types: [created]}
  pull_request_review_comment: {types: [created]}
  pull_request_review: {types: [dismissed]}
permissions: {}
jobs:
  review:
    permissions: {contents: read, pull-requests: write, statuses: write}
    uses: ORG/.github/.github/workflows/review.yml@main # zizmor: ignore[unpinned-uses] your own, kept in one place
    secrets:
      GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
