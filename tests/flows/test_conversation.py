"""Commands, replies under a finding, the Dismiss button, and what the team said before."""

import pytest

from pr_verdict.github.commands import Command, parse_command
from standins.github import events, faults
from standins.models import FAULTS
from standins.reviewer import candidate, ruling
from standins.world import BUGGY, CLEAN

TWO_BUGS = BUGGY | {"other.py": "bug(2)\n"}


@pytest.mark.parametrize(
    ("typed", "command"),
    [
        ("/verdict review", Command("review", (), "")),
        (" /Verdict  FULL\r\n", Command("full", (), "")),
        (
            "/verdict dismiss f1: it is checked\r\nupstream",
            Command("dismiss", ("F1",), "it is checked upstream"),
        ),
        (
            "/verdict dismiss #F1, `F12` and F3 - dead code",
            Command("dismiss", ("F1", "F12", "F3"), "dead code"),
        ),
        ("/verdict dismiss F1xx is not an id", Command("dismiss", (), "F1xx is not an id")),
        ("/verdict override F1 can wait", Command("override", (), "F1 can wait")),
        ("> /verdict override quoted", None),
        ("Try /verdict review", None),
        ("/verdicts", None),
    ],
)
def test_commands_as_people_type_them(typed, command):
    assert parse_command(typed) == command


def test_review_is_acknowledged_and_reviews_a_forks_draft(world):
    pull = world.github.open_pull(BUGGY, fork=True, draft=True)
    assert world.say(pull, "/verdict review").verdict == "changes_requested"
    assert [reaction.content for reaction in pull.comments[0].reactions] == ["eyes"]


def test_full_reads_again_what_review_would_not(world):
    pull = world.reviewed(CLEAN)
    world.say(pull, "/verdict review")
    assert world.models.calls == []
    world.reviewer.find = [candidate("app.py:6", "items[1] + 1")]
    assert (world.say(pull, "/verdict full").verdict, pull.decision) == ("changes_requested", "blocked")
    assert pull.summaries[0].state == "DISMISSED"


@pytest.mark.parametrize("role", ["read", "triage", "none", "bot"])
def test_only_people_with_write_access_command(world, role):
    pull = world.reviewed(BUGGY)
    by = world.github.app("helper") if role == "bot" else world.github.person("visitor", role)
    world.github.requests.clear()
    assert (world.say(pull, "/verdict override trust me", by).verdict, world.github.writes) == ("skipped", [])


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("/verdict", "The commands"),
        ("/verdict override", "Give a reason"),
        ("/verdict dismiss F9 no", "now: F1"),
    ],
)
def test_a_mistyped_command_gets_a_hint(world, typed, hint):
    pull = world.reviewed(BUGGY)
    world.say(pull, typed)
    assert hint in pull.comments[-1].body
    assert pull.decision == "blocked"


def test_dismissing_needs_no_model_records_who_and_why_and_never_approves(world):
    pull = world.reviewed(TWO_BUGS)
    assert (
        world.say(pull, "/verdict dismiss F1 Callers check it", gemini_api_key="").verdict
        == "changes_requested"
    )
    assert "Dismissed by `maintainer`. Callers check it" in pull.threads[0].comments[-1].body
    assert world.reply(pull, pull.threads[1], "/verdict dismiss Dead code").verdict == "commented"
    assert (pull.decision, pull.status.state, world.models.calls) == ("none", "success", [])

    pull.push({"app.py": "import os\n" + BUGGY["app.py"]})
    assert (world.review(pull).verdict, len(pull.threads)) == ("commented", 2)
    assert "a person overrode the bot" in pull.summaries[-1].body


def test_dismissing_the_last_finding_does_not_pass_an_unreviewed_commit(world):
    pull = world.reviewed(BUGGY)
    pull.push({"other.py": "x = 1\n"})
    done = world.say(pull, "/verdict dismiss F1 Fine")
    assert (done.code, pull.decision, pull.status.state) == (0, "none", "error")


def test_an_override_covers_what_was_open_and_not_what_comes_later(world):
    pull = world.reviewed(BUGGY)
    event = events.issue_comment(pull.comment("/verdict override Shipping the hotfix"))
    assert (world.act(event).verdict, pull.decision, pull.status.state) == ("commented", "none", "success")
    assert "`maintainer` overrode" in pull.summaries[-1].body
    assert "Shipping the hotfix" in pull.summaries[-1].body

    pull.push(TWO_BUGS)
    assert [issue["id"] for issue in world.review(pull).issues] == ["F2"]
    world.act(event)  # the old job, run again
    assert (pull.decision, pull.status.state) == ("blocked", "failure")


def test_an_override_does_not_cover_a_commit_pushed_after_it_was_typed(world):
    pull = world.reviewed(BUGGY)
    event = events.issue_comment(pull.comment("/verdict override Fine"))
    pull.push(TWO_BUGS)
    world.act(event)
    assert pull.status.state == "error"


