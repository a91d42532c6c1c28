"""`/verdict ask`, questions under a finding, and what the bot says to other replies."""

import pytest

from pr_verdict.github.speech import Speech, speech_in
from pr_verdict.review.mentions import names_mentioned
from standins.github import events
from standins.models import FAULTS
from standins.reviewer import is_answering, ruling
from standins.world import BUGGY, CLEAN

GUARD = "def check_amounts(items):\n    assert items, 'far from the change'\n"
ASKS, OBJECTS, BOTH, NEITHER = (
    Speech(True, False),
    Speech(False, True),
    Speech(True, True),
    Speech(False, False),
)


def says(text, *places, **fields):
    return [{"answer": text, "places": list(places)} | fields]


def bots_words(world, comments):
    return [comment.body for comment in comments if comment.author is world.github.bot]


def standing(pull):
    return pull.decision, pull.status.state, len(pull.summaries), len(pull.threads)


@pytest.mark.parametrize(
    ("reply", "speech"),
    [
        ("Why?", ASKS),
        ("Thanks! Which input triggers it?", ASKS),
        ("how would i fix this", ASKS),
        ("@github-actions please explain", ASKS),
        ("これはなぜですか？", ASKS),
        ("Good catch. Should I raise or return None?", ASKS),
        ("Isn't this checked by the caller?", BOTH),
        ("The caller checks it. What am I missing?", BOTH),
        ("Good catch, will fix", NEITHER),
        ("> This fails when empty?\r\n\r\nYou're right - I'll add a guard. Thanks 👍", NEITHER),
        ("Fixed in 3f2a9c1.", NEITHER),
        ("👍", NEITHER),
        ("@alice what do you think?", NEITHER),
        ("Good point, the caller checks it", OBJECTS),
        ("Done by the caller.", OBJECTS),
        ("Agreed, but it can wait", OBJECTS),
        ("I will not change this", OBJECTS),
        ("See `x?.y` and https://example.com/a?b=1", OBJECTS),
        ("??", ASKS),
        ("لماذا؟", ASKS),
        ("Let me know which input triggers it", ASKS),
        ("How can this be None when we assert on line 12?", BOTH),
        ("You're absolutely right! I've added a guard and a test in 9c1d2e3.", NEITHER),
        ("Agreed, pushed a fix.", NEITHER),
        ("I'll keep this as is", OBJECTS),
        ("Let me push back on this one.", OBJECTS),
        ("Will ignore.", OBJECTS),
        ("👎", OBJECTS),
        ("Der Aufrufer prüft das.", OBJECTS),
    ],
)
def test_replies_as_people_write_them(reply, speech):
    assert speech_in(reply, "github-actions[bot]") == speech


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("rejected earlier by check_amounts in billing/guard.py.", ["check_amounts", "billing/guard.py"]),
        ("validate() and Cart.total, or parseArgs", ["validate", "Cart.total", "parseArgs"]),
        ("see guard.py:10-12", ["guard.py:10-12"]),
        ("[here](https://github.com/o/r/blob/3f2a9c1/a%20b/c.py#L3-L9)", ["a b/c.py:3-9"]),
        ("It is fine, e.g. when nobody calls it. Ask @some_one.", []),
    ],
)
def test_the_code_that_words_point_to(text, names):
    assert names_mentioned(text) == names


@pytest.mark.parametrize(
    "reply",
    [
        "rejected earlier by check_amounts in billing/guard.py",
        "That cannot happen: {site}/blob/{head}/billing/guard.py#L1-L2",
        "That cannot happen: {site}/blob/feature/x/billing/guard.py",
    ],
)
def test_the_verifier_sees_the_code_that_a_reply_points_to(world, reply):
    world.repo.commit({"billing/guard.py": GUARD})
    pull = world.reviewed(BUGGY)
    site = pull.url.partition("/pull/")[0]
    world.reply(pull, pull.threads[0], reply.format(site=site, head=pull.head), pull.author)
    assert "far from the change" in world.verifier_calls[0].prompt


