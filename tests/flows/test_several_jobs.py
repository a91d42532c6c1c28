"""Several jobs on one pull request, each with its own inputs, and runs that overlap."""

import pytest

from standins.github import events, faults
from standins.reviewer import candidate, find_marked, ruling
from standins.world import BUGGY, CLEAN

OTHER = {"other.py": "x = 1\n"}
PAYMENTS, WEB = {"exclude": "web/"}, {"exclude": "payments/"}


@pytest.mark.parametrize("inputs", [{"exclude": "app.py"}, {"threshold": 95}, {"instructions": "Be brief."}])
def test_another_jobs_inputs_lift_no_block(world, inputs):
    pull = world.reviewed(BUGGY | OTHER)
    world.reviewer.find = []
    assert (world.review(pull, **inputs).verdict, pull.decision) == ("changes_requested", "blocked")
    pull.push({"other.py": "x = 2\n"})
    assert (world.review(pull, **inputs).verdict, pull.status.state) == ("changes_requested", "failure")
    assert "exclude" not in inputs or not any("bug(" in call.prompt for call in world.models.calls)


def test_a_job_without_the_spec_leaves_a_spec_finding_alone(world):
    world.repo.commit({"SPEC.md": "Each step returns its item unchanged."})
    cited = {"reason": "spec", "type": "SPEC_DEV", "evidence": "returns its item unchanged"}
    world.reviewer.find = [candidate("app.py:6", "items[1] + 1", **cited)]
    pull = world.github.open_pull(CLEAN)
    world.review(pull, spec="SPEC.md")
    pull.push(OTHER)
    world.reviewer.find, world.reviewer.rule = [], lambda claim, _: ruling(claim, "false_positive")
    assert world.review(pull).verdict == "changes_requested"


def test_a_job_that_cannot_see_the_other_end_of_a_defect_does_not_close_it(observed):
    files = {"web/helper.py": "def helper_0(a, b):\n    return a\n", "use.py": "call_1 = helper_0(1)\n"}
    pull = observed.reviewed(files)
    pull.push(OTHER)
    assert observed.review(pull, exclude="web/").verdict == "changes_requested"


def test_each_of_two_jobs_builds_on_its_own_last_review(world):
    pull = world.github.open_pull({"web/a.py": "x = 1\n", "payments/b.py": "bug(1)\n"})
    jobs = ({"exclude": "web/"}, {"exclude": "payments/"})
    assert [world.review(pull, **job).verdict for job in jobs] == ["changes_requested"] * 2
    world.models.calls.clear()
    assert [world.review(pull, **job).verdict for job in jobs] == ["changes_requested"] * 2
    assert (world.models.calls, len(pull.summaries)) == ([], 2)
    pull.push({"payments/b.py": "good(1)\n"})
    assert [world.review(pull, **job).verdict for job in jobs] == ["approved"] * 2


def test_a_slower_job_still_posts_what_only_it_has_read(world):
    pull = world.github.open_pull({"web/a.py": "x = 1\n", "payments/b.py": "bug(1)\n"})

    def while_the_other_job_approves(call):
        world.reviewer.find = find_marked
        assert world.review(pull, exclude="payments/").verdict == "approved"
        return find_marked(call)

    world.reviewer.find = while_the_other_job_approves
    world.review(pull, exclude="web/")
    assert (pull.decision, pull.status.state) == ("blocked", "failure")


def test_a_job_does_not_pass_what_its_sibling_in_a_matrix_left_unread(world):
    pull = world.github.open_pull({"web/a.py": "x = 1\n", "payments/b.py": "bug(1)\n"})
    for inputs in ({"exclude": "web/", "token_budget": 1}, {"exclude": "payments/"}):
        job = world.job(events.pull_request(pull), **inputs)
        job.env["GITHUB_RUN_ID"] = "7"
        assert (world.run(job).verdict, pull.status.state) == ("incomplete", "error")


def test_a_run_does_not_post_what_another_has_just_said_in_other_words(observed):
    pull = observed.github.open_pull({"new.py": "bug(1)\n"})
    rival = faults.before(lambda: observed.review(pull))
    observed.github.inject(rival, "graphql", nth=2)
    assert ([issue["id"] for issue in observed.review(pull).issues], len(pull.threads)) == (["F1"], 1)