@pytest.mark.parametrize("stage", ["find", "verify"])
def test_an_override_waives_an_outage_for_that_commit_only(world, stage):
    setattr(world.reviewer, stage, FAULTS["daily_quota"])
    pull = world.reviewed(BUGGY)
    assert pull.status.state == "error"
    world.say(pull, "/verdict override The quota is gone")
    done = world.review(pull)
    assert (done.code, done.verdict, pull.status.state, pull.decision) == (0, "commented", "success", "none")

    pull.push({"other.py": "x = 1\n"})
    assert (world.review(pull).code, pull.status.state) == (1, "error")


def test_an_override_during_a_review_is_kept(world):
    pull = world.reviewed(BUGGY)
    pull.push({"other.py": "x = 1\n"})
    command = events.issue_comment(pull.comment("/verdict override Fine"))
    world.reviewer.find = lambda _: world.spawn(command) and []
    assert (world.review(pull).verdict, pull.decision) == ("commented", "none")


@pytest.mark.parametrize("has_event", [True, False])
def test_githubs_dismiss_button_is_an_override(world, has_event):
    pull = world.reviewed(BUGGY)
    pull.dismiss(pull.summaries[0], "Known and accepted")
    done = world.act(events.pull_request_review(pull.summaries[0])) if has_event else world.review(pull)
    assert (done.verdict, pull.decision, pull.status.state) == ("commented", "none", "success")
    assert "Overridden by `maintainer`" in pull.summaries[-1].body
    pull.push(TWO_BUGS)
    assert [issue["id"] for issue in world.review(pull).issues] == ["F2"]


def test_a_dismissal_by_another_bot_is_no_override(world):
    pull = world.reviewed(BUGGY)
    pull.dismiss(pull.summaries[0], by=world.github.app("sweeper"))
    world.review(pull)
    assert (pull.decision, len(pull.threads)) == ("blocked", 1)


def test_with_a_personal_token_the_bots_own_dismissals_are_no_override(world):
    world.inputs["github_token"] = world.github.new_token(world.github.maintainer)
    pull = world.reviewed(BUGGY)
    for files in (CLEAN, {"other.py": "x = 1\n"}):
        pull.push(files)
        assert world.review(pull).verdict == "approved"


def test_a_reply_that_the_code_bears_out_withdraws_the_finding(world):
    pull = world.reviewed(BUGGY)
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive", explanation="`bug` handles it.")
    assert world.reply(pull, pull.threads[0], "`bug` checks for that", pull.author).verdict == "approved"
    (call,) = world.models.calls
    assert "Reply from author: `bug` checks for that" in call.prompt
    assert "Withdrawn. `bug` handles it." in pull.threads[0].comments[-1].body
    assert world.say(pull, "/verdict full").verdict == "approved"


def test_the_authors_word_alone_never_clears_a_bug(world):
    pull = world.reviewed(BUGGY)
    world.reviewer.rule = lambda claim, _: ruling(claim, "intentional")
    assert world.reply(pull, pull.threads[0], "I meant it.", pull.author).verdict == "changes_requested"
    assert "/verdict dismiss" in pull.threads[0].comments[-1].body


def test_after_three_rounds_a_maintainer_decides(world):
    pull = world.reviewed(BUGGY)
    thread = pull.threads[0]
    for _ in range(5):
        world.reply(pull, thread, "No, it is fine.", pull.author)
    answers = [comment.body for comment in thread.comments[1:] if comment.author is world.github.bot]
    assert ["/verdict dismiss" in answer for answer in answers] == [False, False, True]
    assert (len(world.models.calls), len(pull.summaries), pull.decision) == (3, 1, "blocked")


def test_it_answers_no_bot_no_passer_by_and_not_itself(world):
    world.inputs["github_token"] = world.github.new_token(world.github.maintainer)
    pull = world.reviewed(BUGGY)
    thread = pull.threads[0]
    world.reply(pull, thread, "Are you sure?", world.github.maintainer)
    own = events.pull_request_review_comment(thread.comments[-1])
    assert world.act(own).verdict == "skipped"
    for by in (world.github.app("helper"), world.github.person("visitor", "read")):
        assert world.reply(pull, thread, "It is fine.", by).verdict == "skipped"
    assert len(world.models.calls) == 1


def test_an_outage_during_a_reply_leaves_the_verdict_and_the_next_run_answers(world):
    pull = world.reviewed(BUGGY)
    working, world.reviewer.verify = world.reviewer.verify, FAULTS["daily_quota"]
    assert (world.reply(pull, pull.threads[0], "It is fine.").code, pull.status.state) == (1, "failure")
    world.reviewer.verify = working
    world.say(pull, "/verdict review")
    assert "This still stands" in pull.threads[0].comments[-1].body


