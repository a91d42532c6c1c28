"""What is true but can wait: inline notes, and the fold in the review's body."""

import pytest

from standins.reviewer import candidate, ruling
from standins.world import APP, BUGGY, CLEAN

OTHER = {"other.py": "x = 1\n"}


def score(world, severity, **fields):
    world.reviewer.rule = lambda claim, _: ruling(
        claim, "fixed" if claim.is_gone else "confirmed", severity, **fields
    )


def fold_of(review):
    return review.body.partition("<details>")[2].partition("</details>")[0]


@pytest.fixture
def noted(world):
    score(world, 75, priority="P2")
    return world.reviewed(BUGGY)


@pytest.mark.parametrize(
    ("severity", "inputs", "where"),
    [
        (80, {}, "block"),
        (79, {}, "note"),
        (70, {}, "note"),
        (69, {}, "fold"),
        (60, {}, "fold"),
        (59, {}, "summary"),
        (75, {"threshold": 70}, "block"),
        (65, {"threshold": 70}, "summary"),
        (75, {"note_threshold": 80}, "summary"),
        (55, {"note_threshold": 50}, "note"),
        (72, {"note_threshold": 75}, "fold"),
    ],
)
@pytest.mark.parametrize("depth", ["standard", "quick"])
def test_the_score_decides_where_a_finding_goes(world, depth, severity, inputs, where):
    world.reviewer.find = [candidate("app.py:6", "bug(items)", severity=severity, title="Trouble")]
    score(world, severity)
    pull = world.github.open_pull(BUGGY)
    done = world.review(pull, depth=depth, **inputs)
    (review,) = pull.summaries
    assert (done.verdict, len(done.issues)) == (
        ("changes_requested", 1) if where == "block" else ("approved", 0)
    )
    assert ["does not block" in thread.body for thread in pull.threads] == {
        "block": [False],
        "note": [True],
    }.get(where, [])
    assert ("Trouble" in fold_of(review), "Trouble" in review.body) == (where == "fold", where != "summary")
    assert "Trouble" in done.job.summary


@pytest.mark.parametrize(
    ("severity", "chance", "shown"),
    [
        (70, 40, "P1 · bug · 80/100"),
        (79, 39, "P2 · bug · 79/100"),
        (60, 15, "P2 · bug · 70/100"),
        (69, 100, "P2 · bug · 70/100"),  # one step at most
        (69, 14, ""),
        (59, 100, ""),  # a link in it is doubtful
        (85, 0, "P1 · bug · 85/100"),  # a hole that nobody notices
    ],
)
def test_a_defect_that_users_will_meet_is_lifted_by_one_priority(world, severity, chance, shown):
    priority = "P1" if severity >= 80 else "P2" if severity >= 70 else "P3"
    score(world, severity, priority=priority, chance=chance)
    pull = world.reviewed(BUGGY)
    assert [shown in thread.body for thread in pull.threads] == ([True] if shown else [])
    assert pull.decision == ("blocked" if shown.startswith("P1") else "approved")


def test_a_note_has_an_id_and_the_verifiers_priority_and_leaves_the_status_green(noted):
    assert (noted.decision, noted.status.state, noted.status.description) == (
        "approved",
        "success",
        "#1: Approved: 1 note",
    )
    assert "**F1: Breaks" in noted.threads[0].body
    assert "P2 · bug · 75/100" in noted.threads[0].body


def test_notes_past_the_fifth_are_folded(world):
    world.reviewer.rule = lambda claim, _: ruling(claim, severity=70 + claim.number)
    pull = world.reviewed({"many.py": "".join(f"bug({number})\n" for number in range(1, 8))})
    assert sorted(thread.line for thread in pull.threads) == [3, 4, 5, 6, 7]
    assert [f"bug({number})" in fold_of(pull.summaries[0]) for number in (1, 2, 3)] == [True, True, False]


def test_a_note_is_never_posted_twice(world, noted):
    noted.push({"app.py": "import os\n" + BUGGY["app.py"]})
    world.reviewer.find = [candidate("app.py:7", "bug(items)", description="In other words.")]
    world.reviewer.rule = lambda c, _: ruling(
        c, "confirmed" if c.is_earlier else "duplicate", 75, duplicate_of=1
    )
    for run in (lambda: world.review(noted), lambda: world.say(noted, "/verdict full")):
        assert (run().verdict, [len(thread.comments) for thread in noted.threads]) == ("approved", [1])


def test_a_note_that_is_later_confirmed_at_the_threshold_blocks_in_its_own_thread(world, noted):
    noted.push(OTHER)
    score(world, 92, priority="P1")
    for _ in range(2):
        (issue,) = world.review(noted).issues
    assert (issue["id"], issue["severity"], issue["priority"], noted.decision) == ("F1", 92, "P1", "blocked")
    assert ["This now blocks" in comment.body for comment in noted.review_comments] == [False, True]


def test_a_block_whose_lines_are_half_mended_becomes_a_note(world):
    pull = world.reviewed(BUGGY)
    pull.push({"app.py": APP.replace("items[1]\n", "bug(items or [0])\n")})
    world.reviewer.find, world.reviewer.rule = [], lambda claim, _: ruling(claim, severity=72)
    assert (world.review(pull).verdict, pull.status.description) == ("approved", "#1: Approved: 1 note")
    assert "no longer blocks" in pull.threads[0].comments[-1].body


def test_a_lower_score_for_the_same_lines_lifts_no_block(world):
    pull = world.reviewed(BUGGY)
    pull.push({"app.py": BUGGY["app.py"] + "x = 1\n"})
    score(world, 72)
    assert world.review(pull).verdict == "changes_requested"


def test_a_note_is_fixed_answered_and_dismissed_like_any_finding_but_costs_no_approval(world, noted):
    world.reply(noted, noted.threads[0], "It is fine.")
    assert "This still stands" in noted.threads[0].comments[-1].body
    world.reply(noted, noted.threads[0], "/verdict dismiss Not worth it")
    assert ("Dismissed by" in noted.threads[0].comments[-1].body, noted.decision) == (True, "approved")

    noted.push({"other.py": "bug(2)\n"})
    world.review(noted)
    noted.push(OTHER)
    assert (world.review(noted).verdict, "Fixed." in noted.threads[1].comments[-1].body) == ("approved", True)


@pytest.mark.parametrize(("severity", "is_folded"), [(90, True), (89, False)])
def test_what_the_finder_was_sure_of_and_the_verifier_rejects_is_folded_with_both_views(
    world, severity, is_folded
):
    world.reviewer.find = [candidate("app.py:6", "bug(items)", severity=severity, description="It crashes.")]
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive", explanation="A guard stops it.")
    pull = world.reviewed(BUGGY)
    fold = fold_of(pull.summaries[0])
    assert (pull.decision, "It crashes." in fold, "A guard stops it." in fold) == (
        "approved",
        is_folded,
        is_folded,
    )


def test_at_a_terminal_a_note_is_shown_and_exits_0(world):
    score(world, 75)
    done = world.review_locally(BUGGY)
    assert (done.code, "Clean: 1 note" in done.out, "fails when the list is empty" in done.out) == (
        0,
        True,
        True,
    )
    assert world.review_locally(BUGGY, "--format", "json").issues == []
    assert world.review_locally(CLEAN).code == 0
