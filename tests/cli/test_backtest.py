"""`pr-verdict backtest`."""

import json
import os
import pty
import signal
import subprocess
import sys
import threading

import pytest
from markdown_it import MarkdownIt

import pr_verdict
from pr_verdict.flows.backtest import run
from standins.models import FAULTS
from standins.repos import Executable, git
from standins.reviewer import candidate, diff_of, find_marked, ruling
from standins.world import APP, BUGGY, CLEAN

COMMAND = (sys.executable, "-m", "pr_verdict", "backtest")


def backtest(world, *arguments, repo=None, **variables):
    return world.cli("backtest", "--repo", repo or world.repo.path, *arguments, **variables)


def measured(world, *arguments, **options):
    return json.loads(backtest(world, "--yes", "--format", "json", *arguments, **options).out)


def statuses(result):
    return {change["title"]: change["status"] for change in result["changes"]}


def merge(world, commits):
    """Merges a branch of several commits as GitHub does."""
    head = base = world.repo.resolve("HEAD")
    for message, files in commits.items():
        head = world.repo.commit(files, message, parent=head)
    message = "Merge pull request #7 from acme/topic\n\nAdd the topic"
    merged = world.repo.git("commit-tree", "-p", base, "-p", head, "-m", message, f"{head}^{{tree}}")
    return world.repo.branch("main", merged)


def test_merges_and_direct_commits_are_reviewed_whole_and_nothing_is_posted(world):
    merge(world, {"One": {"one.py": "bug(1)\n"}, "Two": {"two.py": "two = 2\n"}})
    world.repo.commit(CLEAN, "Add one (#8)")
    world.repo.commit({"uv.lock": "version = 1\n"}, "Lock")

    result = measured(world)

    assert list(statuses(result).items()) == [
        ("Lock", "nothing to review"),
        ("Add one (#8)", "passed"),
        ("Add the topic (#7)", "blocked"),
    ]
    assert sorted(list(diff_of(call.prompt)) for call in world.finder_calls) == [
        ["app.py"],
        ["one.py", "two.py"],
    ]
    assert (result["as_configured"], world.github.requests) == ({"blocked": 1, "passed": 2, "unknown": 0}, [])


def test_a_change_gets_the_prompt_of_review_with_nothing_from_later(world):
    commit = world.repo.commit(CLEAN, "Add one")
    world.cli("review", "--repo", world.repo.path, "--base", f"{commit}~", "--head", commit)
    then = world.models.calls.pop().prompt
    world.repo.commit({"CLAUDE.md": "Never add.\n", "user.py": "step_1([])\n", "app.py": APP}, "Undo it")
    measured(world)
    assert then in [call.prompt for call in world.models.calls]


def test_a_clone_is_measured_by_its_default_branch_from_any_folder(world, monkeypatch):
    world.repo.commit({"lib/one.py": "one = 1\n"}, "Merged")
    checkout = world.repo.clone(world.directory / "work")
    git(checkout, "switch", "-c", "feature")
    git(checkout, "commit", "--allow-empty", "-m", "Not merged")
    monkeypatch.chdir(checkout / "lib")
    done = world.cli("backtest", "--yes", "--format", "json")
    assert (statuses(json.loads(done.out)), git(checkout, "status", "--short")) == ({"Merged": "passed"}, "")
    assert list(statuses(measured(world, "--base", "feature", "--last", 1, repo=checkout))) == ["Not merged"]


def test_each_threshold_blocks_what_is_confirmed_at_it_and_grounded(world):
    for score in (65, 75, 92):
        world.repo.commit({f"s{score}.py": f"bug({score})\n"})
    world.repo.commit({"vague.py": "x = 1\n"})
    vague = [candidate("vague.py:1", "nothing like it(99)", title="Vague (99)")]
    world.reviewer.find = lambda call: find_marked(call) or vague
    world.reviewer.rule = lambda claim, _: ruling(claim, severity=int(claim.title[-3:-1]))

    result = measured(world, "--threshold", 72)

    blocked = {row["threshold"]: row["blocked"] for row in result["thresholds"]}
    assert blocked == {60: 3, 65: 3, 70: 2, 72: 2, 75: 2, 80: 1, 85: 1, 90: 1, 95: 0}
    assert [change["findings"][0]["blocks"] for change in result["changes"]] == [False, True, True, False]
    shown = backtest(world, "--threshold", 72)
    assert (shown.code, f"yours  {'█' * 15}{'░' * 15}  50%  (2 of 4)" in shown.out) == (0, True)


