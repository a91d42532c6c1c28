"""Plain git in a clone, and the hunks of the patches that it prints."""

import re
from pathlib import Path
from typing import NamedTuple

from pr_verdict.errors import GitError
from standins import repos

_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Hunk(NamedTuple):
    """Each side runs from its start up to, but not including, its stop."""

    old_start: int
    old_stop: int
    new_start: int
    new_stop: int
    text: str

    def touches(self, start: int, end: int) -> bool:
        """Whether it changes one of these old lines, or adds a line between two of them."""
        return self.old_start <= end and start < self.old_stop


def git(clone: Path, *arguments: str) -> str:
    try:
        return repos.git_bytes(clone, *arguments).decode(errors="replace")
    except repos.GitError as error:
        cause = str(error).strip().splitlines()[-1]
        raise GitError(f"git {arguments[0]} failed: {cause}") from None


def hunks(patch: str) -> list[Hunk]:
    """The hunks of one file's patch."""
    headers = list(_HEADER.finditer(patch))
    found = []
    for index, header in enumerate(headers):
        stop = headers[index + 1].start() if index + 1 < len(headers) else len(patch)
        old = _side(header[1], header[2])
        new = _side(header[3], header[4])
        found.append(Hunk(*old, *new, patch[header.start() : stop]))
    return found


def _side(first: str, count: str | None) -> tuple[int, int]:
    length = 1 if count is None else int(count)
    start = int(first) if length else int(first) + 1  # for an empty side, git names the line before
    return start, start + length