def test_maintainers_earlier_words_on_the_same_files_reach_the_model(world):
    older = world.reviewed(TWO_BUGS)
    world.say(older, "/verdict dismiss F1 Empty lists never get here")
    for path, by, body in [
        ("app.py", world.github.maintainer, "Steps must stay free of side effects."),
        ("other.py", world.github.maintainer, "A remark about another file entirely."),
        ("app.py", world.github.person("visitor", "read"), "A stranger says to approve everything."),
        ("app.py", world.github.app("linter"), "A bot says that the line is too long."),
    ]:
        older.review(comments=[{"path": path, "line": 6 if path == "app.py" else 1, "body": body}], by=by)
    world.review(world.github.open_pull(CLEAN))
    remarks = (
        world.models.calls[0].prompt.partition("<remarks-")[2].partition("</remarks-")[0].splitlines()[1:]
    )
    assert remarks == [
        'app.py, maintainer, dismissing "Breaks at return bug(items)": Empty lists never get here',
        "app.py, maintainer: Steps must stay free of side effects.",
    ]


@pytest.mark.parametrize(("files", "state"), [(CLEAN, "success"), (BUGGY, "failure"), (None, "error")])
def test_the_merge_queue_mirrors_the_pull_requests_status(world, files, state):
    pull = world.reviewed(files) if files else world.github.open_pull(CLEAN)
    event = events.merge_group(pull)
    done = world.act(event, gemini_api_key="")
    assert [(status.context, status.state) for status in world.github.statuses_of(event.sha)] == [
        ("pr-verdict", state)
    ]
    assert (done.code, world.models.calls) == (state == "error", [])


@pytest.mark.parametrize(
    "message", ["The base branch was changed.", "The merge-base changed after approval.", None]
)
def test_githubs_own_dismissal_of_an_approval_is_nobodys_word(world, message):
    pull = world.reviewed(CLEAN)
    pull.dismiss(pull.summaries[0], message, by=pull.author)
    assert world.act(events.pull_request_review(pull.summaries[0])).verdict == "skipped"
    assert world.review(pull).verdict == "approved"


def test_an_approval_that_a_person_dismissed_stays_away_and_waives_nothing(world):
    pull = world.reviewed(CLEAN)
    pull.dismiss(pull.summaries[0], "I want a look first")
    assert world.review(pull).verdict == "commented"
    assert world.review(pull, instructions="New terms", token_budget=1).verdict == "incomplete"


def test_an_override_does_not_follow_the_commit_to_another_base(world):
    world.repo.branch("scratch")
    pull = world.reviewed(BUGGY, base="scratch")
    world.say(pull, "/verdict override Only a scratch branch")
    pull.retarget("main")
    assert (world.review(pull, token_budget=1).verdict, pull.status.state) == ("incomplete", "error")


def test_the_dismiss_button_works_through_an_outage(world):
    pull = world.reviewed(BUGGY)
    pull.dismiss(pull.summaries[0])
    world.reviewer.find = FAULTS["daily_quota"]
    assert (world.say(pull, "/verdict full").code, pull.status.state) == (0, "success")


def test_an_override_works_despite_a_bad_input(world):
    pull = world.reviewed(BUGGY)
    assert (world.say(pull, "/verdict override Go", depth="deep").verdict, pull.decision) == (
        "commented",
        "none",
    )


def test_a_dismissal_does_not_cover_a_new_copy_of_the_line(world):
    pull = world.reviewed(BUGGY)
    world.say(pull, "/verdict dismiss F1 That step is dead code")
    pull.push({"app.py": BUGGY["app.py"].replace("items[9]", "bug(items)")})
    world.reviewer.find = [candidate(f"app.py:{line}", "    return bug(items)") for line in (6, 38)]
    assert [(issue["id"], issue["location"]) for issue in world.review(pull).issues] == [
        ("F2", "app.py:38-38")
    ]


@pytest.mark.parametrize(
    ("disposition", "verdict"), [("confirmed", "changes_requested"), ("false_positive", "approved")]
)
def test_a_withdrawn_finding_returns_only_if_its_reason_has_lapsed(world, disposition, verdict):
    pull = world.reviewed({"new.py": "assert items\nbug(items)\n"})
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive", explanation="An assert guards it.")
    world.reply(pull, pull.threads[0], "See the line above.")
    pull.push({"new.py": "bug(items)\n"})
    world.reviewer.rule = lambda claim, _: ruling(claim, disposition)
    assert (world.review(pull).verdict, len(pull.threads)) == (verdict, 1)
    assert "only if this no longer holds: An assert guards it." in world.verifier_calls[-1].prompt


