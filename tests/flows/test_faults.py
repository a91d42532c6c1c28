"""Each fault at each request of a run: no unearned approval, no review twice, and the next run mends it."""

import os
import signal

import pytest

from pr_verdict.github import client
from pr_verdict.repo import fetch
from standins.github import events, faults
from standins.models import faults_of
from standins.world import ACTION, BUGGY, CLEAN

GITHUB_FAULTS = {
    "500": faults.answer(500),
    "done then 502": faults.done_then(502),
    "done then dropped": faults.done_then(faults.drop()),
    "dropped": faults.drop(),
    "hang": faults.hang(),
    "html 200": faults.html(200),
    "html 502": faults.html(502),
    "redirect": faults.redirect(307),
    "rate limit": faults.rate_limit(403),
    "secondary rate limit": faults.secondary_rate_limit(429),
    "401": faults.refuse(401, "Bad credentials"),
    "403": faults.refuse(403, "Resource not accessible by integration"),
    "404": faults.refuse(404, "Not Found"),
    "422": faults.refuse(422, "Unprocessable Entity", ["Server Error: Sorry, this diff is taking too long"]),
    "pending": faults.refuse(
        422, "Unprocessable Entity", ["User can only have one pending review per pull request"]
    ),
    "rate limit, by its other name": faults.rate_limit(429, kind="RATE_LIMIT"),
}
# From one verdict to the other, which takes every kind of request that a review makes.
JOURNEYS = {"approved to blocked": (CLEAN, BUGGY), "blocked to approved": (BUGGY, CLEAN)}
# The whole sweep takes minutes, so by default each fault meets every fourth request, in rotation.
STRIDE = 1 if os.environ.get("PR_VERDICT_TEST_EVERY_FAULT") else 4


def pushed(world, journey):
    before, after = JOURNEYS[journey]
    pull = world.reviewed(before)
    pull.push(after)
    world.github.requests.clear()
    return pull


def check_mended(world, pull, journey, comments_refused=False):
    is_buggy = JOURNEYS[journey][1] is BUGGY
    assert not (is_buggy and pull.status and pull.status.state == "success")
    assert not any(r.state == "APPROVED" and r.commit == pull.head and is_buggy for r in pull.reviews)
    assert len([review for review in pull.summaries if review.commit == pull.head]) <= 1

    assert world.review(pull).code == 0
    assert (pull.decision, pull.status.state) == (
        ("blocked", "failure") if is_buggy else ("approved", "success")
    )
    if is_buggy and comments_refused:
        assert (pull.threads, "```\n  return bug(items)" in pull.summaries[-1].body) == ([], True)
    else:
        assert [len(thread.comments) for thread in pull.threads] == [1 if is_buggy else 2]
    assert len([review for review in pull.summaries[1:] if review.state != "DISMISSED"]) == 1


@pytest.mark.parametrize("journey", JOURNEYS)
@pytest.mark.parametrize("name", GITHUB_FAULTS)
def test_a_github_fault(world, monkeypatch, name, journey):
    if name == "hang":
        monkeypatch.setattr(client, "REQUEST_SECONDS", 2)
        monkeypatch.setattr(fetch, "STALL_SECONDS", 1)
    for position in range(1 + list(GITHUB_FAULTS).index(name) % STRIDE, 100, STRIDE):
        pull = pushed(world, journey)
        injection = world.github.inject(GITHUB_FAULTS[name], nth=position)
        done = world.review(pull)
        world.github.injections.clear()
        if not injection.fired:
            assert position > 12
            break
        assert (done.code == 1) == (done.verdict == "error") == (len(done.errors) == 1)
        assert done.code or pull.decision == ("blocked" if JOURNEYS[journey][1] is BUGGY else "approved")
        hit_the_review = any(r.faulted and str(r).endswith("/reviews") for r in world.github.requests)
        check_mended(world, pull, journey, comments_refused=name == "422" and hit_the_review)


@pytest.mark.parametrize("stage", ["find", "verify"])
@pytest.mark.parametrize("fault", faults_of("gemini")[::STRIDE], ids=lambda fault: fault.name)
def test_a_lasting_model_fault(world, fault, stage):
    pull = pushed(world, "approved to blocked")
    setattr(world.reviewer, stage, fault)
    done = world.review(pull, timeout=4)
    assert (done.code, pull.decision, pull.status.state) == (1, "none", "error")
    assert done.verdict == ("error" if stage == "find" else "incomplete")


@pytest.mark.parametrize("journey", JOURNEYS)
@pytest.mark.parametrize("write", [1, 2, 3, 4][::STRIDE])
def test_a_run_killed_just_after_a_write(world, journey, write):
    pull = pushed(world, journey)
    job = world.job(events.pull_request(pull, "synchronize"))
    kill = faults.after(lambda: process.send_signal(signal.SIGKILL))
    world.github.inject(kill, lambda request: request.is_write, nth=write)
    with job.start(*ACTION) as process:
        process.communicate()
    world.github.injections.clear()
    assert process.returncode == -signal.SIGKILL or len(world.github.writes) < write
    check_mended(world, pull, journey)
