"""`pr-verdict review` and `pr-verdict verify`."""

import json
import os
import pty
import subprocess
import sys
from datetime import UTC, datetime

import jsonschema
import pytest

from pr_verdict.cli.arguments import parse
from standins.models import FAULTS
from standins.repos import git
from standins.reviewer import candidate, diff_of, ruling
from standins.world import BUGGY, CLEAN
from tests.published import sarif_schema


@pytest.fixture
def checkout(world):
    path = world.repo.clone(world.directory / "work")
    git(path, "switch", "-c", "feature")
    return path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("files", "code", "lead"), [(CLEAN, 0, "Clean"), (BUGGY, 1, "Changes needed: 1 finding")]
)
def test_the_exit_code_and_first_line_give_the_verdict(world, files, code, lead):
    done = world.review_locally(files)
    assert (done.code, done.out.startswith(lead), world.github.requests) == (code, True, [])
    assert "Reading 1 file" in done.err


@pytest.mark.parametrize("stage", ["find", "verify"])
def test_a_failure_exits_two_and_names_the_cause(world, stage):
    setattr(world.reviewer, stage, FAULTS["daily_quota"])
    done = world.review_locally(BUGGY, "--format", "json")
    assert (done.code, "quota" in done.err.splitlines()[-1]) == (2, True)


def test_the_branch_its_edits_and_new_source_files_are_read_and_nothing_is_written(world, checkout):
    (checkout / "committed.py").write_text("one = 1\n")
    git(checkout, "add", ".")
    git(checkout, "commit", "-m", "Add the first number")
    (checkout / "sub").mkdir()
    files = BUGGY | {
        "sub/new.py": "two = 2\n",
        ".env": "KEY=1\n",
        "dump.sql": "secret\n",
        "staged.txt": "three\n",
    }
    for name, text in files.items():
        (checkout / name).write_text(text)
    git(checkout, "add", "staged.txt")
    before = snapshot(checkout)

    done = world.cli("review", "--repo", checkout / "sub")

    assert list(diff_of(world.models.calls[0].prompt)) == [
        "app.py",
        "committed.py",
        "staged.txt",
        "sub/new.py",
    ]
    assert "Add the first number" in world.models.calls[0].prompt
    assert "Not read (untracked): .env, dump.sql" in done.out
    assert (done.code, snapshot(checkout)) == (1, before)


def test_show_prompt_needs_no_key_and_prints_the_same_bytes_each_time(world, checkout):
    (checkout / "app.py").write_text(BUGGY["app.py"])
    command = [sys.executable, "-m", "pr_verdict", "review", "--show-prompt"]
    first, second = (
        subprocess.run(
            command,
            cwd=checkout,
            env={"PATH": os.environ["PATH"], "PYTHONHASHSEED": seed},
            capture_output=True,
        )
        for seed in "12"
    )
    assert (first.returncode, first.stdout) == (0, second.stdout)
    world.cli("review", "--repo", checkout)
    assert world.models.calls[0].prompt in first.stdout.decode()
    assert f"Today is {datetime.now(UTC).date()}" in first.stdout.decode()


def test_a_terminal_gets_colour_and_none_of_the_models_escapes(world, checkout):
    (checkout / "app.py").write_text(BUGGY["app.py"])
    world.reviewer.find = [candidate("app.py:6", "bug(items)", title="\x1b]0;owned\x07 [bold]Title")]
    reader, writer = pty.openpty()
    env = world.environ | {"PATH": os.environ["PATH"], "TERM": "xterm"}
    command = [sys.executable, "-m", "pr_verdict", "review"]
    assert (
        subprocess.run(command, cwd=checkout, env=env, stdout=writer, stderr=subprocess.PIPE).returncode == 1
    )
    shown = os.read(reader, 10_000)
    assert b"\x1b[1;31mChanges needed" in shown
    assert b"\\x1b]0;owned\\x07 [bold]Title" in shown


