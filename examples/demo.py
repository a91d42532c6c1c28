"""Runs the real Action on a small pull request, against a GitHub on loopback, and shows its review.

    python examples/demo.py

It needs no account. With GEMINI_API_KEY set, Gemini does the review; without, the reply is scripted.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.markdown import Markdown

sys.path.insert(0, str(Path(__file__).parents[1]))

from standins.github import GitHub, Job, events
from standins.models import ModelServer
from standins.repos import Repo

RULES = "# Rules\n\n- Keep money in whole cents. Never use floats for it.\n"
FIRST = """def split_bill(total_cents, guests):
    share = total_cents // len(guests)
    return {guest: share for guest in guests}
"""
FIXED = """def split_bill(total_cents, guests):
    if not guests:
        return {}
    share = total_cents // len(guests)
    return {guest: share for guest in guests}
"""
PROPOSED = """def split_bill(total_cents, guests, tip_percent=0):
    tip = total_cents * tip_percent / 100
    share = (total_cents + tip) // len(guests)
    return {guest: share for guest in guests}
"""


def scripted(fix):
    candidates = [
        {
            "title": "A table with no guests crashes again",
            "description": "The guard for no `guests` is gone, so `split_bill(1200, [])` divides by zero.",
            "location": "billing.py:3",
            "quote": "    share = (total_cents + tip) // len(guests)",
            "reason": "git history",
            "evidence": fix[:10],
            "suggestion": "if not guests:\n    return {}\nshare = (total_cents + tip) // len(guests)",
            "priority": "P1",
            "severity": 85,
        },
        {
            "title": "The tip makes every share a float",
            "description": "`/` gives a float, so each share comes back as `600.0` in place of whole cents.",
            "location": "billing.py:2",
            "quote": "    tip = total_cents * tip_percent / 100",
            "reason": "CLAUDE.md",
            "evidence": "Keep money in whole cents. Never use floats for it.",
            "suggestion": "    tip = total_cents * tip_percent // 100",
            "priority": "P1",
            "severity": 85,
        },
    ]
    rulings = [
        {
            "claim": claim,
            "explanation": "The code bears it out.",
            "disposition": "confirmed",
            "severity": score,
        }
        for claim, score in ((1, 92), (2, 90))
    ]
    summary = {
        "summary": "`split_bill` takes an optional `tip_percent`, and adds the tip before it divides.",
        "places": ["billing.py:3 - Cents that do not divide evenly are charged to nobody."],
    }

    def reply(call):
        if "summary" in call.fields:
            return [summary]
        return rulings if "claim" in call.fields else candidates

    return reply


def review(directory, key=""):
    """The pull request after the Action has run, and the step's result."""
    repo = Repo(directory / "origin")
    repo.commit({"CLAUDE.md": RULES, "billing.py": FIRST}, "Split a bill")
    fix = repo.commit({"billing.py": FIXED}, "Fix the crash when a table has no guests")
    with GitHub(repo) as github, ModelServer(scripted(fix)) as model:
        pull = github.open_pull({"billing.py": PROPOSED}, title="Add a tip to the bill")
        network = {name: value for name, value in os.environ.items() if name.upper().endswith("_PROXY")}
        env = network | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"} if key else model.env
        job = Job(github, events.pull_request(pull), directory, env=env, gemini_api_key=key or "scripted")
        return pull, job.run(sys.executable, "-I", "-m", "pr_verdict", "action", timeout=900)


def main():
    key, console = os.environ.get("GEMINI_API_KEY", "").strip(), Console(highlight=False, markup=False)
    console.print(
        "Gemini reviews this." if key else "GEMINI_API_KEY is not set, so the model's reply is scripted."
    )
    with tempfile.TemporaryDirectory() as directory:
        pull, step = review(Path(directory), key)
    console.rule("The step's log")
    console.print(step.stdout)
    posts = [(f"Review: {posted.state}", posted.body) for posted in pull.summaries]
    posts += [(f"Comment on {thread.path}:{thread.line}", thread.body) for thread in pull.threads]
    for title, body in posts:
        console.rule(title)
        console.print(Markdown(re.sub(r"</?(sub|details|summary)>", "", body)))
    return step.returncode


if __name__ == "__main__":
    sys.exit(main())
