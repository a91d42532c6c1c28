"""`pr-verdict plan`, and plans in a pull request."""

import json
from functools import partial

import pytest

from standins.models import FAULTS
from standins.repos import git
from standins.reviewer import candidate, diff_of, ruling
from standins.world import APP, BUGGY
from tests import installed
from tests.installed import write
from tests.plans import ASSUMPTION, FLAWED, SOUND, find_assumptions

RULE = "Every plan names its rollback."
FOLDER = {
    "plan.md": SOUND,
    "phase-10.md": "Ship it.\n",
    "phase-2-passwords.md": f"# Two\n{ASSUMPTION}\n",
    "research/old/password-notes.md": "The cache is slow.\n",
    "research/costs.xlsx": b"PK\3\4\0\0\0\0 spreadsheet",
    "research/.env": "TOKEN=unsent",
    "scratch.md": "Unrelated jottings.\n",
}


@pytest.fixture
def work(world, monkeypatch):
    world.repo.commit({"CLAUDE.md": RULE, ".gitattributes": "built/* linguist-generated\n"})
    world.reviewer.find = find_assumptions
    monkeypatch.chdir(path := world.repo.clone(world.directory / "work"))
    return path


def locations(done):
    return [item["location"] for item in done.issues]


def test_the_installed_command_holds_a_plan_against_the_code_as_it_is_now(world, work):
    write(work, {"plan.md": FLAWED, "app.py": APP.replace("items[3]", "uncommitted(items)")})
    status = git(work, "status", "--porcelain")

    done = installed.run(world, "plan", "plan.md", cwd=work)

    assert done.code == 1
    assert "plan.md:5 " in done.out
    assert "phases pass · scope pass · dependencies FAIL" in done.out
    assert "not ready for development" in done.out
    assert len(world.models.calls) == 2
    for call in world.models.calls:
        assert list(diff_of(call.prompt)) == ["plan.md"]
        assert RULE in call.prompt
        assert "uncommitted(items)" in call.prompt
    assert ((work / "plan.md").read_text(), git(work, "status", "--porcelain")) == (FLAWED, status)


def test_an_ascii_locale_still_gets_the_report(world, work):
    write(work, {"plan.md": FLAWED})
    done = installed.run(world, "plan", "plan.md", env=installed.environment(world, PYTHONIOENCODING="ascii"))
    assert (done.code, "dependencies FAIL" in done.out) == (1, True)


def test_a_minor_point_leaves_the_plan_ready(world, work):
    world.reviewer.find = partial(find_assumptions, severity=30)
    done = world.cli("plan", write(work, {"plan.md": FLAWED}) / "plan.md")
    assert (done.code, "FAIL" in done.out) == (0, False)
    assert "The code does not sort" in done.out
    assert "The plan is ready for development" in done.out


@pytest.mark.parametrize(
    "path",
    ["../elsewhere/plan.md", ".git/plan.md", "built/plan.md", "plan.lock", "docs/[a] *é.txt", "secret-plan"],
)
@pytest.mark.parametrize("committed", [False, True])
def test_a_plan_is_read_wherever_it_lies_and_named_as_typed(world, work, path, committed):
    write(work, {path: FLAWED})
    if committed:
        git(work, "add", ".")
        git(work, "commit", "--allow-empty", "-m", "Plan")
    done = world.cli("plan", path, "--format", "json", "--exclude", "*.md,*.txt")
    assert (done.code, locations(done)) == (1, [f"{path}:5-5"])
    assert "doubt" not in done.issues[0]
    assert "return items[3]" in world.finder_calls[0].prompt


def test_from_a_subfolder_the_plan_keeps_its_name_and_gets_that_folders_rules(world, work, monkeypatch):
    write(work, {"docs/CLAUDE.md": "Plans here need an owner.", "docs/next.md": FLAWED})
    monkeypatch.chdir(work / "docs")
    assert locations(world.cli("plan", "next.md", "--format", "json")) == ["next.md:5-5"]
    assert "Plans here need an owner." in world.finder_calls[0].prompt


