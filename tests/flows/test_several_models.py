"""Fallback, a thorough review and a second reviewer, through the real SDKs."""

import subprocess
import sys

import pytest

from standins.github import events
from standins.models import FAULTS, KEYS
from standins.reviewer import candidate, find_marked, ruling
from standins.world import BUGGY, CLEAN

CLAUDE = "anthropic/claude-sonnet-5-6"
SECOND = {"second_model": CLAUDE, "anthropic_api_key": KEYS["ANTHROPIC_API_KEY"]}


def test_claude_really_reviews_when_gemini_is_down_and_the_review_says_so(world):
    world.models.respond = lambda call: (
        FAULTS["daily_quota"] if call.provider == "gemini" else world.reviewer(call)
    )
    pull = world.github.open_pull(BUGGY)
    done = world.review(pull, model=f"gemini-helium\n{CLAUDE}", anthropic_api_key=KEYS["ANTHROPIC_API_KEY"])
    assert done.verdict == "changes_requested"
    assert [call.provider for call in world.models.calls] == ["gemini", "anthropic", "anthropic"]
    assert "Fell back: gemini-helium" in pull.summaries[0].body
    assert f"1 file read · {CLAUDE} ·" in pull.summaries[0].body


def test_a_key_lying_in_the_environment_is_not_consent(world):
    world.reviewer.find = FAULTS["daily_quota"]
    assert world.review_locally(BUGGY).code == 2
    assert {call.provider for call in world.models.calls} == {"gemini"}


def test_the_next_gemini_key_is_tried(world):
    assert (
        world.review(
            world.github.open_pull(CLEAN), gemini_api_key="bad-key-number-1,\ngood-key-number-2\n"
        ).code
        == 0
    )
    assert [call.key for call in world.models.calls] == ["bad-key-number-1", "good-key-number-2"]


def test_a_server_on_the_premises_needs_no_key(world):
    done = world.review(world.github.open_pull(BUGGY), model="openai/local", gemini_api_key="")
    assert (done.verdict, {call.provider for call in world.models.calls}) == ("changes_requested", {"openai"})


def test_a_default_run_imports_neither_extra_sdk(world):
    job = world.job(events.pull_request(world.github.open_pull(BUGGY)))
    command = [sys.executable, "-I", "-X", "importtime", "-m", "pr_verdict", "action"]
    log = subprocess.run(command, env=job.env, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert imported & {"google", "anthropic", "openai"} == {"google"}


def test_thorough_has_a_finder_for_each_dimension_and_one_across_files(world):
    world.repo.commit({"CLAUDE.md": "Never index a list unchecked."})
    done = world.review(world.github.open_pull(BUGGY), depth="thorough", verify_model="gemini-3.5-flash-lite")
    asked = sorted(call.schema["items"]["properties"]["reason"]["enum"] for call in world.finder_calls)
    assert asked == [["CLAUDE.md"], ["bug"], ["bug"], ["code comments"], ["git history"]]
    assert sum("span files" in call.system for call in world.finder_calls) == 1
    assert [call.model for call in world.verifier_calls] == ["gemini-3.5-flash-lite"]
    assert [issue["priority"] for issue in done.issues] == ["P1"]


def test_thorough_is_incomplete_when_one_finder_fails(world):
    world.reviewer.find = lambda call: FAULTS["blocked"] if "span files" in call.system else []
    assert world.review(world.github.open_pull(CLEAN), depth="thorough").verdict == "incomplete"


@pytest.mark.parametrize(
    ("domain", "second", "score"),
    [
        *(
            (domain, CLAUDE, 88)
            for domain in ("ui", "performance", "codebase patterns", "cross-file dependencies")
        ),
        *((domain, CLAUDE, 72) for domain in ("architecture", "edge cases", "complex logic", "types")),
        ("security", CLAUDE, 80),
        ("testing", CLAUDE, 80),
        ("ui", "openai/local", 80),
    ],
)
def test_the_final_score_is_the_weighted_mean_for_the_domain(world, domain, second, score):
    world.reviewer.find = [candidate("app.py:6", "bug(items)", domain=domain)]
    world.reviewer.rule = lambda claim, call: ruling(claim, severity=100 if call.provider == "gemini" else 60)
    done = world.review_locally(BUGGY, "--second-model", second, "--threshold", "50", "--format", "json")
    assert [(issue["severity"], issue["domain"]) for issue in done.issues] == [(score, domain)]


def test_agreement_in_other_words_merges_and_raises_the_priority(world):
    world.reviewer.find = lambda call: [
        candidate("app.py:6", "bug(items)", description=f"Says {call.provider}.")
    ]
    world.reviewer.rule = lambda c, _: ruling(c) if c.number == 1 else ruling(c, "duplicate", duplicate_of=1)
    pull = world.github.open_pull(BUGGY)
    done = world.review(pull, **SECOND)
    assert ([issue["priority"] for issue in done.issues], len(pull.threads)) == (["P0"], 1)
    assert f"| gemini-helium, {CLAUDE} | 90 (gemini-helium 90, {CLAUDE} 90) | confirmed |" in done.job.summary
    assert "| duplicate |" in done.job.summary
    assert not any("Says" in call.prompt for call in world.finder_calls)


def test_a_disagreement_shows_both_sides(world):
    world.reviewer.find = lambda call: find_marked(call) if call.provider == "anthropic" else []
    world.reviewer.rule = lambda c, call: ruling(
        c, "confirmed" if call.provider == "anthropic" else "false_positive"
    )
    pull = world.github.open_pull(BUGGY)
    assert world.review(pull, **SECOND).verdict == "approved"
    assert "gemini-helium, false positive: The code shows" in pull.summaries[0].body
    assert f"{CLAUDE}, confirmed: The code shows" in pull.summaries[0].body


@pytest.mark.parametrize("down", ["gemini", "anthropic"])
def test_with_one_model_down_it_is_a_single_model_review(world, down):
    world.models.respond = lambda call: FAULTS["no_credit"] if call.provider == down else world.reviewer(call)
    pull = world.github.open_pull(BUGGY)
    done = world.review(pull, **SECOND)
    assert (done.code, done.verdict, done.issues[0]["severity"]) == (0, "changes_requested", 90)
    assert "single-model review" in pull.summaries[0].body


def test_with_both_models_down_it_is_an_error(world):
    world.reviewer.find = FAULTS["no_credit"]
    assert world.review(world.github.open_pull(CLEAN), **SECOND).verdict == "error"


def test_a_defect_that_both_confirm_blocks_though_they_call_it_old_and_new(world):
    world.inputs |= SECOND
    pull = world.reviewed(BUGGY)
    pull.push({"app.py": BUGGY["app.py"].replace("bug(items)", "bug(items, 2)")})

    def rule(claim, call):
        if call.provider == "anthropic":
            return ruling(claim, "fixed" if claim.is_earlier else "confirmed")
        return ruling(claim) if claim.is_earlier else ruling(claim, "duplicate", duplicate_of=1)

    world.reviewer.rule = rule
    assert world.review(pull).verdict == "changes_requested"