def test_a_question_under_a_finding_gets_an_answer_that_cites_code(world):
    pull = world.reviewed(BUGGY)
    before = standing(pull)
    world.reviewer.answer = says("An empty list.\n\nSee `step_1`.", "app.py:5-6", "app.py:900", "gone.py:1")
    assert world.reply(pull, pull.threads[0], "Which input triggers it?", pull.author).code == 0

    (call,) = world.models.calls
    assert ("author: Which input triggers it?" in call.prompt, "Breaks at" in call.prompt) == (True, True)
    assert not {"severity", "claim"} & set(call.fields)
    (answer,) = bots_words(world, pull.threads[0].comments[1:])
    assert "An empty list.\n\nSee `step_1`." in answer
    assert (answer.count("/blob/"), f"/blob/{pull.head}/app.py#L5-L6" in answer) == (1, True)
    assert ("still stands" in answer, standing(pull)) == (False, before)
    world.review(pull)
    assert len(world.models.calls) == 1


def test_agreement_gets_no_reply_and_costs_nothing(world):
    pull = world.reviewed(BUGGY)
    assert world.reply(pull, pull.threads[0], "Good catch, will fix", pull.author).verdict == "skipped"
    world.review(pull)
    assert (len(pull.threads[0].comments), world.models.calls) == (2, [])


def test_agreement_that_only_the_verifier_understands_is_noted_once(world):
    pull = world.reviewed(BUGGY)
    world.reviewer.rule = lambda claim, _: ruling(claim, explanation="")
    world.reply(pull, pull.threads[0], "Stimmt, wird behoben.", pull.author)
    world.review(pull)
    (answer,) = bots_words(world, pull.threads[0].comments[1:])
    assert ("Noted." in answer, "lift" in answer, len(world.models.calls)) == (True, False, 1)


def test_a_question_reviews_nothing_even_on_an_unreviewed_commit(world):
    pull = world.reviewed(BUGGY)
    pull.push(CLEAN)
    world.reply(pull, pull.threads[0], "Why?", pull.author)
    assert (pull.decision, pull.status, list(map(is_answering, world.models.calls))) == (
        "blocked",
        None,
        [True],
    )


def test_a_question_that_a_fix_overtakes_is_still_answered(world):
    pull = world.reviewed(BUGGY)
    pull.reply(pull.threads[0], "Why?", by=pull.author)
    pull.push(CLEAN)
    world.review(pull)
    (answer,) = bots_words(world, pull.threads[0].comments[1:])
    assert ("It is so." in answer, "Fixed." in answer) == (True, True)


def test_a_person_with_the_name_of_the_app_is_not_the_author(world):
    pull = world.reviewed(BUGGY, author=world.github.app("claude"))
    world.reply(pull, pull.threads[0], "The caller checks it.", world.github.person("claude", "read"))
    assert world.models.calls == []


def test_an_objection_is_heard_behind_a_long_log_and_under_a_crowd(world):
    pull = world.reviewed(BUGGY)
    pull.reply(pull.threads[0], "log line\n" * 900 + "The caller checks it.", by=pull.author)
    for _ in range(12):
        pull.reply(pull.threads[0], "Me too", by=world.github.person("visitor", "read"))
    world.review(pull)
    (call,) = world.models.calls
    assert ("The caller checks it." in call.prompt, "Me too" in call.prompt) == (True, False)


@pytest.mark.parametrize(
    ("disposition", "verdict", "said"),
    [
        ("false_positive", "approved", "Withdrawn."),
        ("confirmed", "changes_requested", "It is so."),
        ("intentional", "changes_requested", "It is so."),
    ],
)
def test_an_objection_put_as_a_question_can_lift_the_finding(world, disposition, verdict, said):
    pull = world.reviewed(BUGGY)
    world.reviewer.rule = lambda claim, _: ruling(claim, disposition)
    assert world.reply(pull, pull.threads[0], "Isn't it checked above?", pull.author).verdict == verdict
    (answer,) = bots_words(world, pull.threads[0].comments[1:])
    assert said in answer


@pytest.mark.parametrize(
    ("disposition", "way"), [("confirmed", "points to the code"), ("intentional", "/verdict dismiss")]
)
def test_a_reply_that_lifts_nothing_is_told_what_would(world, disposition, way):
    pull = world.reviewed(BUGGY)
    world.reviewer.rule = lambda claim, _: ruling(claim, disposition)
    world.reply(pull, pull.threads[0], "It is fine.", pull.author)
    answer = pull.threads[0].comments[-1].body
    assert ("A fix would lift it" in answer, way in answer) == (True, True)


