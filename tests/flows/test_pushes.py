"""A pull request over time: pushes, rebases, races and lost markers."""

import pytest

from standins.github import events, faults
from standins.models import FAULTS
from standins.reviewer import candidate, claims_of, diff_of, find_marked, ruling
from standins.world import APP, BUGGY, CLEAN

OTHER = {"other.py": "x = 1\n"}


def paths_read(world):
    return [path for call in world.finder_calls for path in diff_of(call.prompt)]


@pytest.mark.parametrize("may_approve", [True, False])
@pytest.mark.parametrize("files", [BUGGY, CLEAN], ids=["blocked", "clean"])
def test_the_same_commit_again_costs_no_call_and_posts_nothing(world, files, may_approve):
    world.github.actions_may_approve = may_approve
    pull = world.github.open_pull(files)
    first = world.review(pull)
    world.models.calls.clear()
    again = world.review(pull)
    assert (again.job.outputs, world.models.calls, len(pull.reviews)) == (first.job.outputs, [], 1)


@pytest.mark.parametrize("move", ["rebase", "merge_base_in"])
@pytest.mark.parametrize(("files", "decision"), [(BUGGY, "blocked"), (CLEAN, "approved")])
def test_a_rebase_or_base_merge_keeps_the_verdict_with_no_call(world, move, files, decision):
    pull = world.reviewed(files)
    pull.move_base({"README.md": "# More\n", "app.py": APP + "LAST = 1\n"})
    getattr(pull, move)()
    world.review(pull)
    assert (world.models.calls, pull.decision, pull.standing[0].commit) == ([], decision, pull.head)
    assert (len(pull.threads), pull.status.state) == ((1, "failure") if files is BUGGY else (0, "success"))


def test_moving_an_approved_line_elsewhere_is_a_new_change(world):
    pull = world.reviewed(
        {"app.py": APP.replace("    return items[1]\n", "    lock()\n    return items[1]\n")}
    )
    pull.push({"app.py": APP.replace("    return items[8]\n", "    lock()\n    return items[8]\n")})
    world.review(pull)
    assert paths_read(world) == ["app.py"]


def test_a_push_is_read_only_where_it_differs_even_after_a_force_push(world):
    pull = world.reviewed(CLEAN | OTHER)
    pull.force_push(world.repo.commit(CLEAN | {"other.py": "x = 2\n"}, parent=pull.base_tip))
    assert (world.review(pull).verdict, paths_read(world)) == ("approved", ["other.py"])
    assert "1 file read, 1 unchanged" in pull.summaries[-1].body
    assert "on this pull request so far" in pull.summaries[-1].body


def test_when_the_reviewed_commit_is_gone_everything_is_read(world):
    pull = world.reviewed(CLEAN | OTHER)
    gone = pull.head.encode()
    pull.force_push(world.repo.commit(CLEAN | {"other.py": "x = 2\n"}, parent=pull.base_tip))
    world.github.inject(
        faults.answer(404), lambda request: request.kind == "git" and gone in request.body, times=None
    )
    assert (world.review(pull).verdict, paths_read(world)) == ("approved", ["app.py", "other.py"])


@pytest.mark.parametrize("cause", ["settings", "guidelines", "base", "incomplete", "marker"])
def test_new_terms_mean_a_full_review_that_rechecks_what_is_open(world, cause):
    pull = world.reviewed(BUGGY | OTHER)
    if cause == "settings":
        world.inputs["instructions"] = "Mind the locks."
    elif cause == "guidelines":
        pull.move_base({"CLAUDE.md": "Never log a password."})
    elif cause == "base":
        world.repo.branch("release")
        pull.retarget("release")
    elif cause == "incomplete":
        pull.push({"third.py": "y = 1\n"})
        assert world.review(pull, token_budget=10).verdict == "incomplete"
    else:
        pull.edit(pull.summaries[0], pull.summaries[0].body[:-30])
    assert world.review(pull).verdict == "changes_requested"
    assert {"app.py", "other.py"} <= set(paths_read(world))
    assert len(pull.threads) == 1


@pytest.mark.parametrize("may_approve", [True, False])
def test_a_fix_lifts_the_block_and_is_noted_in_the_thread(world, may_approve):
    world.github.actions_may_approve = may_approve
    pull = world.reviewed(BUGGY)
    pull.push(CLEAN)
    world.review(pull)
    assert (pull.decision, pull.status.state) == ("approved" if may_approve else "none", "success")
    assert "Fixed." in pull.threads[0].comments[1].body
    assert "1 fixed" in pull.summaries[-1].body
    assert not pull.threads[0].resolved  # the token lacks contents: write

    world.review(pull, github_token=world.github.new_token(contents="write"))
    assert (pull.threads[0].resolved, len(pull.threads[0].comments)) == (True, 2)