def test_an_ascii_terminal_still_gets_the_result(world, checkout):
    (checkout / "app.py").write_text(BUGGY["app.py"])
    env = world.environ | {"PATH": os.environ["PATH"], "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [sys.executable, "-m", "pr_verdict", "review"], cwd=checkout, env=env, capture_output=True
    )
    assert (done.returncode, b"1 file read" in done.stdout) == (1, True)


def test_a_pull_request_is_posted_to_only_with_post(world):
    pull = world.github.open_pull(BUGGY, draft=True)
    assert (world.cli("review", pull.url).code, world.github.writes) == (1, [])
    done = world.cli("review", f"{pull.url}/files", "--post")
    assert (done.code, pull.decision) == (1, "blocked")
    assert pull.summaries[0].url in done.err


def test_a_public_pull_request_needs_no_token(world):
    world.github.private = False
    assert world.cli("review", world.github.open_pull(BUGGY).url, GITHUB_TOKEN="").code == 1


def test_a_merged_pull_request_can_be_read_but_not_posted_to(world):
    pull = world.github.open_pull(BUGGY)
    world.repo.branch("main", pull.head)
    pull.close(merged=True)
    assert [world.cli("review", pull.url, *flags).code for flags in ((), ("--post",))] == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["--repo", "REPO"], {"GEMINI_API_KEY": ""}, "GEMINI_API_KEY"),
        (["--repo", "REPO", "--base", "nowhere"], {}, "'nowhere' is not a commit"),
        (["--repo", "REPO", "--threshold", "101"], {}, "threshold cannot be '101'"),
        (["--repo", "REPO", "--depth", "deep"], {}, "'quick', 'standard' or 'thorough'"),
        (["--repo", "REPO", "--post"], {}, "--post needs a pull request"),
        (["--repo", "/"], {}, "not a git repository"),
        (["https://elsewhere.invalid/a/b/pull/1"], {}, "set GITHUB_SERVER_URL"),
        (["main"], {}, "use --base"),
        (["--repo", "REPO", "--base", "main~1..main"], {}, "is a range"),
    ],
)
def test_bad_input_gets_one_line(world, arguments, variables, cause):
    done = world.cli(
        "review", *(world.repo.path if each == "REPO" else each for each in arguments), **variables
    )
    assert (done.code, done.out, len(done.err.splitlines()), world.github.requests) == (2, "", 1, [])
    assert cause in done.err


def test_sarif_validates(world):
    world.reviewer.find = [
        candidate("my café.py:1", "bug(1)"),
        candidate("app.py:6", "return items[1]\n", description="Removed."),
        candidate("nowhere.py", "never"),
    ]
    done = world.review_locally(BUGGY | {"my café.py": "bug(1)\n"}, "--format", "sarif")
    log = json.loads(done.out)
    jsonschema.validate(log, sarif_schema(), format_checker=jsonschema.FormatChecker())
    places = [result["locations"][0]["physicalLocation"] for result in log["runs"][0]["results"]]
    assert {
        "artifactLocation": {"uri": "my%20caf%C3%A9.py"},
        "region": {"startLine": 1, "endLine": 1},
    } in places
    assert len(places) == 3


def verify(world, content, *arguments):
    (world.directory / "found.json").write_bytes(content)
    head = world.repo.commit(BUGGY, parent=world.repo.resolve("HEAD"))
    return world.cli(
        "verify", world.directory / "found.json", "--repo", world.repo.path, "--head", head, *arguments
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_verify_grounds_and_scores_four_keys(world, encoding):
    items = [
        {
            "description": "Crashes the café. Badly.",
            "location": "./app.py:6",
            "severity": "5",
            "reason": "Bug",
        },
        {"description": "Not so.", "location": "app.py:10", "severity": 99, "reason": "bug", "quote": None},
    ]
    world.reviewer.rule = lambda claim, _: ruling(
        claim, "confirmed" if claim.number == 1 else "false_positive"
    )
    done = verify(world, json.dumps(items, ensure_ascii=False).encode(encoding), "--format", "json")
    (issue,) = done.issues
    assert (issue["title"], issue["location"], issue["severity"]) == ("Crashes the café.", "app.py:6-6", 90)
    assert (done.code, issue["quote"], world.finder_calls) == (1, "    return bug(items)", [])


def test_verify_reads_our_own_output_and_an_empty_array(world):
    found = world.review_locally(BUGGY, "--format", "json").out
    assert verify(world, found.encode(), "--format", "json").out == found
    world.models.calls.clear()
    assert (verify(world, b"[]").code, world.models.calls) == (0, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not JSON"),
        (b'{"issues": []}', "not a JSON array"),
        (b'[{"description": "x"}]', "item 1, location"),
    ],
)
def test_verify_names_what_is_wrong_with_a_file(world, content, cause):
    done = verify(world, content)
    assert (done.code, cause in done.err) == (2, True)