def test_questions_and_objections_share_the_three_rounds(world):
    pull = world.reviewed(BUGGY)
    for words in ("Why?", "It is fine.", "How so?", "And then?"):
        world.reply(pull, pull.threads[0], words, pull.author)
    assert (len(bots_words(world, pull.threads[0].comments[1:])), len(world.models.calls)) == (3, 3)
    assert "pr-verdict: It is so." in world.models.calls[-1].prompt


def test_a_question_under_a_closed_finding_is_answered_and_reopens_nothing(world):
    pull = world.reviewed(BUGGY)
    pull.push(CLEAN)
    world.review(pull)
    world.reply(pull, pull.threads[0], "What was wrong?", pull.author)
    assert ("It is so." in pull.threads[0].comments[-1].body, pull.decision) == (True, "approved")


def test_a_question_that_no_model_answers_keeps_the_verdict_and_uses_a_round(world):
    pull = world.reviewed(BUGGY)
    world.reviewer.answer = FAULTS["daily_quota"]
    codes = [world.reply(pull, pull.threads[0], "Why?").code for _ in range(4)]
    assert (codes, pull.status.state) == ([1, 1, 1, 0], "failure")
    assert "could not answer" in pull.threads[0].comments[2].body


@pytest.mark.parametrize("files", [CLEAN, BUGGY])
def test_ask_answers_and_changes_no_verdict(world, files):
    pull = world.reviewed(files)
    before = standing(pull)
    world.reviewer.answer = says("Step 1 changed.", "app.py:6")
    event = events.issue_comment(pull.comment("/verdict ask What does this change?"))
    assert (world.act(event).code, standing(pull)) == (0, before)
    assert "Step 1 changed." in pull.comments[-1].body
    assert f"/blob/{pull.head}/app.py#L6" in pull.comments[-1].body
    assert ("F1 (open" in world.models.calls[0].prompt) == (files is BUGGY)

    world.act(event)  # the same job, run again
    assert (len(world.models.calls), len(pull.comments)) == (1, 2)
    world.say(pull, "/verdict ask And why?")
    assert "pr-verdict: Step 1 changed." in world.models.calls[-1].prompt


def test_ask_looks_up_code_twice_at_most_and_never_a_secret(world):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    files = {"billing/guard.py": GUARD, ".env": "MODE=kept-at-home\n", "vendor/x.py": "left_out = 1\n"}
    world.repo.commit(files | {"conf.py": f"token = '{secret}'\n"})
    pull = world.reviewed(CLEAN)
    world.reviewer.answer = says("Enough.", look_up=["check_amounts", ".env", "vendor/x.py", "conf.py"])
    world.say(pull, f"/verdict ask Is {secret} safe", exclude="vendor/")

    first, second, last = world.models.calls
    assert ["far from the change" in call.prompt for call in (first, second)] == [False, True]
    assert ("look_up" in second.fields, "look_up" in last.fields) == (True, False)
    assert not any(word in last.prompt for word in (secret, "kept-at-home", "left_out"))
    assert ("[masked" in last.prompt, "Enough." in pull.comments[-1].body) == (True, True)


def test_an_answer_stays_text(world):
    pull = world.reviewed(CLEAN)
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    world.reviewer.answer = says(
        f"@all <img src=x> ![a](http://evil.test) {secret}\n\n<!-- pr-verdict:2 AAAA -->"
    )
    world.say(pull, "/verdict ask Anything?")
    body = pull.comments[-1].body
    assert ("`@all`" in body, "<img" in body, secret in body, body.count("<!--")) == (True, False, False, 2)


@pytest.mark.parametrize("is_app", [False, True])
def test_the_author_may_ask_three_times_whatever_they_delete_or_bury(world, is_app):
    author = world.github.app("claude") if is_app else world.github.person("visitor", "read")
    pull = world.reviewed(CLEAN, author=author)
    for number in range(5):
        question = pull.comment(f"/verdict ask Question {number}?", by=author)
        world.act(events.issue_comment(question))
        pull.comments.remove(question)
        for _ in range(60):
            pull.comment("Noise", by=author)
    answers = bots_words(world, pull.comments)
    assert ["last question" in answer for answer in answers] == [False, False, True]
    assert len(world.models.calls) == 3


def test_the_authors_questions_count_before_they_are_answered(world):
    author = world.github.person("visitor", "read")
    pull = world.reviewed(CLEAN, author=author)
    asked = [events.issue_comment(pull.comment(f"/verdict ask Is it {n}?", by=author)) for n in range(6)]
    for event in reversed(asked):
        world.act(event)
    assert len(world.models.calls) == 3


