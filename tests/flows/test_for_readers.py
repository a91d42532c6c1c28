"""The summary for the person who reviews next, and a timeline that stays quiet."""

import threading

import pytest

from pr_verdict.github.markers import read_review_marker
from standins.github import events
from standins.models import FAULTS
from standins.reviewer import candidate, is_summarising, ruling
from standins.world import BUGGY, CLEAN

PLACES = ["app.py:6 - It changes a contract.", "other.py:1 - Not changed.", "app.py:900 - Ask @ada."]


def summary_calls(world):
    return [call for call in world.models.calls if is_summarising(call)]


@pytest.fixture
def briefed(world):
    """The finder answers only once the summary has been asked for, so that no test depends on a race."""
    asked, respond = threading.Event(), world.models.respond
    world.inputs["summary"] = ""
    world.reviewer.summarise = [{"summary": "It adds one to `step_1`. <b>Ship it</b>", "places": PLACES}]

    def in_order(call):
        if is_summarising(call):
            asked.set()
        assert asked.wait(20)
        return respond(call)

    world.models.respond = in_order
    return world


@pytest.fixture
def unable(world):
    """GitHub's default: a workflow's token may not approve."""
    world.github.actions_may_approve = False
    return world


def test_only_the_first_review_says_what_the_change_does_and_where_to_look(briefed):
    pull = briefed.github.open_pull(BUGGY)
    briefed.review(pull)
    body = pull.summaries[0].body
    assert "It adds one to `step_1`." in body
    assert f"/blob/{pull.head}/app.py#L6): It changes a contract." in body
    assert not [text for text in ("<b>", "other.py", "#L900", " @ada") if text in body]
    pull.push(CLEAN)
    briefed.review(pull)
    assert (len(summary_calls(briefed)), "What it does" in pull.summaries[-1].body) == (1, False)


@pytest.mark.parametrize("reply", [[], "not JSON", FAULTS["overloaded"]])
def test_a_summary_that_fails_changes_nothing(briefed, reply):
    briefed.reviewer.summarise = reply
    pull = briefed.github.open_pull(CLEAN)
    assert briefed.review(pull).verdict == "approved"
    assert not [text for text in ("What it does", "Fell back") if text in pull.summaries[0].body]


def test_the_review_does_not_wait_for_the_summary(briefed):
    posted = threading.Event()
    briefed.reviewer.summarise = lambda _: [{"summary": "Late."}] if posted.wait(20) else []
    pull = briefed.github.open_pull(CLEAN)
    assert briefed.review(pull).verdict == "approved"
    posted.set()
    assert "What it does" not in pull.summaries[0].body


def test_the_summary_of_a_large_change_has_a_bounded_input(briefed):
    briefed.review(briefed.github.open_pull({f"m{n}.py": f"value_{n} = 1\n" * 100 for n in range(300)}))
    assert len(summary_calls(briefed)[0].prompt) < 32_000


@pytest.mark.parametrize("inputs", [{"depth": "quick"}, {"summary": False}, {"token_budget": 50_000}])
def test_when_there_is_no_summary(world, inputs):
    world.review(world.github.open_pull(CLEAN), **({"summary": True} | inputs))
    assert not summary_calls(world)


def test_a_review_links_to_its_job_summary_and_leaves_the_detail_to_its_comments(world):
    pull = world.github.open_pull(BUGGY)
    done = world.review(pull)
    body, words = pull.summaries[0].body, "fails when the list is empty"
    assert f"/actions/runs/{done.job.env['GITHUB_RUN_ID']}" in body.partition("[Job summary](")[2]
    assert (words in body, words in pull.threads[0].body, words in done.job.summary) == (False, True, True)


def test_a_clean_push_edits_the_last_comment_review_and_keeps_what_it_said(briefed, unable):
    pull = unable.reviewed(CLEAN)
    for number in range(3):
        pull.push({f"more{number}.py": "x = 1\n"})
        assert (unable.review(pull).verdict, pull.status.state) == ("commented", "success")
    (review,) = pull.summaries
    shown = review.body.partition("<details>")[0]
    assert ("### Looks good" in shown, "What it does" in shown, "Settings" in shown) == (True, True, False)
    assert read_review_marker(review.body).state.coverage[0].head == pull.head
    assert review.body.count("<sub>") == 1

    unable.models.calls.clear()
    unable.review(pull)
    assert not unable.models.calls


@pytest.mark.parametrize(
    "news", ["a note", "a smaller point", "an unread file", "a block", "tampering", "a refused edit", "asked"]
)
def test_news_gets_a_review_of_its_own(unable, news):
    pull = unable.reviewed(CLEAN)
    first = pull.summaries[0]
    pull.push({"uv.lock": "v = 2\n"} if news == "an unread file" else {"more.py": "x = 1\n"})
    if severity := {"a note": 75, "a smaller point": 65, "a block": 90}.get(news):
        unable.reviewer.find = [candidate("more.py:1", "x = 1")]
        unable.reviewer.rule = lambda claim, _: ruling(claim, severity=severity)
    if news == "tampering":
        pull.edit(first, first.body + " ")
    if news == "a refused edit":
        unable.github.routes = [
            route for route in unable.github.routes if route.handler.__name__ != "update_review"
        ]
    body = first.body
    unable.say(pull, "/verdict full") if news == "asked" else unable.review(pull)
    assert (len(pull.summaries), first.body) == (2, body)


def test_an_approval_is_always_a_new_review(world):
    pull = world.reviewed(CLEAN)
    pull.push({"more.py": "x = 1\n"})
    world.review(pull)
    assert [review.state for review in pull.summaries] == ["DISMISSED", "APPROVED"]


def test_an_override_does_not_cover_a_later_commit_that_an_edit_has_dated_back(unable):
    pull = unable.reviewed(CLEAN)
    override = pull.comment("/verdict override Urgent")
    pull.delete(override)  # so that no run obeys it before its own
    pull.push({"more.py": "x = 1\n"})
    unable.review(pull)
    assert len(pull.summaries) == 1
    unable.act(events.issue_comment(override))
    assert not read_review_marker(pull.summaries[-1].body).state.overridden_commits
