# The long runs of two tests that CI only samples.
name: Sweep

on:
  schedule:
    - cron: "23 4 * * 1" # Mondays
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: sweep-${{ github.ref }}

jobs:
  faults:
    name: Every fault at every request
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13" # the image's
      - run: .ci/install
      - run: .venv/bin/pytest -n auto tests/flows/test_faults.py
        env:
          PR_VERDICT_TEST_EVERY_FAULT: "1"

  lives:
    name: Random lives of a pull request
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13" # the image's
      - run: .ci/install
      - run: .venv/bin/pytest tests/flows/test_any_order.py
        env:
          PR_VERDICT_TEST_LIVES: "500"
          PR_VERDICT_TEST_SEED: ${{ github.run_number }} # other lives each week
