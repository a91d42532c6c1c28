"""Turns a repository on this machine into a change, without writing to it."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pr_verdict.credentials import masked
from pr_verdict.deadline import Deadline
from pr_verdict.errors import GitError, InputError
from pr_verdict.repo.change import Change
from pr_verdict.repo.git import Git
from pr_verdict.repo.repository import Repository
from pr_verdict.repo.revisions import default_base, find_commit, first_parent, resolve, short_name
from pr_verdict.repo.uncommitted import commit_index, commit_work_tree
from pr_verdict.text import decode

DESCRIBED_COMMITS = 20  # their messages stand in for a pull request's description


@contextmanager
def open_change(git: Git, base: str, head: str) -> Iterator[Change]:
    """With no `base`, the default branch. With no `head`, the current branch and its uncommitted edits."""
    head_commit = resolve(git, head or "HEAD")
    base = base or default_base(git, head or "HEAD")
    base_tip = resolve(git, base)
    merging = [] if head else find_commit(git, "MERGE_HEAD").split()  # its files are in the work tree already
    merge_base = git.text("merge-base", base_tip, head_commit, *merging, ok=(0, 1))
    if not merge_base:
        raise InputError(
            f"{short_name(base)} and {head or 'HEAD'} share no commit. "
            "Give another --base, or run git fetch --unshallow."
        )
    with _borrowing(git) as repo:
        _fill_in(repo, [merge_base, head_commit], [base_tip, merge_base, head_commit])
        change = _with_intent(Change(repo, merge_base, head_commit, base_tip, base_name=short_name(base)))
        if not head and git.has_work_tree():
            head_commit, untracked = commit_work_tree(git, repo, head_commit)
            change = replace(change, head=head_commit, untracked=untracked)
        yield change


@contextmanager
def open_commit(git: Git, revision: str) -> Iterator[Change]:
    """One commit against its first parent."""
    commit = resolve(git, revision)
    parent = first_parent(git, commit)
    with _borrowing(git) as repo:
        base, name = (parent, f"{commit[:10]}^") if parent else (repo.write({}), "an empty tree")
        ends = [parent, commit] if parent else [commit]
        _fill_in(repo, ends, ends)
        yield _with_intent(Change(repo, base, commit, base, base_name=name))


@contextmanager
def open_staged(git: Git, index: Path | None) -> Iterator[Change]:
    """The index against HEAD, which need not exist yet."""
    if not git.has_work_tree():
        raise InputError(f"{git.directory} has no work tree, so nothing is staged. Run this in a checkout.")
    with _borrowing(git) as repo:
        base = find_commit(git, "HEAD") or repo.write({})
        yield Change(repo, base, commit_index(git, repo, base, index), base, base_name="HEAD")


@contextmanager
def open_work_tree(git: Git) -> Iterator[Change]:
    """The code as it is now, as an empty change. It needs no default branch, nor even a commit."""
    with _borrowing(git) as repo:
        commit = find_commit(git, "HEAD") or repo.write({})
        untracked: tuple[str, ...] = ()
        if git.has_work_tree():
            commit, untracked = commit_work_tree(git, repo, commit)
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


@contextmanager
def _borrowing(git: Git) -> Iterator[Repository]:
    """A private repository that can read the user's objects."""
    with Repository(git.deadline, git.text("rev-parse", "--show-object-format")) as repo:
        alternates = repo.directory / "objects" / "info" / "alternates"
        alternates.write_bytes(os.fsencode(git.path("objects")) + b"\n")
        if (shallow := git.path("shallow")).exists():
            shutil.copyfile(shallow, repo.directory / "shallow")
        if git.text("config", "--get-regexp", r"remote\..*\.promisor", ok=(0, 1)):
            repo.lender = git
        yield repo


def _fill_in(repo: Repository, compared: Sequence[str], listed: Sequence[str]) -> None:
    """Has the user's own git fetch what a partial clone lacks of a diff, and of some trees."""
    if repo.lender:
        repo.lender.run("diff-tree", "-r", "--root", "--shortstat", *compared)
        for commit in dict.fromkeys(listed):
            repo.lender.run("ls-tree", "-r", commit)


def _with_intent(change: Change) -> Change:
    repo = change.repo
    options = ("--reverse", "--no-merges", f"--max-count={DESCRIBED_COMMITS}", "--format=%B")
    messages = decode(repo.git.run("log", *options, f"{change.base}..{change.head}")).text
    title, _, description = masked(messages).partition("\n")
    return replace(change, title=title, description=description.strip())
