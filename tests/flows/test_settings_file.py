"""`.github/pr-verdict.yml`, through the Action and the command line."""

import pytest

from pr_verdict.settings.file import SETTINGS_PATH
from standins.github import events
from standins.reviewer import ruling
from standins.world import BUGGY, CLEAN

BY_FOLDER = """
instructions: Be brief.
paths:
  - match: payments/
    threshold: 70
    approve: false
    instructions: Money is whole cents.
  - match: [payments/docs/, "*.txt"]
    approve: true
"""


def configure(world, text):
    world.repo.commit({SETTINGS_PATH: text})


def scoring(world, severity):
    world.reviewer.rule = lambda claim, _: ruling(claim, severity=severity)


def test_a_folder_has_its_own_threshold_and_instructions_in_the_action_and_at_a_terminal(world):
    configure(world, BY_FOLDER)
    scoring(world, 75)
    files = BUGGY | {"payments/pay.py": "bug(1)\n"}
    in_action = world.review(world.github.open_pull(files), threshold=85)
    for done in (in_action, world.review_locally(files, "--format", "json")):
        assert [issue["location"] for issue in done.issues] == ["payments/pay.py:1-1"]
    for call in world.models.calls:
        assert "Be brief." in call.system
        assert "match payments/, the repository's maintainers add:\nMoney is whole cents." in call.system


@pytest.mark.parametrize(
    ("path", "inputs", "verdict"),
    [
        ("a.py", {}, "approved"),
        ("payments/a.py", {}, "commented"),
        ("payments/a.py", {"approve": True}, "commented"),
        ("payments/docs/a.py", {}, "approved"),
        ("payments/docs/a.py", {"approve": False}, "commented"),
    ],
)
def test_the_last_match_wins_and_never_undoes_approve_false(world, path, inputs, verdict):
    configure(world, BY_FOLDER)
    assert world.review(world.github.open_pull({path: "x = 1\n"}), **inputs).verdict == verdict
    assert ("whole cents" in world.models.calls[0].system) == path.startswith("payments/")


def test_moving_a_file_out_of_a_guarded_folder_takes_a_person(world):
    world.repo.commit({SETTINGS_PATH: BY_FOLDER, "payments/a.py": "x = 1\n"})
    pull = world.github.open_pull({"payments/a.py": None, "a.py": "x = 1\n"})
    assert world.review(pull).verdict == "commented"


@pytest.mark.parametrize(
    ("text", "inputs", "verdict"),
    [
        ("threshold: 95", {}, "approved"),
        ("threshold: 95", {"threshold": 80}, "changes_requested"),
        ("block: no", {}, "commented"),
        ("block: no", {"block": True}, "changes_requested"),
        ("exclude: app.py", {"exclude": "other/"}, "approved"),
        ("exclude: ['!app.py']", {"exclude": "app.py"}, "approved"),
        ("threshold: 95\napprove_max_lines: 3", {}, "approved"),
        ("threshold: 95\napprove_max_lines: 2", {}, "commented"),
    ],
)
def test_an_input_beats_the_file_and_excludes_add_up(world, text, inputs, verdict):
    configure(world, text)
    assert world.review(world.github.open_pull(BUGGY | {"b.py": "x = 1\n"}), **inputs).verdict == verdict


def test_the_file_can_ask_for_issues_as_specs(world):
    configure(world, "spec: issues")
    pull = world.github.open_pull(CLEAN, body="Fixes #99")
    assert world.review(pull).verdict == "commented"
    assert "could not be read" in pull.summaries[0].body


@pytest.mark.parametrize("inputs", [{}, {"exclude": ".github/"}])
def test_a_change_is_not_judged_by_its_own_settings_and_is_never_approved(world, inputs):
    pull = world.github.open_pull(BUGGY | {SETTINGS_PATH: "threshold: 100\n"})
    assert world.review(pull, **inputs).verdict == "changes_requested"
    pull.push(CLEAN)
    assert world.review(pull, **inputs).verdict == "commented"


