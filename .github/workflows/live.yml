# Takes a scratch pull request through block, fix and approval on GitHub and Gemini, and keeps the trace.
# docs/models.md says what it needs.
name: Live

on:
  workflow_dispatch:

permissions: {}

concurrency:
  group: live

jobs:
  live:
    name: Block, fix and approve
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      pull-requests: write # the review
      statuses: write # its status
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13" # the image's
      - run: .ci/install
      - run: exec .venv/bin/python .ci/live.py # exec, so that a cancellation reaches the script
        env:
          GITHUB_TOKEN: ${{ github.token }}
          AUTHOR_TOKEN: ${{ secrets.LIVE_AUTHOR_TOKEN }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          TRACE_FILE: ${{ runner.temp }}/trace.jsonl
      - if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: trace
          path: ${{ runner.temp }}/trace.jsonl
          retention-days: 30