def test_a_change_is_held_to_the_settings_file_of_its_time(world):
    world.repo.commit({"pay/early.py": "bug(1)\n"}, "Early")
    world.repo.commit({".github/pr-verdict.yml": "paths:\n  - match: pay/\n    threshold: 50\n"}, "Rules")
    world.repo.commit({"pay/late.py": "bug(2)\n"}, "Late")
    world.repo.commit({"web/late.py": "bug(3)\n"}, "Elsewhere")
    world.reviewer.rule = lambda claim, _: ruling(claim, severity=55)
    result = measured(world)
    assert [title for title, status in statuses(result).items() if status == "blocked"] == ["Late"]


def test_a_finding_is_marked_with_the_first_change_to_its_own_lines(world):
    world.repo.commit(BUGGY | {"stays.py": "bug(2)\n", "goes.py": "bug(3)\n"}, "Break it")
    world.repo.commit({"app.py": "import os\n" + BUGGY["app.py"], "stays.py": "bug(2)\nx = 1\n"}, "Shift")
    world.repo.commit({"app.py": None, "moved.py": "import os\n" + BUGGY["app.py"]}, "Rename")
    fix = merge(world, {"Mend": {"moved.py": "import os\n" + APP}})
    deletion = world.repo.commit({"goes.py": None, "moved.py": CLEAN["app.py"]}, "Delete")

    findings = measured(world)["changes"][-1]["findings"]

    marks = {each["location"]: each["changed_by"] and each["changed_by"]["commit"] for each in findings}
    assert marks == {"app.py:6-6": fix, "goes.py:1-1": deletion, "stays.py:1-1": None}
    assert f"Changed later by {fix[:10]} Add the topic (#7)" in backtest(world).out


def test_a_kept_result_is_marked_by_what_was_merged_since(world):
    world.repo.commit(BUGGY)
    assert measured(world)["changes"][0]["findings"][0]["changed_by"] is None
    world.repo.commit({"app.py": APP}, "Mend")
    world.repo.git("config", "blame.ignoreRevsFile", "missing")
    assert measured(world)["changes"][1]["findings"][0]["changed_by"]["title"] == "Mend"
    assert len(world.finder_calls) == 2


def test_a_finding_on_a_whole_file_is_marked_by_any_change_to_it(world):
    world.repo.commit({"app.py": Executable(APP)})
    world.repo.commit({"other.py": "x = 1\n"})
    world.repo.commit(CLEAN, "Edit")
    world.reviewer.find = [candidate("app.py", "", title="It should not run")]
    (finding,) = measured(world)["changes"][-1]["findings"]
    assert (finding["location"], finding["changed_by"]["title"]) == ("app.py", "Edit")


def test_removed_lines_are_not_said_to_be_unchanged(world):
    world.repo.commit({"app.py": APP.replace("def step_3(items):\n    return items[3]\n\n\n", "")})
    world.reviewer.find = [candidate("app.py:13", "def step_3(items):")]
    assert "the change itself removed its lines" in " ".join(backtest(world, "--yes").out.split())


def test_without_a_terminal_it_estimates_and_spends_nothing(world):
    world.repo.commit(BUGGY)
    done = backtest(world)
    assert (done.code, done.out, world.models.calls) == (2, "", [])
    assert "takes 1 call" in done.err
    assert "at list prices" in done.err
    assert "Pass --yes" in done.err


def test_a_change_that_cannot_be_opened_is_not_free_and_does_not_stop_the_others(world):
    world.repo.commit(CLEAN, "Before the spec")
    world.repo.commit({"spec.md": "Add one.\n"}, "Write the spec")
    assert "leaves out 1 change" in backtest(world, "--spec", "spec.md").err
    result = measured(world, "--spec", "spec.md")
    assert statuses(result) == {"Write the spec": "passed", "Before the spec": "failed"}
    assert "matches no document" in result["changes"][1]["failure"]


