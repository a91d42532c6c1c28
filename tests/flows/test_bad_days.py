"""What a pull request shows when GitHub, git or the models do not do as usual."""

import socket

import pytest

from pr_verdict.context import history
from pr_verdict.github.issues import unlisted_issues
from pr_verdict.models import retry
from pr_verdict.repo import fetch, log, search
from standins.github import faults
from standins.github.wire import Reply
from standins.models import FAULTS
from standins.world import BUGGY, CLEAN

ISSUE = {"number": 9, "title": "Steps", "body": "Count from one."}


def test_a_named_issue_that_cannot_be_read_withholds_approval_until_it_can(world):
    pull = world.github.open_pull(CLEAN, body="Fixes #9", closes=[ISSUE])
    blind = world.github.new_token(issues="none")
    for _ in range(2):
        assert world.review(pull, spec="issues", github_token=blind).verdict == "commented"
    assert ("could not be read" in pull.summaries[0].body, "issues: read" in pull.summaries[0].body) == (
        True,
        True,
    )
    assert world.review(pull, spec="issues").verdict == "approved"


def test_issues_that_github_refuses_outright_do_not_cost_the_review(world):
    refusal = Reply(200, {"errors": [{"type": "FORBIDDEN", "message": "Resource not accessible"}]})
    world.github.inject(lambda *_: refusal, lambda request: b"closingIssues" in request.body, times=None)
    pull = world.github.open_pull(CLEAN, body="Fixes #9", closes=[ISSUE])
    assert world.review(pull, spec="issues").verdict == "commented"


def test_a_named_issue_is_nothing_to_a_review_that_reads_none(world):
    assert world.review(world.github.open_pull(CLEAN, body="Fixes #9")).verdict == "approved"


@pytest.mark.parametrize(
    ("description", "missing"),
    [
        ("Fixes #9, and closes #10.", ["#10"]),
        ("RESOLVED: #19\nfix GH-20", ["#19", "#20"]),
        ("**Closes** [#11](address)", ["#11"]),
        ("fixes Acme/Widgets#9, fixes acme/other#9", ["acme/other#9"]),
        ("Closed https://git.test/acme/other/issues/3", ["acme/other#3"]),
        ("See #10. It prefixes #11. Fixes the bug in #12.", []),
        ("<!-- Write: fixes #123 -->\n`fixes #4`\n```\ncloses #5\n```", []),
    ],
)
def test_the_ways_to_name_an_issue(description, missing):
    assert unlisted_issues(description, "acme/widgets", ["https://git.test/acme/widgets/issues/9"]) == missing


@pytest.mark.parametrize("kind", ["RATE_LIMIT", "RATE_LIMITED", "NOT_YET_INVENTED"])
def test_graphqls_rate_limit_is_named(world, kind):
    world.github.inject(faults.rate_limit(reset_in=3600, kind=kind), "graphql", times=None)
    (error,) = world.review(world.github.open_pull(CLEAN)).errors
    assert ("rate limit is used up" in error, "502" in error) == (True, False)


def test_the_bot_knows_its_own_posts_by_their_login(world):
    world.github.knows_its_bots = False
    pull = world.reviewed(BUGGY)
    assert (world.review(pull).verdict, world.models.calls) == ("changes_requested", [])
    pull.push(CLEAN)
    assert (world.review(pull).verdict, pull.summaries[0].state) == ("approved", "DISMISSED")
    assert [len(thread.comments) for thread in pull.threads] == [2]


@pytest.mark.parametrize("login", ["github-actions", "other[bot]"])
def test_a_copy_of_its_review_under_another_account_is_not_its_own(world, login):
    first = world.reviewed(CLEAN)
    second = world.github.open_pull(head=first.head)
    second.review("COMMENT", first.summaries[0].body, by=world.github.person(login))
    world.review(second)
    assert world.finder_calls