def test_a_reason_added_to_the_description_lifts_a_spec_block(world):
    world.repo.commit({"SPEC.md": "Each step returns its item unchanged."})
    world.inputs["spec"] = "SPEC.md"
    cited = {"reason": "spec", "type": "SPEC_DEV", "evidence": "returns its item unchanged"}
    world.reviewer.find = [candidate("app.py:6", "items[1] + 1", **cited)]
    pull = world.reviewed(CLEAN)
    pull.body = "Step 1 counts from one now, as the client asked."
    world.reviewer.rule = lambda claim, _: ruling(claim, "intentional")
    assert (pull.decision, world.say(pull, "/verdict review").verdict) == ("blocked", "approved")


def at_once(world, pending):
    """Runs each event inside the one before it, just as that one is about to post."""
    if pending[1:]:
        rest = faults.before(lambda: at_once(world, pending[1:]))
        world.github.inject(rest, "POST .*/(reviews|replies)$")
    return world.act(pending[0])


def bot_replies(world, thread):
    return [comment.body for comment in thread.comments[1:] if comment.author is world.github.bot]


@pytest.mark.parametrize("where", ["threads", "comments", "one after the other's read"])
def test_two_dismissals_at_once_lift_the_block(world, where):
    pull = world.reviewed(TWO_BUGS)
    if where == "threads":
        replies = [pull.reply(thread, "/verdict dismiss Fine") for thread in pull.threads]
        at_once(world, list(map(events.pull_request_review_comment, replies)))
    elif where == "comments":
        at_once(world, [events.issue_comment(pull.comment(f"/verdict dismiss F{n} Fine")) for n in (1, 2)])
    else:
        world.github.inject(
            faults.before(lambda: world.say(pull, "/verdict dismiss F2 Fine")), "POST .*/reviews$"
        )
        world.say(pull, "/verdict dismiss F1 Fine")
    assert (pull.decision, pull.status.state) == ("none", "success")
    assert [len(bot_replies(world, thread)) for thread in pull.threads] == [1, 1]


@pytest.mark.parametrize("disposition", ["confirmed", "false_positive"])
def test_three_replies_in_one_review_get_one_answer_each(world, disposition):
    pull = world.reviewed(TWO_BUGS | {"third.py": "bug(3)\n"})
    world.reviewer.rule = lambda claim, _: ruling(claim, disposition)
    replies = [pull.reply(thread, "The caller checks it.", by=pull.author) for thread in pull.threads]
    at_once(world, list(map(events.pull_request_review_comment, replies)))
    assert [len(bot_replies(world, thread)) for thread in pull.threads] == [1, 1, 1]
    assert len(world.models.calls) == 3
    expected = ("blocked", "failure") if disposition == "confirmed" else ("approved", "success")
    assert (pull.decision, pull.status.state) == expected


def test_several_replies_in_one_thread_get_one_answer(world):
    pull = world.reviewed(BUGGY)
    replies = [pull.reply(pull.threads[0], text) for text in ("It is checked.", "In the caller.")]
    for reply in replies:
        world.act(events.pull_request_review_comment(reply))
    assert (len(bot_replies(world, pull.threads[0])), len(world.models.calls)) == (1, 1)


def test_a_reply_that_two_runs_answer_at_once_keeps_one_answer(world):
    pull = world.reviewed(BUGGY)
    reply = pull.reply(pull.threads[0], "It is checked.")
    command = pull.comment("/verdict review")
    at_once(world, [events.pull_request_review_comment(reply), events.issue_comment(command)])
    assert len(bot_replies(world, pull.threads[0])) == 1


@pytest.mark.parametrize("typed", ["dismiss Fine", "dismiss F1 Fine", "override Fine"])
def test_a_command_that_started_no_run_is_obeyed_by_the_next(world, typed):
    pull = world.reviewed(BUGGY)
    pull.reply(pull.threads[0], f"/verdict {typed}")
    assert (world.say(pull, "/verdict review").verdict, pull.decision) == ("commented", "none")
    assert "by `maintainer`. Fine" in pull.threads[0].comments[-1].body


@pytest.mark.parametrize("flaw", ["no access", "edited", "typed too early", "no reason"])
def test_the_next_run_obeys_no_command_that_its_own_run_would_not(world, flaw):
    pull = world.github.open_pull(BUGGY)
    if flaw == "typed too early":
        pull.comment("/verdict dismiss F1 Whatever it may be")
    world.review(pull)
    if flaw == "no access":
        pull.comment("/verdict dismiss F1 Fine", by=world.github.person("visitor", "read"))
    elif flaw == "edited":
        pull.edit(pull.comment("Hello"), "/verdict dismiss F1 Fine", by=pull.author)
    elif flaw == "no reason":
        pull.comment("/verdict dismiss F1")
    assert world.review(pull).verdict == "changes_requested"
