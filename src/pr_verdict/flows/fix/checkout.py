"""The work tree that `fix` edits, and the checks that it is the right one."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pr_verdict.errors import InputError
from pr_verdict.flows.posted import PostedFindings
from pr_verdict.repo.git import Git
from pr_verdict.repo.revisions import current_branch, find_commit, is_ancestor, nearest


@dataclass(frozen=True)
class Checkout:
    root: Path
    base: str  # empty for the default branch
    head: str
    own_folder: Path  # inside the git directory, where nothing is committed by accident


def open_checkout(git: Git, base: str, head: str, posted: PostedFindings | None) -> Checkout:
    if not git.has_work_tree():
        raise InputError(f"{git.directory} has no work tree to edit. Run fix in a checkout.")
    if find_commit(git, head or "HEAD") != find_commit(git, "HEAD"):
        raise InputError(f"{head!r} is not checked out, and fix edits the work tree. Check it out first.")
    if posted:
        _check_it_holds(git, posted)
        base = base or _base_of(git, posted)
    return Checkout(git.directory, base, find_commit(git, "HEAD"), git.path("pr-verdict"))


@contextmanager
def only_run_in(checkout: Checkout) -> Iterator[None]:
    """A second run would test the first one's edits, and take them for a killed run's."""
    try:
        checkout.own_folder.mkdir(exist_ok=True)
        lock = (checkout.own_folder / "lock").open("w")
    except OSError as error:
        raise InputError(f"Cannot write to {checkout.own_folder}: {error.strerror}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another fix is running in {checkout.root}. Wait for it to end.") from None
        yield


def _check_it_holds(git: Git, findings: PostedFindings) -> None:
    """HEAD must be the pull request's newest commit, later work on it, or a rewrite of its branch."""
    pull = findings.source.pull
    if not pull.is_open:
        raise InputError(f"Pull request {pull.number} is {findings.source.state}, so it cannot be fixed.")
    if find_commit(git, pull.head):
        is_behind = is_ancestor(git, find_commit(git, "HEAD"), pull.head)
        # A branch that never held that commit was not rewritten here: someone else has force-pushed.
        branch = current_branch(git)
        held = git.text("rev-list", "--walk-reflogs", f"refs/heads/{branch}", "--").split() if branch else []
        is_rewritten = pull.head in held and not is_behind
        if is_ancestor(git, pull.head, "HEAD") or is_rewritten:
            return
    raise InputError(
        f"The newest commit of pull request {pull.number}, {pull.head[:10]}, is not checked out in "
        f"{git.directory}. Run git pull on its branch, or gh pr checkout {pull.number}."
    )


def _base_of(git: Git, findings: PostedFindings) -> str:
    """A clone may lack the base branch or be behind it, but it has the review's merge base."""
    pull = findings.source.pull
    names = [f"{remote}/{pull.base_branch}" for remote in git.text("remote").split()]
    names += [pull.base_tip, *(review.base for review in findings.state.coverage[-1:])]
    usable = [name for name in names if find_commit(git, name)]
    if not usable:
        raise InputError(f"This clone lacks the base branch, {pull.base_branch}. Fetch it, or give --base.")
    return nearest(git, usable, "HEAD")