def test_a_fix_in_another_file_counts(world):
    pull = world.reviewed(BUGGY)
    pull.push({"guard.py": "assert items\n"})
    world.reviewer.rule = lambda claim, _: ruling(claim, "fixed")
    assert world.review(pull).verdict == "approved"
    assert list(diff_of(world.verifier_calls[0].prompt)) == ["app.py", "guard.py"]


def test_an_open_finding_is_not_posted_again_when_it_moves_and_is_reworded(world):
    pull = world.reviewed(BUGGY)
    pull.push({"app.py": None, "core.py": "import os\n" * 5 + BUGGY["app.py"]})
    world.reviewer.find = [candidate("core.py:11", "bug(items)", title="Other words", description="Crashes.")]
    world.reviewer.rule = lambda c, _: ruling(c) if c.is_earlier else ruling(c, "duplicate", duplicate_of=1)
    done = world.review(pull)
    assert [(issue["id"], issue["location"]) for issue in done.issues] == [("F1", "core.py:11-11")]
    assert (pull.decision, len(pull.threads)) == ("blocked", 1)
    assert "1 still open" in pull.summaries[-1].body


def test_the_verifier_joins_a_repeat_that_quotes_other_lines(world):
    pull = world.reviewed(BUGGY)
    pull.push({"app.py": BUGGY["app.py"] + "step_1([])\n"})
    world.reviewer.find = [candidate("app.py:49", "step_1([])")]
    world.reviewer.rule = lambda c, _: ruling(c) if c.is_earlier else ruling(c, "duplicate", duplicate_of=1)
    assert ([issue["id"] for issue in world.review(pull).issues], len(pull.threads)) == (["F1"], 1)


@pytest.mark.parametrize("disposition", ["fixed", "false_positive", "intentional", "confirmed"])
def test_running_again_never_washes_out_a_block(world, disposition):
    pull = world.reviewed(BUGGY)
    world.reviewer.find = []
    world.reviewer.rule = lambda claim, _: ruling(claim, disposition, severity=5)
    assert world.say(pull, "/verdict full").verdict == "changes_requested"


def test_ids_are_never_reused(world):
    pull = world.reviewed(BUGGY)
    pull.push(CLEAN | {"other.py": "bug(2)\n"})
    assert [issue["id"] for issue in world.review(pull).issues] == ["F2"]
    assert "1 new, 1 fixed" in pull.summaries[-1].body


def test_a_deleted_comment_keeps_blocking_and_is_spelled_out_in_the_review(world):
    pull = world.reviewed(BUGGY)
    pull.delete(pull.threads[0].comments[0])
    pull.push(OTHER)
    assert (world.review(pull).verdict, pull.threads) == ("changes_requested", [])
    assert "fails when the list is empty" in pull.summaries[-1].body


@pytest.mark.parametrize("trouble", ["draft", "outage", "stale event"])
def test_a_stale_approval_is_withdrawn_before_anything_else(world, trouble):
    pull = world.reviewed(CLEAN)
    event = events.pull_request(pull)
    pull.push(BUGGY)
    pull.draft = trouble == "draft"
    world.reviewer.find = FAULTS["daily_quota"]
    world.act(event) if trouble == "stale event" else world.review(pull)
    assert pull.decision == "none"


def test_a_new_base_takes_back_the_approval_and_the_status_at_once(world):
    pull = world.reviewed(CLEAN)
    world.repo.branch("release")
    pull.retarget("release")
    pull.draft = True
    world.review(pull)
    assert (pull.decision, pull.status.state) == ("none", "pending")


@pytest.mark.parametrize("status", [403, 422])
@pytest.mark.parametrize(("before", "after"), [(CLEAN, BUGGY), (BUGGY, CLEAN)], ids=["withdrawal", "lifting"])
def test_a_refused_dismissal_fails_loudly(world, status, before, after):
    pull = world.reviewed(before)
    world.github.refuse_dismissals = status
    pull.push(after)
    done = world.review(pull, approve=False)
    assert (done.code, done.verdict, pull.status.state) == (1, "error", "error")
    assert "Dismiss it by hand" in done.errors[0]