@pytest.mark.parametrize("folder", ["plans/cache", ".", "../elsewhere"])
def test_a_folder_is_judged_by_its_phases_with_its_research_as_background(world, work, folder):
    write(work / folder, FOLDER)
    git(work, "add", ".")
    done = world.cli("plan", folder, "--format", "json")
    assert locations(done) == [f"{folder}/phase-2-passwords.md:2-2".removeprefix("./")]
    prompt = world.finder_calls[0].prompt
    names = [path.rpartition("/")[2] for path in diff_of(prompt)]
    assert names == ["plan.md", "phase-2-passwords.md", "phase-10.md"]
    assert "The cache is slow." in prompt
    assert not any(words in prompt for words in ("spreadsheet", "unsent", "jottings"))


def test_one_phase_is_judged_alone_beside_the_rest(world, work):
    write(work / "cache", FOLDER)
    assert world.cli("plan", "cache/phase-10.md").code == 0
    assert list(diff_of(world.finder_calls[0].prompt)) == ["cache/phase-10.md"]
    assert ASSUMPTION in world.finder_calls[0].prompt


@pytest.mark.parametrize("commit", [False, True])
def test_no_default_branch_is_needed_nor_a_commit(world, work, commit):
    new = write(world.directory / "new", {"app.py": APP, "CLAUDE.md": RULE, "plan.md": FLAWED})
    git(new, "init", "--initial-branch=odd")
    if commit:
        git(new, "commit", "--allow-empty", "-m", "Start")
    assert world.cli("plan", new, "--repo", new).code == 1
    assert RULE in world.finder_calls[0].prompt
    assert "return items[3]" in world.finder_calls[0].prompt


def test_outside_git_it_takes_the_plans_repository_or_says_that_it_saw_no_code(world, work, monkeypatch):
    monkeypatch.chdir(write(world.directory / "loose", {"plan.md": FLAWED}))
    done = world.cli("plan", "plan.md")
    assert (done.code, "without code or guidelines" in done.out) == (1, True)
    done = world.cli("plan", write(work, {"plan.md": SOUND}))
    assert (done.code, RULE in world.finder_calls[-1].prompt) == (0, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_plan_is_read_however_it_was_saved(world, work, encoding, ending):
    write(work, {"plan.md": FLAWED.replace("sorts", "“sorts”").replace("\n", ending).encode(encoding)})
    (item,) = world.cli("plan", "plan.md", "--format", "json").issues
    assert (item["location"], item["quote"]) == ("plan.md:5-5", ASSUMPTION.replace("sorts", "“sorts”"))


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ({}, ["gone.md"], "Cannot read gone.md: No such file"),
        ({"p.md": "\ufeff \n"}, ["p.md"], "p.md is empty"),
        ({"p/plan.md": "", "p/phase-1.md": SOUND}, ["p"], "p/plan.md is empty"),
        ({"p/phase-1.md": SOUND}, ["p"], "p holds no plan.md"),
        ({"p.docx": b"PK\3\4\0\0\0\0"}, ["p.docx"], "p.docx is not text"),
        ({"p.md": SOUND}, ["p.md", "--record", "./p.md"], "part of the plan"),
        ({"p.md": SOUND}, ["p.md", "--repo", ".."], "Cannot open"),
    ],
)
def test_bad_input_gets_one_line_and_no_call(world, work, files, arguments, cause):
    write(work, files)
    done = world.cli("plan", *arguments)
    assert (done.code, done.out, done.err.count("\n"), world.models.calls) == (2, "", 1, [])
    assert cause in done.err


@pytest.mark.parametrize("step", ["find", "verify"])
def test_a_failed_review_never_calls_the_plan_ready(world, work, step):
    setattr(world.reviewer, step, FAULTS["daily_quota"])
    done = world.cli("plan", write(work, {"plan.md": FLAWED}))
    assert (done.code, "ready" in done.out) == (2, False)


