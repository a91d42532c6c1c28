"""What a release stored must open whole in every later one."""

import base64
import json
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pr_verdict.findings import Finding, Place, Source
from pr_verdict.github.markers import (
    SIGNATURE,
    ReviewMarker,
    ThreadMarker,
    encoded,
    fitted,
    read_review_marker,
    read_thread_marker,
    signed,
)
from pr_verdict.github.markers.fitting import MARKER_LENGTH
from pr_verdict.text import digest
from pr_verdict.tracking.coverage import Coverage, Job
from pr_verdict.tracking.finding import State, TrackedFinding
from pr_verdict.tracking.state import TrackingState
from standins.reviewer import find_marked, ruling
from standins.world import BUGGY, CLEAN
from tests.github.released import restored

SAMPLES = Path(__file__).parent / "samples"
REVIEW = (SAMPLES / "review-1.md").read_text()
HEAD, BASE = "00bde0d68ac70d22ab1cd28ec82ab26c35022012", "6e3b61109056aa180362e98924147476ff019617"


def saved(number, name):
    """Format 1 was saved from commit 637a740."""
    return json.loads((SAMPLES / f"pull-{number}.json").read_text())[name]


def tracked(number, state=State.OPEN):
    text = "".join(digest(number, part) for part in range(9))
    finding = Finding(digest(number), text, Place(f"{digest(-number)}.py", number, number), 90)
    return TrackedFinding(f"F{number}", digest(number)[:10], finding, state)


def test_format_1_opens_whole():
    marker = read_review_marker(REVIEW)
    state, (review,) = marker.state, marker.state.coverage
    assert (review.head, review.base, review.base_branch, review.is_complete) == (HEAD, BASE, "main", True)
    assert (marker.event, marker.after, state.last_id) == ("REQUEST_CHANGES", 4294967303, 2)
    assert state.obeyed == (4294967309,)
    first, second = state.findings
    assert (first.id, first.state) == ("F1", "open")
    assert first.finding == Finding(
        title="Breaks at return bug(items)",
        description="`return bug(items)` fails when the list is empty.",
        place=Place("app.py", 6, 6, commit=HEAD),
        severity=90,
        reason="CLAUDE.md",
        priority="P1",
        quote="    return bug(items)",
        evidence="Never call bug in production.",
        source=Source(BASE, "CLAUDE.md", 1),
    )
    assert (second.id, second.state, second.by, second.why) == ("F2", "dismissed", "maintainer", "Dead code")
    spare = read_thread_marker((SAMPLES / "comment-1.md").read_text())
    assert spare == ThreadMarker("finding", first.key, first)


@pytest.mark.parametrize("number", [1, 2])
def test_every_marker_that_a_release_wrote_is_read(number):
    posts = [post for post in saved(number, "overridden") if "state" in post]
    reviews = [post["body"] for post in posts if post["body"]]
    comments = [each["body"] for post in posts if "[bot]" in post["by"] for each in post["comments"]]
    assert all(f"pr-verdict:{number} " in body for body in (*reviews, *comments))
    assert all(map(read_thread_marker, comments))
    *_, last = markers = list(map(read_review_marker, reviews))
    assert all(markers)
    assert [(each.id, each.state, each.by, each.why) for each in last.state.findings[:4]] == [
        ("F1", "overridden", "maintainer", "Shipping the hotfix"),
        ("F2", "dismissed", "maintainer", "Dead code"),
        ("F3", "fixed", "", "The code shows that it is fixed."),
        ("F4", "withdrawn", "", "`main` checks it."),
    ]


def as_things_stand(claim, call):
    if "bug(3)" in claim.title:
        return ruling(
            claim, "fixed" if "guard.py" in call.prompt and "-assert" not in call.prompt else "confirmed"
        )
    return ruling(
        claim, "false_positive" if "bug(4)" in claim.title else "fixed" if claim.is_gone else "confirmed"
    )