def test_a_green_status_that_lands_after_another_runs_block_is_taken_back(world):
    pull = world.github.open_pull(CLEAN)

    def newer_run():
        world.reviewer.find = [candidate("app.py:2", "return items[0]")]
        world.say(pull, "/verdict full")

    world.github.inject(faults.before(newer_run), "POST .*/statuses/")
    world.review(pull)
    assert (pull.decision, pull.status.state) == ("blocked", "failure")


def in_matrix(world, pull, **inputs):
    job = world.job(events.pull_request(pull), **inputs)
    job.env["GITHUB_RUN_ID"] = "7"
    return world.run(job)


def test_a_job_does_not_pass_what_a_failed_sibling_never_read(world):
    pull = world.github.open_pull({"web/a.py": "x = 1\n", "payments/b.py": "bug(1)\n"})
    world.reviewer.find = [{"nonsense": 1}]
    assert in_matrix(world, pull, **PAYMENTS).verdict == "error"
    world.reviewer.find = find_marked
    in_matrix(world, pull, **WEB)
    assert (pull.status.state, pull.decision) == ("error", "none")


def test_a_job_does_not_pass_what_another_workflow_left_unread(world):
    pull = world.github.open_pull({"web/a.py": "x = 1\n", "payments/b.py": "bug(1)\n"})
    assert world.review(pull, token_budget=1, **PAYMENTS).verdict == "incomplete"
    world.review(pull, **WEB)
    assert (pull.status.state, pull.decision) == ("error", "none")


def test_a_job_does_not_approve_what_its_sibling_withheld(world):
    files = {"web/a.py": "x = 1\n", "payments/b.py": "y = 1\n", "payments/lib.so": b"\0\1\2" * 50}
    pull = world.github.open_pull(files)
    assert in_matrix(world, pull, **PAYMENTS).verdict == "commented"
    in_matrix(world, pull, **WEB)
    assert pull.decision != "approved"


def test_a_job_that_cannot_see_the_fix_does_not_use_up_the_recheck(world):
    pull = world.github.open_pull(BUGGY)
    world.review(pull, **PAYMENTS)
    world.reviewer.find = []
    world.reviewer.rule = lambda claim, call: ruling(
        claim, "fixed" if "+assert" in call.prompt else "confirmed"
    )
    pull.push({"payments/guard.py": "assert items\n", "web/a.py": "x = 1\n"})
    world.review(pull, **WEB)
    assert [world.review(pull, **PAYMENTS).verdict, world.say(pull, "/verdict full", **PAYMENTS).verdict] == [
        "approved"
    ] * 2


def test_a_job_that_cannot_see_the_fix_go_does_not_keep_the_finding_closed(world):
    pull = world.github.open_pull(BUGGY)
    world.review(pull, **PAYMENTS)
    world.reviewer.find = []

    def rule(claim, call):  # "Confirm it only if the defect is back"
        return ruling(claim, "confirmed" if "\n-assert items" in call.prompt else "fixed")

    world.reviewer.rule = rule
    pull.push({"payments/guard.py": "assert items\n"})
    assert world.review(pull, **PAYMENTS).verdict == "approved"
    pull.push({"payments/guard.py": "pass\n"})
    world.review(pull, **WEB)
    assert world.review(pull, **PAYMENTS).verdict == "changes_requested"


def test_a_job_that_may_not_rule_does_not_use_up_a_reply(world):
    pull = world.github.open_pull(BUGGY | {"payments/b.py": "x = 1\n", "web/a.py": "y = 1\n"})
    world.review(pull, **PAYMENTS)
    world.reviewer.find = []
    world.review(pull, **WEB)
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive")
    event = events.pull_request_review_comment(pull.reply(pull.threads[0], "It is checked."))
    for job in (WEB, PAYMENTS):
        world.act(event, **job)
    assert pull.status.state == "success"


def test_excluding_what_could_not_be_read_is_a_cure(world):
    pull = world.github.open_pull(CLEAN | {"data/rows.py": "row\n" * 20_000})
    assert world.review(pull, token_budget=20_000, exclude="docs/").verdict == "incomplete"
    assert world.review(pull, token_budget=20_000, exclude="docs/, data/").verdict == "approved"


def test_a_job_that_failed_no_longer_counts_once_it_has_reviewed(world):
    pull = world.github.open_pull({"web/a.py": "x = 1\n", "payments/b.py": "y = 1\n"})
    world.reviewer.find = "not JSON"
    world.review(pull, **PAYMENTS)
    world.reviewer.find = []
    verdicts = [world.review(pull, **job).verdict for job in (WEB, PAYMENTS, WEB)]
    assert verdicts == ["incomplete", "approved", "approved"]
