"""Every state against every event."""

from dataclasses import replace

import pytest

from pr_verdict.findings import Finding, Place
from pr_verdict.tracking.finding import Code, Grounds, State, TrackedFinding
from pr_verdict.tracking.state import TrackingState
from pr_verdict.tracking.transitions import (
    Confirmed,
    Doubted,
    Eased,
    Followed,
    Gone,
    Refuted,
    Repeats,
    SetAside,
    advance,
)

SAME, NEW = Code("tree", "base", "rules"), Code("another tree", "base", "rules")
NEW_RULES = Code("tree", "base", "other rules")
FINDING = Finding("Crash", "It crashes.", Place("app.py", 6, 6), 90)
MOVED = replace(FINDING, place=Place("app.py", 9, 9))
GROUNDS = Grounds(("app.py", "guard.py"), "digest")


def confirmed(code, severity=90, threshold=80):
    return Confirmed(code, GROUNDS, "It is there.", replace(MOVED, severity=severity), threshold)


def eased(code):
    return Eased(code, GROUNDS, "A little is left.", replace(MOVED, severity=72), 80)


def finding_in(state, is_note=False, **fields):
    finding = replace(FINDING, severity=74) if is_note or state is State.NOTED else FINDING
    return TrackedFinding("F1", "key", finding, state, judged=SAME, **fields)


# Each event, with what it makes of a finding that is open, noted, fixed and withdrawn.
TABLE = {
    "followed to the same code": (Followed(MOVED, "head", SAME), "open noted open withdrawn"),
    "followed to new code": (Followed(MOVED, "head", NEW), "open noted fixed withdrawn"),
    "confirmed on the same code": (confirmed(SAME), "open open open withdrawn"),
    "confirmed on new code": (confirmed(NEW), "open open open open"),
    "confirmed under the threshold": (confirmed(NEW, 79), "open noted fixed withdrawn"),
    "confirmed for a laxer job": (confirmed(NEW, 85, threshold=95), "open open open open"),
    "confirmed for a stricter job": (confirmed(NEW, 75, threshold=70), "open open open open"),
    "eased on the same code": (eased(SAME), "open noted fixed withdrawn"),
    "eased on new code": (eased(NEW), "noted noted fixed withdrawn"),
    "gone from the same code": (Gone(SAME, GROUNDS, "Why"), "open noted fixed withdrawn"),
    "gone from new code": (Gone(NEW, GROUNDS, "Why"), "fixed fixed fixed withdrawn"),
    "gone under new rules": (Gone(NEW_RULES, GROUNDS, "Why"), "fixed fixed fixed withdrawn"),
    "refuted": (Refuted(SAME, GROUNDS, "Why"), "withdrawn withdrawn fixed withdrawn"),
    "doubted": (Doubted(NEW, GROUNDS, "Why"), "open noted fixed withdrawn"),
    "a repeat": (Repeats("F2"), "duplicate duplicate fixed withdrawn"),
    "dismissed": (SetAside(State.DISMISSED, "someone", "Why"), "dismissed dismissed fixed withdrawn"),
    "overridden": (SetAside(State.OVERRIDDEN, "someone", "Why"), "overridden noted fixed withdrawn"),
}
COLUMNS = (State.OPEN, State.NOTED, State.FIXED, State.WITHDRAWN)  # every other state is final


@pytest.mark.parametrize("state", State)
@pytest.mark.parametrize("name", TABLE)
def test_the_state_after_each_event(name, state):
    event, outcomes = TABLE[name]
    expected = dict(zip(COLUMNS, outcomes.split(), strict=True)).get(state, state)
    before = finding_in(state)
    after = advance(before, event)
    assert (after.state, after.id, after.key) == (expected, "F1", "key")
    assert after.revision > before.revision or expected == state


@pytest.mark.parametrize(
    ("state", "event", "expected"),
    [
        (State.FIXED, Followed(MOVED, "head", SAME), "noted"),
        (State.FIXED, confirmed(NEW, 72), "noted"),
        (State.FIXED, confirmed(NEW, 55), "fixed"),
        (State.DISMISSED, confirmed(NEW, 75), "dismissed"),
        (State.DISMISSED, confirmed(SAME, 90), "dismissed"),
        (State.DISMISSED, confirmed(NEW, 90), "open"),
    ],
)
def test_what_brings_a_closed_note_back(state, event, expected):
    assert advance(finding_in(state, is_note=True), event).state == expected


def test_a_recheck_raises_a_score_and_never_lowers_it():
    scores = [advance(finding_in(State.OPEN), confirmed(NEW, score)).finding.severity for score in (60, 97)]
    assert scores == [90, 97]


def test_closing_records_who_and_why_and_reopening_clears_them():
    dismissed = advance(finding_in(State.OPEN), TABLE["dismissed"][0])
    reopened = advance(finding_in(State.FIXED, why="A guard"), confirmed(NEW))
    assert (dismissed.by, dismissed.why, reopened.why, reopened.finding.place) == (
        "someone",
        "Why",
        "",
        MOVED.place,
    )


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("gone from new code", None, "fixed"),
        ("refuted", None, "withdrawn"),
        ("gone from new code", "confirmed on new code", "open"),
        ("refuted", "doubted", "open"),
        ("dismissed", "confirmed on new code", "dismissed"),
        ("overridden", "gone from new code", "overridden"),
    ],
)
def test_two_runs_from_one_state_merge_the_same_either_way_round(one, other, expected):
    start = TrackingState((finding_in(State.OPEN),), last_id=1)
    first, second = (start.after([("key", TABLE[name][0])] if name else []) for name in (one, other))
    assert [merged.findings[0].state for merged in (first.merged(second), second.merged(first))] == [
        expected
    ] * 2


def test_two_runs_that_gave_out_one_id_keep_both_findings():
    first = TrackingState().with_new([TrackedFinding("", "one", FINDING)])
    second = TrackingState().with_new(
        [TrackedFinding("", "other", replace(FINDING, description="It leaks."))]
    )
    assert [(each.id, each.key) for each in first.merged(second).open] == [("F1", "one"), ("F2", "other")]