def test_an_incomplete_run_leaves_an_earlier_block(world):
    pull = world.reviewed(BUGGY)
    pull.push(CLEAN)
    world.reviewer.verify = FAULTS["blocked"]
    assert (world.review(pull).verdict, pull.decision) == ("incomplete", "blocked")


def test_other_workflows_reviews_are_left_alone(world):
    pull = world.reviewed(BUGGY)
    forged = pull.summaries[0].body
    pull.review("COMMENT", forged, by=pull.author)
    lint = pull.review("REQUEST_CHANGES", f"Lint failed on:\n{forged}", by=world.github.bot)
    pull.push(CLEAN)
    world.review(pull, approve=False)
    assert [review.state for review in (pull.summaries[0], lint)] == ["DISMISSED", "CHANGES_REQUESTED"]


def test_a_marker_that_a_person_edited_keeps_the_block_until_an_override(world):
    clean = world.reviewed(CLEAN).summaries[0].body
    pull = world.reviewed(BUGGY)
    pull.edit(pull.summaries[0], clean)
    pull.push(CLEAN)
    for _ in range(2):
        assert world.review(pull).verdict == "changes_requested"
    assert (world.say(pull, "/verdict override Checked by hand").verdict, pull.decision) == (
        "commented",
        "none",
    )


def test_a_slow_run_never_undoes_a_newer_verdict(world):
    pull = world.github.open_pull(BUGGY)

    def overtaken(_):
        world.reviewer.find = find_marked
        world.spawn(events.pull_request(pull))
        return response

    for response in ([], FAULTS["daily_quota"]):  # noqa: B007 - read by `overtaken`
        pull.push({"other.py": f"bug({len(pull.heads)})\n"})
        world.reviewer.find = overtaken
        world.review(pull, model="gemini-helium")
        assert (pull.decision, pull.status.state) == ("blocked", "failure")
    assert len(pull.summaries) == 2


def test_two_runs_that_post_at_once_are_set_right_by_the_next(world):
    pull = world.github.open_pull(BUGGY | {"other.py": "risk()\n"})

    def rival():
        world.reviewer.find = [
            candidate("other.py:1", "risk()"),
            candidate("app.py:6", "bug(items)", description="X"),
        ]
        world.spawn(events.pull_request(pull))

    world.github.inject(faults.before(rival), "POST .*/reviews$")
    world.review(pull)
    assert len(pull.threads) == 3

    def rule(claim, call):
        first, second = (each for each in claims_of(call.prompt) if "app.py" in each.text)
        return ruling(claim, "duplicate", duplicate_of=first.number) if claim == second else ruling(claim)

    world.reviewer.find, world.reviewer.rule = [], rule
    done = world.review(pull)
    assert sorted(issue["id"] for issue in done.issues) == ["F1", "F2"]
    assert sorted(thread.path for thread in pull.threads) == ["app.py", "other.py"]
    world.models.calls.clear()
    assert (world.review(pull).verdict, world.models.calls) == ("changes_requested", [])


def test_state_is_read_past_the_first_page_of_reviews(world):
    pull = world.github.open_pull(BUGGY)
    for _ in range(120):
        pull.review(comments=[{"path": "app.py", "line": 6, "body": "Hm."}])
    world.review(pull)
    pull.push(CLEAN)
    assert world.review(pull).verdict == "approved"
    assert "Fixed." in pull.threads[-1].comments[-1].body


def test_when_a_file_leaves_the_change_the_rest_is_read_again(world):
    pull = world.reviewed({"helper.py": "def helper(): ...\n", "use.py": "from helper import helper\n"})
    pull.push({"helper.py": None})
    world.review(pull)
    assert paths_read(world) == ["use.py"]


def test_an_empty_commit_is_not_new_code(world):
    pull = world.reviewed(BUGGY)
    pull.push({})
    world.reviewer.find = []
    world.reviewer.rule = lambda claim, _: ruling(claim, "fixed")
    assert world.say(pull, "/verdict full").verdict == "changes_requested"


def test_undoing_a_fix_reopens_the_finding_in_its_thread(world):
    pull = world.reviewed(BUGGY)
    world.reviewer.find = []
    for files, decision in [(CLEAN, "approved"), (BUGGY, "blocked"), (CLEAN, "approved")]:
        pull.push(files)
        world.review(pull)
        assert pull.decision == decision
    (thread,) = pull.threads
    assert [comment.body.split()[3] for comment in thread.comments[1:]] == ["Fixed.", "This", "Fixed."]


