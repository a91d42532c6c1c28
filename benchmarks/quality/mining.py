"""Finds merged changes that may be presumed clean: old, never named again, and still standing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path

from benchmarks.quality.cases import Case, Clones
from benchmarks.quality.digests import digest
from benchmarks.quality.merged import (
    CHORE,
    SHORT_ID,
    Merged,
    Row,
    can_be_reviewed,
    changed_lines,
    in_turn,
    is_source,
)
from benchmarks.quality.patches import git, hunks
from pr_verdict.errors import GitError

# Ages count from the clone's last commit, so that each change has a year of later history.
YOUNGEST = timedelta(days=366)
OLDEST = timedelta(days=4 * 365)
CHANGED_LINES = range(30, 351)
MOST_FILES = 20
FEWEST_CODE_LINES = 10  # added to source that is not a test

# An added line with a call, an assignment or a block, which a comment's prose seldom has.
CODE_LINE = re.compile(r"^\+(?!\s*(?://|/?\*|#)).*(?:\w\(| = |:=|[;{]\s*$)", re.MULTILINE)
COMMIT_ID = re.compile(rf"\b[0-9a-f]{{{SHORT_ID},40}}\b")


def mine(known: Sequence[Case], clones: Clones, count: int, seed: int) -> Iterator[Row]:
    """Up to `count` new cases, from the repositories of the known regressions in turn."""
    taken = {case.head for case in known} | {case.fix for case in known}
    repos = sorted({case.repo for case in known if case.fix}, key=lambda repo: digest(seed, repo))
    return in_turn([_clean_changes(repo, clones.path(repo), taken, seed) for repo in repos], count)


def _clean_changes(repo: str, clone: Path, taken: set[str], seed: int) -> Iterator[Row]:
    mentions = _mentions(clone)
    for change in sorted(_old_changes(clone), key=lambda change: digest(seed, change.head)):
        commits = set(git(clone, "rev-list", f"{change.base}..{change.head}").split())
        is_named = any(mentions[commit[:SHORT_ID]] - commits for commit in commits)
        if is_named or commits & taken:
            continue
        try:
            size = _size_if_clean(clone, change)
        except GitError:  # the clone lacks a blob
            continue
        if size:
            yield change.as_case(repo) | {"size": size}


def _old_changes(clone: Path) -> Iterator[Merged]:
    last_day = date.fromisoformat(git(clone, "log", "-1", "--format=%cs").strip())
    for row in git(clone, "log", "--first-parent", "--format=%cs %H %P").splitlines():
        day, head, *parents = row.split()
        if parents and YOUNGEST <= last_day - date.fromisoformat(day) <= OLDEST:
            yield Merged(parents[0], head, date.fromisoformat(day))


def _mentions(clone: Path) -> defaultdict[str, set[str]]:
    """For each short id, the commits whose messages name it."""
    mentions = defaultdict(set)
    for entry in git(clone, "log", "-z", "--format=%H %B").split("\0"):
        commit, _, message = entry.partition(" ")
        for named in COMMIT_ID.findall(message):
            mentions[named[:SHORT_ID]].add(commit)
    return mentions


def _size_if_clean(clone: Path, change: Merged) -> dict[str, int] | None:
    subjects = git(clone, "log", "--no-merges", "--format=%s", f"{change.base}..{change.head}").splitlines()
    if all(map(CHORE.search, subjects)):
        return None
    lines = changed_lines(clone, change)
    total = sum(lines.values())
    if total not in CHANGED_LINES or len(lines) > MOST_FILES:
        return None
    code_lines = 0
    for path in filter(is_source, lines):
        patch = git(clone, "diff", "-U0", change.base, change.head, "--", path)
        if not _still_stands(clone, change.head, path, patch):
            return None
        code_lines += len(CODE_LINE.findall(patch))
    if code_lines < FEWEST_CODE_LINES or not can_be_reviewed(clone, change):
        return None
    return {"files": len(lines), "lines": total}


def _still_stands(clone: Path, head: str, path: str, patch: str) -> bool:
    """Whether the clone's last commit has every line that the patch adds, apart from white space."""
    since = hunks(git(clone, "diff", "-U0", "-w", head, "HEAD", "--", path))
    for added in hunks(patch):
        for later in since:
            if max(added.new_start, later.old_start) < min(added.new_stop, later.old_stop):
                return False
    return True
