"""What both miners ask of a merged change, and the case that they make of it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality.patches import git

MOST_CHARACTERS = 30_000
SHORT_ID = 7

SOURCE = re.compile(r"\.(c|h|cc|cpp|hpp|cs|go|java|kt|js|jsx|mjs|ts|tsx|py|rb|rs|swift|php)$")
NOT_SHIPPED = re.compile(
    r"(^|[/_.-])((unit|e2e|caddy)?test(s|ing|suite|data)?|specs?|fixtures?|examples?|demos?|docs?|dev-app"
    r"|(micro)?bench(es|marks?)?|vendor|deps|third.party|typeshed)[/_. -]|[a-z]Tests?\.\w+$"
)
CHORE = re.compile(
    r"\b(bump|docs?|documentation|docstrings?|typos?|spelling|changelog|revert|clippy|lint|rustfmt|reformat)\b"
    r"|^(release|prepare release|tests?|ci)\b",
    re.IGNORECASE,
)

Row = dict[str, object]


class Merged(NamedTuple):
    """One commit, or a merge with all that it brings."""

    base: str
    head: str
    day: date

    def as_case(self, repo: str) -> Row:
        return {
            "id": f"{repo.rpartition('/')[2]}-{self.head[:10]}",
            "repo": repo,
            "base": self.base,
            "head": self.head,
            "head_date": self.day.isoformat(),
        }


def in_turn(sources: Iterable[Iterator[Row]], count: int) -> Iterator[Row]:
    """Up to `count` cases, one from each source that still has any, and then round again."""
    turns = deque(sources)
    while turns and count > 0:
        source = turns.popleft()
        if found := next(source, None):
            yield found
            count -= 1
            turns.append(source)


def changed_lines(clone: Path, change: Merged) -> dict[str, int]:
    numstat = git(clone, "diff", "--numstat", "--no-renames", "-z", change.base, change.head)
    lines = {}
    for row in numstat.split("\0")[:-1]:
        added, removed, path = row.split("\t", 2)
        lines[path] = 0 if added == "-" else int(added) + int(removed)
    return lines


def is_source(path: str) -> bool:
    return bool(SOURCE.search(path)) and not NOT_SHIPPED.search(path)


def can_be_reviewed(clone: Path, change: Merged) -> bool:
    is_small = len(git(clone, "diff", change.base, change.head)) < MOST_CHARACTERS
    return is_small and not _lacks_source(clone, change)


def _lacks_source(clone: Path, change: Merged) -> bool:
    """A reviewer searches the whole tree, so the files outside the diff must be there too."""
    objects = git(clone, "rev-list", "--objects", "--missing=print", "--no-walk", change.head)
    missing = set(re.findall(r"^\?(\w+)", objects, re.MULTILINE))
    for row in git(clone, "ls-tree", "-r", "-z", change.head).split("\0")[:-1]:
        entry, _, path = row.partition("\t")
        if entry.split()[2] in missing and is_source(path):
            return True
    return False