def test_a_model_with_no_price_is_not_called_free(world):
    world.repo.commit(CLEAN)
    done = backtest(world, "--yes", "--model", "openai/home-made")
    assert ("the cost is unknown" in done.err, "cost unknown" in done.out) == (True, True)


@pytest.mark.parametrize(("typed", "code", "calls"), [(b"y\n", 0, 1), (b"\n", 2, 0), (b"\x04", 2, 0)])
def test_at_a_terminal_it_asks(world, typed, code, calls):
    world.repo.commit(CLEAN)
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    environ = os.environ | world.environ | {"TERM": "dumb"}
    done = subprocess.run(
        COMMAND, cwd=world.repo.path, env=environ, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE
    )
    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert (done.returncode, len(world.models.calls)) == (code, calls)
    assert shown.index("at list prices") < shown.index("Go on?")


def test_a_second_run_needs_no_model_key_or_question(world):
    world.repo.commit(BUGGY)
    first = backtest(world, "--yes")
    world.models.calls.clear()
    second = backtest(world, "--timeout", 60, GEMINI_API_KEY="")
    assert (second.code, second.out, world.models.calls) == (0, first.out, [])


@pytest.mark.parametrize(
    "other", [("--model", "gemini-3.8-flash"), ("--instructions", "Be kind"), ("--threshold", 70), ()]
)
def test_other_settings_or_another_version_start_afresh(world, monkeypatch, other):
    world.repo.commit(CLEAN)
    measured(world)
    if not other:
        monkeypatch.setattr(pr_verdict, "__version__", "99")
    measured(world, *other)
    assert len(world.finder_calls) == 2


@pytest.mark.parametrize("damage", ['{"kept": [', "{}", "[]"])
def test_a_damaged_result_is_reviewed_again(world, damage):
    world.repo.commit(BUGGY, "Break it")
    measured(world)
    (kept,) = world.repo.path.glob("pr-verdict/backtest/*/*.json")
    kept.write_text(damage)
    assert (statuses(measured(world)), len(world.finder_calls)) == ({"Break it": "blocked"}, 2)


@pytest.mark.parametrize(("stage", "status"), [("find", "failed"), ("verify", "incomplete")])
def test_a_fault_is_never_clean_and_is_tried_again(world, stage, status):
    world.repo.commit({"fine.py": "x = 1\n"}, "Fine")
    world.repo.commit(BUGGY, "Break it")
    working = getattr(world.reviewer, stage)
    setattr(world.reviewer, stage, lambda call: "not JSON" if "bug(" in call.prompt else working(call))

    done = backtest(world, "--yes")

    assert (done.code, f"1 {status}" in done.out, "Not fully reviewed" in done.out) == (2, True, True)
    assert "0% to 50%  (0 of 2, 1 unknown)" in done.out
    setattr(world.reviewer, stage, working)
    world.models.calls.clear()
    assert statuses(measured(world)) == {"Break it": "blocked", "Fine": "passed"}
    assert len(world.finder_calls) == 1


def test_the_token_budget_is_for_each_change_and_one_that_passes_it_is_paid_for_once(world):
    for number in range(8):
        world.repo.commit({f"f{number}.py": f"x{number} = 1\n"})
    world.repo.commit({"large.py": "".join(f"name_{n} = {n}\n" for n in range(9_000))}, "Large")
    result = measured(world, "--token-budget", 8_000)
    assert result["as_configured"] == {"blocked": 0, "passed": 8, "unknown": 1}
    assert result["usage"]["input_tokens"] > 8_000
    assert "An earlier run reviewed 9 of 9" in backtest(world, "--token-budget", 8_000).err


def test_changes_are_reviewed_side_by_side(world):
    for number in range(3):
        world.repo.commit({f"f{number}.py": "x = 1\n"})
    together = threading.Barrier(3, timeout=60)

    def find(_):
        together.wait()
        return []

    world.reviewer.find = find
    assert (measured(world)["as_configured"]["passed"], together.broken) == (3, False)