def test_a_change_that_breaks_the_file_is_blocked_whatever_the_model_says(world):
    pull = world.github.open_pull({SETTINGS_PATH: "depth: quick\ntreshold: 70\n"})
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive")
    (issue,) = world.review(pull).issues
    assert (issue["location"], "Did you mean `threshold`?" in issue["description"]) == (
        f"{SETTINGS_PATH}:2-2",
        True,
    )
    for files, verdict in [
        (CLEAN, "changes_requested"),
        ({SETTINGS_PATH: "threshold: 700\n"}, "changes_requested"),
        ({SETTINGS_PATH: "threshold: 70\n"}, "commented"),
        ({SETTINGS_PATH: "threshold: [\n"}, "changes_requested"),
    ]:
        pull.push(files)
        assert world.review(pull).verdict == verdict
    assert (len(pull.threads), world.verifier_calls) == (1, [])


def test_a_broken_file_on_the_base_is_an_error_that_only_an_admin_can_override(world):
    configure(world, "# Rules\ntreshold: 70\n")
    pull = world.github.open_pull(CLEAN)
    done = world.review(pull)
    assert (done.verdict, pull.status.state, "line 2" in done.errors[0]) == ("error", "error", True)
    assert "line 2" in world.review_locally(CLEAN).err

    world.say(pull, "/verdict override Urgent", world.github.person("writer", "write"))
    assert (pull.status.state, "only an admin" in pull.comments[-1].body) == ("error", True)
    world.say(pull, "/verdict override Urgent", world.github.person("boss", "admin"))
    assert pull.status.state == "success"


@pytest.mark.parametrize(("more", "verdict"), [({}, "commented"), (CLEAN, "error")])
def test_a_change_that_only_repairs_the_file_is_reviewed(world, more, verdict):
    configure(world, "treshold: 70\n")
    assert world.review(world.github.open_pull({SETTINGS_PATH: "threshold: 70\n"} | more)).verdict == verdict


@pytest.mark.parametrize(
    "text", ["exclude: app.py", "threshold: 95", "paths: [{match: app.py, threshold: 95}]"]
)
def test_the_file_can_stop_a_finding_from_blocking(world, text):
    pull = world.reviewed(BUGGY | {"b.py": "x = 1\n"})
    pull.move_base({SETTINGS_PATH: text})
    world.reviewer.find = []
    assert (world.review(pull).verdict, pull.status.state) == ("approved", "success")


def test_the_files_threshold_does_not_lift_the_block_of_a_job_with_its_own(world):
    configure(world, "threshold: 85")
    scoring(world, 75)
    pull = world.reviewed(BUGGY)
    world.reviewer.find = []
    assert world.review(pull, threshold=70).verdict == "changes_requested"
    assert world.say(pull, "/verdict full").verdict == "changes_requested"


def test_a_file_with_the_other_ending_is_pointed_out(world):
    world.repo.commit({".github/pr-verdict.yaml": "threshold: 70\n"})
    pull = world.reviewed(CLEAN)
    assert "Rename it to `.github/pr-verdict.yml`" in pull.summaries[0].body


def set_aside(world, pull, way, by, **inputs):
    if way == "button":
        pull.dismiss(pull.summaries[-1], by=by)
        world.act(events.pull_request_review(pull.summaries[-1]), **inputs)
    else:
        world.say(pull, f"/verdict {way} It is fine", by, **inputs)


@pytest.mark.parametrize("way", ["dismiss F1", "override", "button"])
@pytest.mark.parametrize(
    ("text", "inputs"),
    [
        ("may_override: not-author", {}),
        ("may_override: not-author", {"may_override": "writers"}),
        ("may_override: ['@Lead', outsider]", {"may_override": "lead, author"}),
        ("", {"may_override": "not-author"}),
    ],
)
def test_only_those_who_may_can_set_a_finding_aside(world, way, text, inputs):
    configure(world, text)
    pull = world.reviewed(BUGGY)
    set_aside(world, pull, way, pull.author, **inputs)
    assert (pull.status.state, pull.decision) == ("failure", "blocked")
    assert "`may_override` leaves that to" in (pull.summaries if way == "button" else pull.comments)[-1].body
    assert world.review(pull, **inputs).verdict == "changes_requested"

    set_aside(world, pull, way, world.github.person("lead", "write"), **inputs)
    assert (pull.status.state, pull.decision) == ("success", "none")


def test_a_listed_person_still_needs_write_access(world):
    configure(world, "may_override: [reader]")
    pull = world.reviewed(BUGGY)
    world.say(pull, "/verdict override Fine", world.github.person("reader", "read"))
    assert pull.status.state == "failure"
