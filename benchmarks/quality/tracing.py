"""Finds regressions: changes that a later commit's message names as the cause of the bug that it fixes."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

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
from benchmarks.quality.patches import git
from pr_verdict.errors import GitError

OLDEST = timedelta(days=5 * 365)  # from the clone's last commit
MOST_FIXED_LINES = 80  # of source; a larger fix does more than repair one bug

CAUSE = re.compile(
    r"(?:(?:regress\w*|broken?|bug)\s+(?:was\s+)?(?:(?:introduced|caused|added)\s+)?(?:in|by|from|since|with)"
    r"|(?:introduced|caused)\s+(?:in|by)|^fixes:)"
    r"\s+(?:(?:commit|PR|pull request)\s+)?(?:https://\S+/(?=commit/|pull/))?"
    rf"(?:(?:commit/)?(?P<commit>[0-9a-f]{{{SHORT_ID},40}})|(?:#|pull/)(?P<pull>\d+))\b",
    re.IGNORECASE | re.MULTILINE,
)
PULL_IN_SUBJECT = re.compile(r"\(#(\d+)\)$|^(?:Merge pull request|Auto merge of) #(\d+)")
# A compiler finds these, so they say little about a reviewer.
BUILD = re.compile(r"\b(builds?|building|compil\w+|warnings?|unused)\b", re.IGNORECASE)


class Commit(NamedTuple):
    change: Merged
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def trace(
    repos: Sequence[str], known: Sequence[Case], clones: Clones, count: int, seed: int
) -> Iterator[Row]:
    """Up to `count` new cases, from the repositories in turn."""
    taken = {case.head for case in known}
    return in_turn([_regressions(repo, clones.path(repo), taken, seed) for repo in repos], count)


def _regressions(repo: str, clone: Path, taken: set[str], seed: int) -> Iterator[Row]:
    fixes = _first_fixes(_recent_commits(clone))
    for cause in sorted(fixes, key=lambda cause: digest(seed, cause.head)):
        fix = fixes[cause]
        try:
            fits = cause.head not in taken and _fits(clone, cause, fix)
        except GitError:  # the clone lacks a blob
            continue
        if fits:
            yield cause.as_case(repo) | {"fix": fix.change.head, "fix_message": fix.message}


def _recent_commits(clone: Path) -> list[Commit]:
    """Oldest first."""
    commits = []
    for entry in git(clone, "log", "-z", "--reverse", "--format=%cs %H %P%n%B").split("\0")[:-1]:
        header, _, message = entry.partition("\n")
        day, head, *parents = header.split()
        if parents:
            commits.append(Commit(Merged(parents[0], head, date.fromisoformat(day)), message.strip()))
    return [commit for commit in commits if commits[-1].change.day - commit.change.day <= OLDEST]


def _first_fixes(commits: Sequence[Commit]) -> dict[Merged, Commit]:
    """Each change that a later message blames, with the first commit that does."""
    by_id: dict[str, Merged] = {}
    by_pull: dict[str, Merged] = {}
    fixes: dict[Merged, Commit] = {}
    for commit in commits:
        if named := CAUSE.search(commit.message):
            cause = by_id.get(named["commit"][:SHORT_ID]) if named["commit"] else by_pull.get(named["pull"])
            if cause:
                fixes.setdefault(cause, commit)
        by_id[commit.change.head[:SHORT_ID]] = commit.change
        if pull := PULL_IN_SUBJECT.search(commit.subject):
            by_pull[pull[1] or pull[2]] = commit.change
    return fixes


def _fits(clone: Path, cause: Merged, fix: Commit) -> bool:
    if CHORE.search(fix.subject) or BUILD.search(fix.subject):
        return False
    if not 0 < _source_lines(clone, fix.change) <= MOST_FIXED_LINES:
        return False
    return _source_lines(clone, cause) > 0 and can_be_reviewed(clone, cause)


def _source_lines(clone: Path, change: Merged) -> int:
    return sum(count for path, count in changed_lines(clone, change).items() if is_source(path))