def test_a_refusal_in_one_review_spares_the_others(world, monkeypatch):
    monkeypatch.setattr(run, "CHANGES_AT_ONCE", 1)
    for number in range(3):
        world.repo.commit({f"f{number}.py": "x = 1\n"})
    world.reviewer.find = lambda call: FAULTS["daily_quota"] if call.model == "gemini-helium" else []
    assert measured(world)["as_configured"]["passed"] == 3
    assert [call.model for call in world.models.calls].count("gemini-helium") == 1


def test_ctrl_c_keeps_what_was_finished_and_leaves_no_temporary_files(world):
    world.repo.commit({"slow.py": "x = 1\n"}, "Slow")
    world.repo.commit(BUGGY, "Quick")
    world.reviewer.find = lambda call: (
        FAULTS["hang"] if "slow.py" in diff_of(call.prompt) else find_marked(call)
    )
    (scratch := world.directory / "scratch").mkdir()
    environ = os.environ | world.environ | {"TMPDIR": str(scratch)}
    command = [*COMMAND, "--yes"]
    with subprocess.Popen(
        command,
        cwd=world.repo.path,
        env=environ,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as job:
        for line in job.stderr:
            if line.startswith("1 of 2"):
                break
        job.send_signal(signal.SIGINT)
        said = job.stderr.read()
    assert (job.returncode, "run the same command" in said, list(scratch.iterdir())) == (130, True, [])

    world.reviewer.find = []
    assert statuses(measured(world)) == {"Quick": "blocked", "Slow": "passed"}


@pytest.mark.parametrize("form", ["terminal", "markdown", "json"])
def test_titles_stay_text(world, form):
    title = "\x1b[2J [red]x[/red] <img src=x> [a](b) ##[error]"
    world.repo.commit(BUGGY, title)
    world.reviewer.find = [candidate("app.py:6", "bug(items)", title=title, description=f"# {title}")]
    done = backtest(world, "--yes", "--format", form)
    assert ("\x1b" in done.out + done.err, "##[" in done.out + done.err) == (False, False)
    shown = MarkdownIt().render(done.out) if form == "markdown" else done.out
    assert shown.count("[red]x[/red]") == 3
    assert form != "markdown" or not any(tag in shown for tag in ("<img", "<a ", "<h1"))


def test_the_edge_of_a_shallow_clone_is_not_taken_for_a_change(world):
    for number in range(3):
        world.repo.commit({f"f{number}.py": "x = 1\n"})
    git(world.directory, "clone", "--depth=2", f"file://{world.repo.path}", "shallow")
    done = backtest(world, "--yes", repo=world.directory / "shallow")
    assert "only 1 change. The clone is shallow" in done.err
    assert len(world.finder_calls) == 1


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["--base", "nowhere"], {}, "'nowhere' is not a commit"),
        (["--base", "main~"], {}, "no change to review"),
        (["--repo", os.devnull], {}, "is not a directory"),
        ([], {"GEMINI_API_KEY": ""}, "needs a key"),
    ],
)
def test_bad_input_is_named(world, arguments, variables, cause):
    world.repo.commit(CLEAN)
    done = backtest(world, "--yes", *arguments, **variables)
    assert (done.code, cause in done.err, world.models.calls) == (2, True, [])


def test_nothing_is_spent_on_results_that_cannot_be_kept(world):
    world.repo.commit(CLEAN)
    (world.repo.path / "pr-verdict").write_text("")
    done = backtest(world, "--yes")
    assert (done.code, "Cannot keep results" in done.err, world.models.calls) == (2, True, [])


@pytest.mark.parametrize(
    "arguments",
    [["--last", "0"], ["--last", "x"], ["--format", "sarif"], ["--note-threshold", "60"], ["--dry-run"]],
    ids=" ".join,
)
def test_a_flag_that_it_cannot_obey_is_refused(world, arguments):
    with pytest.raises(SystemExit) as stop:
        backtest(world, *arguments)
    assert stop.value.code == 2