def test_another_defect_on_an_open_findings_line_must_be_gone_too(world):
    pull = world.reviewed(BUGGY)
    pull.push({"app.py": BUGGY["app.py"] + "x = 1\n"})
    world.reviewer.find = [candidate("app.py:6", "bug(items)", description="It also injects SQL.")]
    world.review(pull)
    pull.push({"guard.py": "assert items\n"})
    world.reviewer.find = []
    world.reviewer.rule = lambda claim, _: ruling(
        claim, "confirmed" if "injects SQL" in claim.text else "fixed", explanation="The injection remains."
    )
    assert world.review(pull).verdict == "changes_requested"
    assert "The injection remains." in pull.summaries[-1].body


def test_words_added_above_the_signature_do_not_wash_out_a_block(world):
    pull = world.reviewed(BUGGY)
    pull.edit(pull.summaries[0], f"A note.\n{pull.summaries[0].body}")
    world.reviewer.find = []
    assert world.review(pull).verdict == "changes_requested"


@pytest.mark.parametrize("command", ["review", "dismiss F1 Fine"])
def test_a_pass_that_lands_on_top_of_a_newer_block_puts_the_block_back(world, command):
    pull = world.github.open_pull(CLEAN) if command == "review" else world.reviewed(BUGGY)

    def newer_run():
        world.reviewer.find = [candidate("app.py:2", "return items[0]")]
        world.spawn(events.issue_comment(pull.comment("/verdict full")))

    world.github.inject(faults.before(newer_run), "POST .*/reviews$")
    assert world.say(pull, f"/verdict {command}").verdict == "changes_requested"
    assert (pull.decision, pull.status.state) == ("blocked", "failure")
    assert not any(review.state == "APPROVED" for review in pull.reviews)


def test_a_second_pull_request_with_the_same_head_cannot_turn_the_status_green(world):
    pull = world.github.open_pull(BUGGY)
    world.repo.branch("stack", pull.head)
    pull.push(OTHER)
    world.review(pull)
    twin = world.github.open_pull(head=pull.head, base="stack")
    assert "has the same head" in world.review(twin).out
    assert pull.status.state == "failure"


def test_the_queue_takes_no_status_from_another_pull_request(world):
    reviewed = world.reviewed(CLEAN)
    queued = events.merge_group(world.github.open_pull(head=reviewed.head))
    assert world.act(queued).verdict == "error"


def test_a_fix_undone_after_other_work_reopens_the_finding(world):
    pull = world.reviewed(BUGGY)
    world.reviewer.find = []
    for files in (CLEAN, OTHER):
        pull.push(files)
        assert world.review(pull).verdict == "approved"
    assert len(world.verifier_calls) == 1
    pull.push(BUGGY)
    assert ([issue["id"] for issue in world.review(pull).issues], len(pull.threads)) == (["F1"], 1)


@pytest.mark.parametrize(
    ("score", "verdict"), [(15, "approved"), (79, "approved"), (80, "changes_requested")]
)
def test_a_rewritten_line_is_judged_as_a_new_finding_would_be(world, score, verdict):
    pull = world.reviewed(BUGGY)
    pull.push(CLEAN)
    world.reviewer.rule = lambda claim, _: ruling(claim, severity=score)
    assert world.review(pull).verdict == verdict


def test_a_doubt_about_untouched_code_is_shown_and_lifts_nothing(world):
    pull = world.reviewed(BUGGY)
    pull.push(OTHER)
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive")
    assert world.review(pull).verdict == "changes_requested"
    assert "A recheck doubts this" in pull.summaries[-1].body


def test_a_finding_goes_when_its_rule_does(world):
    world.repo.commit({"CLAUDE.md": "Never add one to an item."})
    world.reviewer.find = [
        candidate("app.py:6", "+ 1", reason="CLAUDE.md", evidence="Never add one to an item")
    ]
    pull = world.reviewed(CLEAN)
    pull.move_base({"CLAUDE.md": "Be kind."})
    world.reviewer.find = []
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive")
    assert (pull.decision, world.review(pull).verdict) == ("blocked", "approved")


def test_the_finder_may_report_a_fixed_defect_that_returns_in_other_code(world):
    pull = world.reviewed(BUGGY)
    pull.push(CLEAN)
    world.review(pull)
    pull.push({"app.py": APP.replace("items[1]\n", "bug(list(items))\n")})
    assert [issue["id"] for issue in world.review(pull).issues] == ["F2"]
    assert "Do not repeat them" not in world.finder_calls[-1].prompt