def test_a_block_from_format_1_carries_on_with_its_ids_threads_and_dismissal(world):
    pull = restored(world, saved(1, "blocked"))
    said = [len(thread.comments) for thread in pull.threads]
    world.reviewer.find = lambda call: [
        found for found in find_marked(call) if "app.py" not in found["location"]
    ]
    world.reviewer.rule = as_things_stand
    (issue,) = world.review(pull).issues
    assert (issue["id"], "It injects SQL." in issue["description"], pull.decision) == ("F1", True, "blocked")
    assert [len(thread.comments) for thread in pull.threads] == said

    world.reviewer.find = []
    pull.push({"guard.py": None})
    assert [issue["id"] for issue in world.review(pull).issues] == ["F1", "F3"]

    world.reviewer.find = lambda call: [found for found in find_marked(call) if "new.py" in found["location"]]
    pull.push(CLEAN | {"guard.py": "assert fixed\n", "new.py": "bug(5)\n"})
    assert [issue["id"] for issue in world.review(pull).issues] == ["F5"]
    assert "Fixed." in pull.threads[0].comments[-1].body

    pull.push({"new.py": None})
    assert (world.review(pull).verdict, pull.decision) == ("commented", "none")  # since F2 was dismissed


@pytest.mark.parametrize("number", [1, 2])
def test_an_override_that_a_release_stored_still_holds(world, number):
    pull = restored(world, saved(number, "overridden"))
    assert (world.review(pull, token_budget=1).verdict, pull.status.state) == ("commented", "success")
    pull.push({"later.py": "x = 1\n"})
    assert world.review(pull, token_budget=1).verdict == "incomplete"
    world.reviewer.find, world.reviewer.rule = [], as_things_stand
    assert (world.review(pull).verdict, pull.decision) == ("commented", "none")


def test_the_dismiss_button_works_on_a_block_from_format_1(world):
    pull = restored(world, saved(1, "blocked"))
    pull.dismiss(pull.standing[0], "Accepted")
    world.reviewer.find, world.reviewer.rule = [], as_things_stand
    assert (world.review(pull).verdict, pull.decision) == ("commented", "none")


def test_a_pull_request_with_format_1_on_it_carries_on(world):
    world.repo.commit({"CLAUDE.md": "Never call bug in production.\n"})
    pull = world.github.open_pull(BUGGY | {"other.py": "bug(2)\n"})
    pull.review("REQUEST_CHANGES", REVIEW.replace("\n", "\r\n"), by=world.github.bot)
    world.reviewer.find = []
    assert [issue["id"] for issue in world.review(pull).issues] == ["F1"]


def test_a_later_format_and_a_marker_out_of_place_are_not_read():
    for body in (REVIEW.replace("pr-verdict:1", "pr-verdict:3"), f"Quoted:\n{REVIEW}", f"{REVIEW}More"):
        assert read_review_marker(body) is None


@settings(max_examples=300)
@given(st.binary() | st.text('{}[]":,0a ').map(str.encode), st.booleans(), st.sampled_from([1, 2]))
def test_a_damaged_marker_is_unreadable_or_empty_and_never_crashes(data, compressed, number):
    payload = base64.b64encode(zlib.compress(data) if compressed else data).decode()
    marker = read_review_marker(f"{SIGNATURE}<!-- pr-verdict:{number} {payload} -->")
    assert marker in (None, ReviewMarker(TrackingState()))


@given(st.text(st.characters()), st.text())
def test_any_text_survives_a_marker(text, body):
    finding = Finding(text, text, Place(text, 1, 2), 90, quote=text)
    marker = ReviewMarker(TrackingState((TrackedFinding("F1", "key", finding, why=text),)))
    assert read_review_marker(signed(body, marker)) == marker


@pytest.mark.parametrize("closed", [State.FIXED, State.WITHDRAWN, State.DISMISSED])
def test_closed_findings_give_way_before_an_open_one_loses_a_word(closed):
    kept = [tracked(number) for number in range(1, 6)]
    state = TrackingState((*kept, *(tracked(number, closed) for number in range(6, 2_000))))
    marker = fitted(ReviewMarker(state))
    assert len(encoded(marker)) <= MARKER_LENGTH
    assert marker.state.open == kept
    assert marker.state.is_overruled("") == closed.is_set_aside


def test_findings_that_cannot_fit_keep_the_block_and_force_a_full_review():
    state = TrackingState(coverage=(Coverage(Job("job"), HEAD, "main", diff_digest="digest"),))
    marker = fitted(ReviewMarker(state.with_new(replace(tracked(number), id="") for number in range(3_000))))
    state = marker.state
    assert len(encoded(marker)) <= MARKER_LENGTH
    assert (len(state.open) > 300, state.coverage[0].diff_digest, state.last_id) == (True, "", 3_000)
