# Reviews any pull request from the Actions tab, a draft or a fork too.
name: Review by hand
on:
  workflow_dispatch: {inputs: {pr_number: {description: Pull request, required: true}}}
permissions: {}
jobs:
  review:
    runs-on: ubuntu-latest
    permissions: {contents: read, pull-requests: write, statuses: write}
    steps:
      - uses: OWNER/pr-verdict@v0
        with:
          gemini_api_key: ${{ secrets.GEMINI_API_KEY }}
          pr_number: ${{ inputs.pr_number }}