def test_the_record_holds_context_checks_and_findings(world, work):
    write(work, {"plan.md": FLAWED})
    world.cli("plan", "plan.md", "--record", "out/record.json")
    world.cli("plan", "plan.md", "--record", "out/record.md")
    record = json.loads((work / "out/record.json").read_text())
    (only,) = record["rounds"]
    assert (record["context"]["plan"], only["ready"], only["usage"]["calls"]) == ("plan.md", False, 2)
    assert [name for name, passed in only["checks"].items() if not passed] == ["dependencies"]
    assert [(item["location"], item["decision"]) for item in only["findings"]] == [("plan.md:5-5", "discuss")]
    assert "| The code does not sort | P1 | discuss |" in (work / "out/record.md").read_text()


def test_a_pull_request_has_its_plan_read_whole_beside_its_code_and_never_rewritten(world):
    world.repo.commit({"plans/a/plan.md": "Goal: speed.\n", "plans/a/phase-1.md": FLAWED + "Step.\n" * 30})
    pull = world.github.open_pull(BUGGY | {"plans/a/phase-1.md": FLAWED + "Step.\n" * 31})
    world.reviewer.find = partial(find_assumptions, suggestion="2. Sort them first.")

    done = world.review(pull, plans="plans/**")

    assert (done.verdict, locations(done)) == ("changes_requested", ["plans/a/phase-1.md:5-5"])
    by_path = {path: call for call in world.finder_calls for path in diff_of(call.prompt)}
    assert "Goal: speed." in by_path["plans/a/phase-1.md"].prompt
    assert ("check" in by_path["app.py"].fields, "check" in by_path["plans/a/phase-1.md"].fields) == (
        False,
        True,
    )
    assert "| pass | pass | **fail** | pass | pass | pass |" in pull.summaries[0].body
    assert done.issues[0]["suggestion"] == ""


@pytest.mark.parametrize(
    ("heading", "ruled", "decision"),
    [
        ("Plan review", "false_positive", "approved"),
        ("Plan review", "confirmed", "blocked"),
        ("Notes", "false_positive", "blocked"),
    ],
)
def test_an_answer_under_the_heading_is_weighed_in_the_next_round(world, heading, ruled, decision):
    world.inputs["plans"], world.reviewer.find = "plan.md", find_assumptions
    pull = world.reviewed({"plan.md": FLAWED})
    pull.push({"plan.md": FLAWED + f"\n## {heading}\nThe caller sorts them.\n"})
    world.reviewer.find, world.reviewer.rule = [], lambda claim, _: ruling(claim, ruled)
    world.review(pull)
    (call,) = world.verifier_calls
    assert "The caller sorts them." in call.prompt
    assert "## Plan review" in call.system
    assert pull.decision == decision


@pytest.mark.parametrize(
    ("domain", "score"),
    [
        *((domain, 88) for domain in ("scope", "completeness", "dependencies", "effort")),
        *((domain, 72) for domain in ("architecture", "feasibility", "task size", "schemas")),
        ("other", 80),
    ],
)
def test_two_reviewers_are_weighed_by_domain(world, domain, score):
    world.reviewer.find = partial(find_assumptions, domain=domain)
    world.reviewer.rule = lambda claim, call: ruling(claim, severity=100 if call.provider == "gemini" else 60)
    second = {"second_model": "anthropic/claude-opus-5", "anthropic_api_key": "stand-in-anthropic-key"}
    done = world.review(world.github.open_pull({"plan.md": FLAWED}), plans="plan.md", **second)
    assert done.verdict == ("changes_requested" if score >= 80 else "approved")
    assert f"| {score} " in done.job.summary


def test_a_plan_is_held_to_the_guidelines_of_the_code_that_it_names(world):
    world.repo.commit({"api/CLAUDE.md": "Version routes.", "api/routes.py": "def add_route():\n    pass\n"})
    world.reviewer.find = [candidate("plans/a.md:1", "Call `add_route`.", reason="plan")]
    world.review(world.github.open_pull({"plans/a.md": "Call `add_route`.\n"}), plans="plans/")
    assert ["Version routes." in call.prompt for call in world.models.calls] == [True, True]
