"""Opt-in tests against real services. They spend quota, so a key alone does not turn them on.

PR_VERDICT_LIVE_GEMINI=1 GEMINI_API_KEY=... pytest tests/models/test_live.py
PR_VERDICT_LIVE_OPENAI_URL=http://127.0.0.1:8080/v1 pytest tests/models/test_live.py
"""

import json
import os
import subprocess
import sys

import pytest
from pydantic import BaseModel

from pr_verdict.deadline import Deadline
from pr_verdict.errors import TooLargeError
from pr_verdict.models.chain import ModelChain
from pr_verdict.models.protocol import Prompt
from pr_verdict.models.usage import Meter
from pr_verdict.settings import Settings

SERVER_URL = os.environ.get("PR_VERDICT_LIVE_OPENAI_URL", "")
SERVER_MODEL = "openai/" + os.environ.get("PR_VERDICT_LIVE_OPENAI_MODEL", "local")
needs_server = pytest.mark.skipif(not SERVER_URL, reason="set PR_VERDICT_LIVE_OPENAI_URL")
needs_gemini = pytest.mark.skipif(
    os.environ.get("PR_VERDICT_LIVE_GEMINI") != "1" or not os.environ.get("GEMINI_API_KEY"),
    reason="set PR_VERDICT_LIVE_GEMINI=1 and GEMINI_API_KEY",
)
# Read on import, before any fixture can clear or redirect the environment.
GEMINI_ENVIRON = dict(os.environ)
SERVER_ENVIRON = os.environ | {"OPENAI_BASE_URL": SERVER_URL, "OPENAI_API_KEY": ""}

BEFORE = 'def mean(values):\n    """The arithmetic mean."""\n    return sum(values) / len(values)\n'
AFTER = BEFORE.replace("len(values)", "(len(values) - 1)")


class Sum(BaseModel):
    total: int


@pytest.fixture
def repository(tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    for text in (BEFORE, AFTER):
        (tmp_path / "stats.py").write_text(text)
        subprocess.run([*git, "add", "."], check=True)
        subprocess.run([*git, "commit", "-q", "--no-gpg-sign", "-m", "Work on the mean"], check=True)
    return tmp_path


def review(repository, environ, *flags):
    command = [sys.executable, "-m", "pr_verdict", "review", "--repo", repository, "--format", "json"]
    command += ["--base", "HEAD~1", "--head", "HEAD", *flags]
    run = subprocess.run(command, env=environ, capture_output=True, text=True)
    assert run.returncode in (0, 1), run.stderr
    assert run.stdout, run.stderr
    findings = json.loads(run.stdout)
    assert run.returncode == bool(findings)
    return findings


def ask_server(text, meter):
    settings = Settings.read({}, SERVER_ENVIRON)
    prompt = Prompt("Answer in JSON, with one item.", text)
    return ModelChain([SERVER_MODEL], settings.models, settings.keys, Deadline(120), meter).ask(prompt, Sum)


@needs_gemini
def test_gemini_finds_a_planted_bug(repository):
    findings = review(repository, GEMINI_ENVIRON)
    assert any(finding["location"].startswith("stats.py:") for finding in findings)


@needs_server
def test_a_server_completes_a_review(repository):
    """A small model may miss the bug, so this asks only for a complete review."""
    findings = review(repository, SERVER_ENVIRON, "--model", SERVER_MODEL, "--depth", "quick")
    assert all(finding["severity"] >= 80 for finding in findings)


@needs_server
def test_a_server_keeps_to_the_schema_and_reports_its_tokens():
    meter = Meter()
    answer = ask_server("What is the total of 2 and 3?", meter)
    assert meter.total().models == (answer.model,)
    assert meter.total().input_tokens > 0
    assert meter.total().output_tokens > 0


@needs_server
def test_a_prompt_over_the_servers_window_asks_for_a_split():
    with pytest.raises(TooLargeError, match="prompt too long"):
        ask_server("one two three " * 400_000, Meter())
