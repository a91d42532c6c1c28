"""Turns a repository on this machine into a change, without writing to it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pr_verdict.credentials import masked
from pr_verdict.deadline import Deadline
from pr_verdict.errors import GitError, InputError
from pr_verdict.repo.change import Change
from pr_verdict.repo.git import Git
from pr_verdict.repo.kinds import language_of
from pr_verdict.repo.repository import Repository
from pr_verdict.text import decode

DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")
DESCRIBED_COMMITS = 20  # their messages stand in for a pull request's description
# Untracked files of these kinds are more often local settings and data dumps than part of the change.
UNTRACKED_NOT_SENT = ("", "yaml", "sql")


@contextmanager
def open_change(directory: Path, base: str, head: str, deadline: Deadline) -> Iterator[Change]:
    """With no `base`, the default branch. With no `head`, the current branch and its uncommitted edits."""
    git = open_git(directory, deadline)
    head_commit = _resolve(git, head or "HEAD")
    base_tip = _resolve(git, base) if base else _default_branch(git)
    merging = [] if head else _find(git, "MERGE_HEAD").split()  # its files are in the work tree already
    merge_base = git.text("merge-base", base_tip, head_commit, *merging, ok=(0, 1))
    if not merge_base:
        raise InputError(
            f"{base or 'The default branch'} and {head or 'HEAD'} share no commit. "
            "Give another --base, or run git fetch --unshallow."
        )
    with Repository(deadline, git.text("rev-parse", "--show-object-format")) as repo:
        _borrow_objects(git, repo)
        if repo.lender:  # only the user's own git can fetch what a partial clone lacks
            git.run("diff-tree", "-r", "--shortstat", merge_base, head_commit)
            for commit in dict.fromkeys([base_tip, merge_base, head_commit]):
                git.run("ls-tree", "-r", commit)
        title, description = _stated_intent(repo, merge_base, head_commit)
        untracked: tuple[str, ...] = ()
        if not head and git.text("rev-parse", "--is-inside-work-tree") == "true":
            head_commit, untracked = _commit_work_tree(git, repo, head_commit)
        yield Change(repo, merge_base, head_commit, base_tip, title, description, untracked=untracked)


@contextmanager
def open_work_tree(git: Git) -> Iterator[Change]:
    """The code as it is now, as an empty change. It needs no default branch, nor even a commit."""
    with Repository(git.deadline, git.text("rev-parse", "--show-object-format")) as repo:
        _borrow_objects(git, repo)
        commit = _find(git, "HEAD")
        untracked: tuple[str, ...] = ()
        if git.text("rev-parse", "--is-inside-work-tree") == "true":
            commit, untracked = _commit_work_tree(git, repo, commit or repo.write({}))
        commit = commit or repo.write({})
        yield Change(repo, commit, commit, commit, untracked=untracked)


def open_git(directory: Path, deadline: Deadline) -> Git:
    """Git at the top of the work tree that holds `directory`, or in the bare repository that it is."""
    if not directory.is_dir():
        raise InputError(f"{directory} is not a directory. Give a git repository with --repo.")
    try:
        up = Git(directory, deadline).text("rev-parse", "--show-cdup")
    except GitError as error:
        raise InputError(
            f"Cannot open {directory.resolve()} ({error}). Give a repository with --repo."
        ) from None
    return Git((directory / up).resolve(), deadline)


def _find(git: Git, revision: str) -> str:
    return git.text("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}", ok=(0, 1))


def _resolve(git: Git, revision: str) -> str:
    if ".." in revision:
        raise InputError(f"{revision!r} is a range. Give its ends as --base and --head.")
    if commit := _find(git, revision):
        return commit
    cure = f"Try origin/{revision}." if _find(git, f"origin/{revision}") else "Check the name, or fetch it."
    raise InputError(f"{revision!r} is not a commit in {git.directory}. {cure}")


def _default_branch(git: Git) -> str:
    for name in DEFAULT_BRANCHES:
        if commit := _find(git, name):
            return commit
    raise InputError("Found no default branch to compare with. Name one with --base.")


def _git_path(git: Git, name: str) -> Path:
    return git.directory / git.text("rev-parse", "--git-path", name)


def _borrow_objects(git: Git, repo: Repository) -> None:
    alternates = repo.directory / "objects" / "info" / "alternates"
    alternates.write_bytes(os.fsencode(_git_path(git, "objects")) + b"\n")
    if (shallow := _git_path(git, "shallow")).exists():
        shutil.copyfile(shallow, repo.directory / "shallow")
    if git.text("config", "--get-regexp", r"remote\..*\.promisor", ok=(0, 1)):
        repo.lender = git


def _stated_intent(repo: Repository, base: str, head: str) -> tuple[str, str]:
    options = ("--reverse", "--no-merges", f"--max-count={DESCRIBED_COMMITS}", "--format=%B")
    messages = decode(repo.git.run("log", *options, f"{base}..{head}")).text
    title, _, description = masked(messages).partition("\n")
    return title, description.strip()


def _commit_work_tree(git: Git, repo: Repository, parent: str) -> tuple[str, tuple[str, ...]]:
    """A commit of the tracked files and new source files as they are now, and the files left out of it."""
    index = repo.directory / "work-tree-index"
    if (users_index := _git_path(git, "index")).exists():
        shutil.copy2(users_index, index)  # with its time, which git needs to spot an edit just after it
    private = {"GIT_INDEX_FILE": str(index), "GIT_OBJECT_DIRECTORY": str(repo.directory / "objects")}
    others = os.fsdecode(git.run("ls-files", "-z", "--others", "--exclude-standard")).split("\0")[:-1]
    left_out = tuple(path for path in others if language_of(path) in UNTRACKED_NOT_SENT)
    new_source = b"".join(os.fsencode(path) + b"\0" for path in sorted(set(others) - set(left_out)))
    git.run("add", "--update", env=private)
    git.run("update-index", "--add", "-z", "--stdin", stdin=new_source, env=private)
    tree = git.text("write-tree", env=private)
    if tree == repo.git.text("rev-parse", f"{parent}^{{tree}}"):
        return parent, left_out
    # A fixed author and date give the same edits the same id, and so the same prompt.
    nobody = "pr-verdict <> 0 +0000"
    commit = f"tree {tree}\nparent {parent}\nauthor {nobody}\ncommitter {nobody}\n\nUncommitted edits\n"
    oid = repo.git.run("hash-object", "-w", "-t", "commit", "--stdin", stdin=commit.encode())
    return oid.decode().strip(), left_out