@pytest.mark.parametrize("path", [".env", "private/notes.txt"])
def test_verify_does_not_send_a_secret_or_excluded_file_that_a_finding_points_at(world, path):
    world.repo.commit({path: "PASSWORD=a-dummy-value\n"})
    item = {"description": "A password.", "location": f"{path}:1", "severity": 90, "reason": "bug"}
    verify(world, json.dumps([item]).encode(), "--exclude", "private/")
    assert "a-dummy-value" not in world.models.calls[0].prompt


@pytest.mark.parametrize(
    "options", [["--filter=blob:none"], ["--filter=blob:none", "--sparse"], ["--filter=tree:0"]]
)
def test_a_partial_clone_fetches_the_rules_that_it_lacks(world, options):
    world.repo.commit({"CLAUDE.md": "The old rule", "far/CLAUDE.md": "A far rule"})
    world.repo.branch("feature", world.repo.commit(BUGGY, parent=world.repo.resolve("HEAD")))
    world.repo.commit({"CLAUDE.md": "The new rule", ".gitattributes": "gen/* linguist-generated"})
    world.repo.git("config", "uploadpack.allowFilter", "true")
    git(world.directory, "clone", *options, "--branch=feature", world.repo.path.as_uri(), "partial")
    assert world.cli("review", "--repo", world.directory / "partial").code == 1
    assert "The new rule" in world.models.calls[0].prompt


def test_in_the_middle_of_a_merge_the_bases_own_changes_are_not_reviewed(world, checkout):
    (checkout / "mine.py").write_text("one = 1\n")
    git(checkout, "add", ".")
    git(checkout, "commit", "-m", "Mine")
    world.repo.commit({"theirs.py": "bug(1)\n"})
    git(checkout, "pull", "--no-rebase", "--no-commit", "origin", "main")
    assert world.cli("review", "--repo", checkout).code == 0
    assert list(diff_of(world.models.calls[0].prompt)) == ["mine.py"]


def test_an_empty_array_comes_with_what_was_not_read_or_compared(world, checkout):
    assert "has no changes against origin/main" in world.cli("review", "--repo", checkout).err
    (checkout / "dump.sql").write_text("bug(1)")
    done = world.cli("review", "--repo", checkout, "--format", "json")
    assert (done.issues, done.err) == ([], "Compared with origin/main.\nNot read (untracked): dump.sql\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["fix", "--test", "true", "--yes", "--dry-run"],
        ["fix", "--test", "true", "--no-approve"],
        ["hook", "on", "--dry-run"],
        ["hook", "on", "--sarif-file", "out.sarif"],
        ["plan", "plan.md", "--no-block"],
        ["plan", "plan.md", "--plans", "*.md"],
        ["verify", "-", "--depth", "quick"],
        ["review", "--review-drafts"],
    ],
    ids=" ".join,
)
def test_a_command_takes_no_flag_that_it_would_ignore(arguments, capsys):
    with pytest.raises(SystemExit) as stop:
        parse(arguments)
    assert (stop.value.code, "unrecognized arguments" in capsys.readouterr().err) == (2, True)


@pytest.mark.parametrize("switch", ["off", "status"])
def test_only_turning_the_hook_on_takes_settings(world, switch):
    done = world.cli("hook", switch, "--thinking", "low", HOME=str(world.directory))
    assert (done.code, "--thinking has no effect" in done.err) == (2, True)
