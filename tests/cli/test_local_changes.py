"""Which change a local review takes: `--staged`, `--commit`, `--path`, untracked files and the base."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from standins.repos import git, git_environment
from standins.reviewer import diff_of
from standins.world import APP
from tests import installed
from tests.installed import write

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"


@pytest.fixture
def work(world):
    return world.repo.clone(world.directory / "work")


@pytest.fixture
def review(world, work):
    """Gives the exit code, and the added lines that the finder was shown, by path."""

    def run(*arguments, at=work):
        world.models.calls.clear()
        done = world.cli("review", "--repo", at, *arguments)
        added = {}
        for call in world.finder_calls:
            for path, lines in diff_of(call.prompt).items():
                added[path] = [line[1:] for line in lines if line.startswith("+")]
        run.last = done
        return done.code, added

    return run


def commit(work, files, message="Change"):
    write(work, files)
    git(work, "add", "--all")
    git(work, "commit", "--message", message)
    return git(work, "rev-parse", "HEAD")


@pytest.mark.parametrize(("staged", "saved", "code"), [("bug(1)", "fine()", 1), ("fine()", "bug(1)", 0)])
def test_staged_judges_exactly_the_index(world, work, review, staged, saved, code):
    commit(work, {"earlier.py": "bug(0)\n"})
    write(work, {"new.py": f"{staged}\n", "intended.py": "bug(2)\n"})
    git(work, "add", "new.py")
    git(work, "add", "--intent-to-add", "intended.py")
    write(work, {"new.py": f"{saved}\n", "untracked.py": "bug(3)\n", "app.py": APP + "unstaged = 1\n"})
    before = {path: path.read_bytes() for path in work.rglob("*") if path.is_file()}
    assert review("--staged") == (code, {"new.py": [staged]})
    assert not any(word in call.prompt for call in world.models.calls for word in (saved, "unstaged"))
    assert {path: path.read_bytes() for path in work.rglob("*") if path.is_file()} == before


def test_staged_needs_no_commit_and_no_default_branch_but_a_settled_index(world, work, review):
    assert (review("--staged"), "Nothing is staged" in review.last.err) == ((0, {}), True)
    fresh = write(world.directory / "fresh", {"a.py": "bug(1)\n"})
    git(fresh, "init", "--initial-branch", "odd")
    git(fresh, "add", "a.py")
    assert review("--staged", at=fresh) == (1, {"a.py": ["bug(1)"]})

    git(work, "checkout", "-b", "side")
    commit(work, {"app.py": "one\n"})
    git(work, "checkout", "main")
    commit(work, {"app.py": "two\n"})
    subprocess.run(["git", "merge", "side"], cwd=work, env=git_environment(), capture_output=True)
    assert (review("--staged"), "unmerged" in review.last.err) == ((2, {}), True)
    assert (review("--staged", at=world.repo.path), "no work tree" in review.last.err) == ((2, {}), True)


def test_commit_takes_one_commit_with_its_message(world, work, review):
    first = commit(work, {"a.py": "bug(1)\n"}, "Count from one")
    commit(work, {"b.py": "fine()\n"})
    write(work, {"c.py": "bug(2)\n"})
    assert review("--commit", "HEAD") == (0, {"b.py": ["fine()"]})
    assert review("--commit", first[:8]) == (1, {"a.py": ["bug(1)"]})
    assert "Count from one" in world.finder_calls[0].prompt
    assert review("--commit", ":/Count from") == (1, {"a.py": ["bug(1)"]})
    assert sorted(review("--commit", "HEAD~2")[1]) == ["README.md", "app.py"]

    git(work, "checkout", "-b", "side", first)
    commit(work, {"d.py": "side()\n"})
    git(work, "checkout", "main")
    git(work, "merge", "side")
    assert sorted(review("--commit", "HEAD")[1]) == ["c.py", "d.py"]


def test_the_edge_of_a_shallow_clone_is_not_taken_for_a_first_commit(world, work, review):
    commit(work, {"a.py": "x = 1\n"})
    git(world.directory, "clone", "--depth", "1", work.as_uri(), "shallow")
    assert review("--commit", "HEAD", at=world.directory / "shallow") == (2, {})
    assert "--deepen" in review.last.err


@pytest.mark.parametrize(
    ("folder", "given", "paths"),
    [
        ("", ["web"], ["web/[id].py", "web/a.py"]),
        ("", ["./a.py"], ["a.py"]),
        ("", ["web/[id].py", "a.py"], ["a.py", "web/[id].py"]),
        ("", ["*.py", "!web/*"], ["a.py"]),
        ("", ["!web"], ["a.py", "run.sh"]),
        ("", ["{work}/web/a.py"], ["web/a.py"]),
        ("web", ["a.py"], ["web/a.py"]),
        ("web", ["."], ["web/[id].py", "web/a.py"]),
        ("web", ["../a.py"], ["a.py"]),
        ("", ["README.md"], []),
    ],
)
def test_path_narrows_the_change_and_names_the_rest(work, review, folder, given, paths):
    write(work, dict.fromkeys(["a.py", "web/a.py", "web/[id].py", "run.sh"], "bug(1)\n"))
    flags = [f"--path={each.format(work=work)}" for each in given]
    code, added = review(*flags, at=work / folder)
    assert (code, sorted(added)) == (bool(paths), paths)
    assert "Not read (outside --path)" in review.last.out


def test_path_narrows_a_pull_request_too_but_no_verdict_that_is_posted(world):
    pull = world.github.open_pull({"a.py": "bug(1)\n", "b.py": "fine()\n"})
    assert [world.cli("review", pull.url, "--path", name).code for name in ("a.py", "b.py")] == [1, 0]
    assert (world.cli("review", pull.url, "--path", "b.py", "--post").code, pull.summaries) == (2, [])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--path", "tpyo.py"], "matches no file"),
        (["--path", ""], "matches no file"),
        (["--staged", "--commit", "HEAD"], "Give one of them"),
        (["--staged", "--base", "main"], "Give one of them"),
        (["--commit", "nowhere"], "not a commit"),
        (["--commit", ""], "not a commit"),
        (["--commit", "main..HEAD"], "is a range"),
    ],
)
def test_a_mistake_never_passes_for_a_clean_review(work, review, flags, cause):
    write(work, {"a.py": "fine()\n"})
    assert (review(*flags), cause in review.last.err) == ((2, {}), True)


def test_untracked_source_is_reviewed_and_secrets_and_dumps_stay_at_home(world, work, review):
    source = ["migrations/002.sql", "a.zig", "b.R", "c.erl", "d.proto", ".github/workflows/e.yml", "bin/tool"]
    private = {
        ".env": "",
        "wp-config.php": "",
        "local.yml": "",
        "notes.txt": "",
        "users.sql": "-- MySQL dump 10.13\n",
        "db_backup.sql": "",
        "roles.sql": "-- PostgreSQL database cluster dump\n",
        "data.sql": "INSERT INTO t VALUES (1);\n" * 50,
        "secrets.py": "",
        "rows.sql": "INSERT INTO t VALUES (1);\n" * 5_000,
    }
    write(work, dict.fromkeys(source, "#!/bin/sh\nbug(1)\n"))
    write(work, {path: f"{start}stays at home\n" for path, start in private.items()})
    code, added = review()
    assert (code, sorted(added)) == (1, sorted(source))
    assert not any("stays at home" in call.prompt for call in world.models.calls)
    assert all(path in review.last.out for path in private)


@pytest.mark.parametrize("remote", ["upstream", "theirs"])
def test_in_a_fork_only_my_commits_are_reviewed_and_the_base_is_named(world, work, review, remote):
    world.repo.commit({"theirs.py": "bug(1)\n"})
    git(work, "remote", "add", remote, str(world.repo.path))
    git(work, "fetch", remote)
    git(work, "checkout", "-b", "mine", "--track", f"{remote}/main")
    commit(work, {"mine.py": "fine()\n"})
    assert (review(), f"against {remote}/main" in review.last.out) == ((0, {"mine.py": ["fine()"]}), True)
    review("--format", "json")
    assert f"{remote}/main" in review.last.err


@pytest.mark.parametrize(
    ("branch", "pushed_as"), [("mine", "mine"), ("mine", "other"), ("develop", "develop")]
)
def test_pushing_a_branch_hides_none_of_it(work, review, branch, pushed_as):
    git(work, "checkout", "-b", branch)
    commit(work, {"mine.py": "bug(1)\n"})
    git(work, "push", "--set-upstream", "origin", f"{branch}:{pushed_as}")
    assert review() == (1, {"mine.py": ["bug(1)"]})


@pytest.mark.parametrize("start", [["origin/develop"], []])
def test_a_branch_cut_from_develop_is_still_compared_with_it_after_a_push(work, review, start):
    git(work, "checkout", "-b", "develop")
    commit(work, {"theirs.py": "bug(1)\n"})
    git(work, "push", "origin", "develop")
    git(work, "checkout", "-b", "mine", *start)
    commit(work, {"mine.py": "fine()\n"})
    git(work, "push", "--set-upstream", "origin", "mine")
    assert (review(), "against origin/develop" in review.last.out) == ((0, {"mine.py": ["fine()"]}), True)


@pytest.mark.parametrize("how", ["--no-ff", "--ff-only"])
@pytest.mark.parametrize("is_fetched_anew", [False, True])
def test_merging_a_branch_into_develop_hides_none_of_it(work, review, is_fetched_anew, how):
    git(work, "branch", "develop")
    git(work, "checkout", "-b", "mine")
    commit(work, {"mine.py": "bug(1)\n"})
    git(work, "checkout", "develop")
    git(work, "merge", how, "--no-edit", "mine")
    git(work, "push", "origin", "develop", "mine")
    if is_fetched_anew:
        git(work, "branch", "--delete", "mine")
    git(work, "checkout", "mine")
    assert review() == (1, {"mine.py": ["bug(1)"]})


def test_what_git_ignores_by_any_configuration_stays_at_home(world, work, review, monkeypatch):
    write(
        world.directory,
        {"ignore": "private_*\n", "config": f"[core]\nexcludesFile={world.directory}/ignore\n"},
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(world.directory / "config"))
    write(work, {"private_notes.py": "bug(1)\n"})
    assert review() == (0, {})


def test_no_setting_of_the_checkout_hides_an_edit(world, work, review):
    commit(work, {"in/a.py": "a = 1\n", "out/b.py": "b = 1\n"})
    git(work, "sparse-checkout", "set", "in")
    for key, value in (("core.autocrlf", "input"), ("core.safecrlf", "true")):
        git(work, "config", key, value)
    write(work, {"out/b.py": "bug(1)\n", "in/new.py": "bug(2)\r\n"})
    assert review("--base", "HEAD") == (1, {"out/b.py": ["bug(1)"], "in/new.py": ["bug(2)"]})


def test_neither_a_namesake_of_the_base_nor_a_copy_on_another_remote_hides_the_work(world, work, review):
    git(work, "checkout", "-b", "develop")
    commit(work, {"mine.py": "bug(1)\n"})
    git(work, "branch", "origin/main")
    git(work, "remote", "add", "fork", str(world.repo.path))
    git(work, "push", "--set-upstream", "fork", "develop")
    assert review() == (1, {"mine.py": ["bug(1)"]})


def test_a_git_dir_elsewhere_is_refused(world, work, monkeypatch):
    monkeypatch.chdir(work)
    codes = [world.cli("review", "--staged", GIT_DIR=str(each)).code for each in (".git", world.repo.path)]
    assert codes == [0, 2]


def run_git(world, work, *arguments):
    """With the installed command on the path, as the hooks need it."""
    path = f"{installed.COMMAND.parent}{os.pathsep}{os.environ['PATH']}"
    env = git_environment() | installed.environment(world, PATH=path)
    done = subprocess.run(["git", *arguments], cwd=work, env=env, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_a_plain_hook_sees_what_commit_all_is_about_to_commit(world, work):
    write(
        work, {".git/hooks/pre-commit": "#!/bin/sh\nexec pr-verdict review --staged\n", "app.py": "bug(1)\n"}
    )
    (work / ".git/hooks/pre-commit").chmod(0o755)
    for way in (["--all"], ["app.py"]):
        code, said = run_git(world, work, "commit", "--message", "Try", *way)
        assert (code, "Breaks at bug(1)" in said) == (1, True)


def test_the_real_pre_commit_runs_both_hooks(world, work):
    """The hooks use the copy that is installed, so that nothing is downloaded."""
    hooks = [hook | {"language": "system"} for hook in yaml.safe_load(MANIFEST.read_text())]
    commit(work, {".pre-commit-config.yaml": yaml.safe_dump({"repos": [{"repo": "local", "hooks": hooks}]})})
    for command in (["validate-manifest", MANIFEST], ["install", "-t", "pre-commit", "-t", "pre-push"]):
        env = git_environment() | {"HOME": str(world.directory)}
        subprocess.run([sys.executable, "-m", "pre_commit", *command], cwd=work, env=env, check=True)

    git(work, "checkout", "-b", "bad")
    write(work, {"a.py": "bug(1)\n"})
    git(work, "add", "a.py")
    code, said = run_git(world, work, "commit", "--message", "Try")
    assert (code, "Breaks at bug(1)" in said) == (1, True)
    assert run_git(world, work, "commit", "--no-verify", "--message", "Anyway")[0] == 0

    git(work, "checkout", "-b", "good", "main")
    write(work, {"b.py": "fine()\n"})
    git(work, "add", "b.py")
    write(work, {"untracked.py": "bug(2)\n"})
    assert run_git(world, work, "commit", "--message", "Good")[0] == 0
    code, said = run_git(world, work, "push", "origin", "bad")  # which is not the branch that is checked out
    assert (code, "Breaks at bug(1)" in said) == (1, True)
    assert run_git(world, work, "push", "origin", "good")[0] == 0