@pytest.mark.parametrize("stage", ["find", "verify"])
def test_a_red_status_names_the_way_out(world, stage):
    setattr(world.reviewer, stage, FAULTS["spending_cap"])
    pull = world.github.open_pull(BUGGY)
    world.review(pull)
    assert (pull.status.state, "/verdict override REASON" in pull.status.description) == ("error", True)
    world.say(pull, "/verdict override The models are down.")
    assert pull.status.state == "success"


def test_a_second_reviewer_that_is_down_does_not_use_up_the_time(world):
    world.models.respond = lambda call: (
        FAULTS["overloaded"] if "flash" in call.model else world.reviewer(call)
    )
    pull = world.github.open_pull(BUGGY)
    done = world.review(pull, model="gemini-helium", second_model="gemini-3.8-flash")
    assert (done.verdict, "single-model review" in pull.summaries[0].body) == ("changes_requested", True)


def is_history(request):
    return b"deepen-since" in request.body


@pytest.mark.parametrize("fault", [faults.answer(500), faults.hang()], ids=["500", "hang"])
def test_a_review_says_that_it_lost_its_history(world, monkeypatch, fault):
    monkeypatch.setattr(fetch, "HISTORY_SECONDS", 1)
    world.github.inject(fault, is_history, times=None)
    pull = world.github.open_pull(CLEAN)
    assert (world.review(pull).verdict, fetch.NO_HISTORY in pull.summaries[0].body) == ("approved", True)


@pytest.mark.parametrize(
    ("module", "limit", "caveat"),
    [(history, "HISTORY_SECONDS", log.PART_OF_HISTORY), (search, "SEARCH_SECONDS", search.NO_RELATED_CODE)],
    ids=["blame", "search"],
)
def test_a_review_says_what_git_had_no_time_for(world, monkeypatch, module, limit, caveat):
    whole = world.reviewed(CLEAN)
    assert caveat not in whole.summaries[0].body
    monkeypatch.setattr(module, limit, 0)
    assert caveat in world.reviewed(BUGGY).summaries[0].body
    assert caveat in " ".join(world.review_locally(CLEAN).out.split())


def test_a_github_that_never_answers_is_named_and_asked_no_more_than_it_must(world):
    pull = world.github.open_pull(CLEAN)
    world.github.inject(faults.hang(), "graphql", nth=2, times=None)
    done = world.review(pull, timeout=4)
    assert ("no answer from GitHub in time" in done.errors[0], pull.status.state) == (True, "error")
    assert sum(request.kind == "graphql" for request in world.github.requests) == 2


@pytest.mark.parametrize(
    ("fault", "cure"),
    [(faults.hang(), "raise timeout"), (faults.drop(), "Check the network")],
    ids=["hang", "drop"],
)
def test_a_fetch_that_fails_does_not_blame_the_token(world, fault, cure):
    world.github.inject(fault, lambda request: request.kind == "git", times=None)
    (error,) = world.review(world.github.open_pull(CLEAN), timeout=2).errors
    assert (cure in error, "token" in error) == (True, False)


def test_earlier_comments_that_never_come_do_not_use_up_the_time(world, monkeypatch):
    monkeypatch.setattr("pr_verdict.flows.pull_request.fetching.REMARKS_SECONDS", 0.1)
    world.github.inject(faults.hang(), "GET .*/pulls/comments")
    assert world.review(world.github.open_pull(CLEAN)).verdict == "approved"


@pytest.mark.parametrize("model", ["gemini-helium", "openai/local"])
def test_an_address_where_nothing_listens_does_not_use_up_the_timeout(world, monkeypatch, model):
    monkeypatch.setattr(retry, "FIRST_PAUSE_SECONDS", 0.001)
    trace = world.directory / "trace.jsonl"
    world.repo.commit({"a.py": "x = 1\n"})
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}"
        arguments = ("--repo", world.repo.path, "--base", "HEAD~", "--model", model, "--trace-file", trace)
        done = world.cli(
            "review", *arguments, "--timeout", 20, GOOGLE_GEMINI_BASE_URL=address, OPENAI_BASE_URL=address
        )
    assert (done.code, "the base URL" in done.err) == (2, True)
    assert len(trace.read_text().splitlines()) == retry.TRIES_WITH_NO_SERVER