def test_the_author_cannot_hide_questions_by_editing_them_nor_lose_any_by_asking_early(world):
    author = world.github.person("visitor", "read")
    pull = world.github.open_pull(CLEAN, author=author)
    for _ in range(3):
        world.say(pull, "/verdict ask Too early?", author)
    world.review(pull)
    world.models.calls.clear()
    hidden = [pull.comment(f"/verdict ask Is it {n}?", by=author) for n in range(5)]
    asked = list(map(events.issue_comment, hidden))
    for comment in hidden:
        pull.edit(comment, "Nothing", by=author)
    for event in asked:
        world.act(event)
    assert world.models.calls == []
    world.say(pull, "/verdict ask And now?", author)
    assert len(world.models.calls) == 1


def test_ask_knows_why_a_finding_was_dismissed_and_nothing_of_an_excluded_file(world):
    pull = world.reviewed(BUGGY | {"other.py": "bug(hidden)\n"})
    world.say(pull, "/verdict dismiss F1 Dead code")
    world.reply(pull, pull.threads[1], "/verdict ask Why?", exclude="other.py")
    world.say(pull, "/verdict ask Why was F1 dismissed?", exclude="other.py")
    (call,) = world.models.calls
    assert ("by maintainer, because: Dead code" in call.prompt, "hidden" in call.prompt) == (True, False)


@pytest.mark.parametrize("who", ["a passer-by", "another App", "the author, before any review"])
def test_nobody_else_can_spend_the_key(world, who):
    visitor = world.github.person("visitor", "read")
    if who.startswith("the author"):
        pull = world.github.open_pull(CLEAN, author=visitor)
    else:
        pull = world.reviewed(CLEAN)
    by = world.github.app("helper") if who == "another App" else visitor
    world.github.requests.clear()
    assert world.say(pull, "/verdict ask Why?", by).verdict == "skipped"
    assert (world.github.writes, world.models.calls) == ([], [])


def test_ask_in_a_thread_between_people_is_answered_there_and_makes_it_no_findings(world):
    pull = world.reviewed(CLEAN)
    pull.review(comments=[{"path": "app.py", "line": 6, "body": "Hm."}], by=world.github.maintainer)
    (thread,) = pull.threads
    world.reply(pull, thread, "/verdict ask Who calls this?")
    assert ("It is so." in thread.comments[-1].body, "asked at app.py:6" in world.models.calls[0].prompt) == (
        True,
        True,
    )
    assert "maintainer: Hm." in world.models.calls[0].prompt
    assert world.reply(pull, thread, "Is that right?").verdict == "skipped"
    assert (world.review(pull).verdict, len(thread.comments)) == ("approved", 4)


def test_ask_in_a_findings_thread_hides_no_objection_there(world):
    pull = world.reviewed(BUGGY)
    pull.reply(pull.threads[0], "The caller checks it.", by=pull.author)
    world.reply(pull, pull.threads[0], "/verdict ask Why?")
    world.review(pull)
    assert list(map(is_answering, world.models.calls)) == [True, False]
    assert "still stands" in pull.threads[0].comments[-1].body


@pytest.mark.parametrize(("typed", "code", "said"), [("", 0, "Put the question"), ("Why?", 1, "could not")])
def test_ask_says_so_when_it_cannot_answer_and_leaves_the_status(world, typed, code, said):
    pull = world.reviewed(CLEAN)
    world.reviewer.answer = FAULTS["daily_quota"]
    assert world.say(pull, f"/verdict ask {typed}").code == code
    assert (said in pull.comments[-1].body, pull.status.state, pull.decision) == (True, "success", "approved")


@pytest.mark.parametrize("command", ["dismiss F1", "override"])
def test_every_later_review_says_what_was_set_aside_and_by_whom(world, command):
    pull = world.reviewed(BUGGY)
    world.say(pull, f"/verdict {command} Dead code")
    pull.move_base({"elsewhere.py": "x = 1\n"})
    pull.rebase()
    done = world.review(pull)
    body = pull.summaries[-1].body
    assert ("by `maintainer`: F1" in body, "Dead code" in body) == (True, True)
    assert ("no findings" in (body + done.out).lower(), "1 set aside" in pull.status.description) == (
        False,
        True,
    )
