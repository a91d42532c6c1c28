"""The files that differ between two commits."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from pr_verdict.repo.repository import SUBMODULE, Entry, Repository

RENAME_LIMIT = 3000  # rename detection is quadratic in the files added and removed

Form = Literal["text", "binary", "submodule", "LFS file", "large data file", "oversized"]


class Line(NamedTuple):
    kind: str  # "+", "-", " ", or "\\" for git's note that a final newline is missing
    text: str  # keeps a final "\r", so that a change of line endings shows
    old: int | None
    new: int | None


@dataclass(frozen=True)
class Hunk:
    old_start: int
    new_start: int
    section: str
    lines: tuple[Line, ...]

    def part(self, lines: Sequence[Line]) -> "Hunk":
        """A hunk of a run of this one's lines."""
        old = next((line.old for line in lines if line.old), self.old_start)
        new = next((line.new for line in lines if line.new), self.new_start)
        return Hunk(old, new, self.section, tuple(lines))


@dataclass(frozen=True)
class FileChange:
    path: str
    old_path: str
    old: Entry | None  # None for an added file
    new: Entry | None  # None for a deleted file
    form: Form = "text"
    hunks: tuple[Hunk, ...] = ()
    old_encoding: str = "utf-8"
    new_encoding: str = "utf-8"
    git_shows_lines: bool = True  # False where GitHub prints "binary file" and takes no comment
    is_notebook: bool = False  # the hunks hold only its cells' source
    adds_script: bool = False  # to a notebook's outputs
    looks_generated: bool = False
    is_cut_short: bool = False  # it was deleted, and the hunks hold only what it defined
    added_credentials: tuple[int, ...] = ()  # the lines that have one

    @property
    def lines(self) -> list[Line]:
        """Of every hunk, context included."""
        return [line for hunk in self.hunks for line in hunk.lines]

    @cached_property
    def size(self) -> int:
        """Characters in the diff."""
        return sum(len(line.text) + 2 for line in self.lines)

    @property
    def changed_lines(self) -> list[Line]:
        return [line for line in self.lines if line.kind in "+-"]

    @property
    def edited_numbers(self) -> set[int]:
        """At the head: each added line, and the line above each removal."""
        numbers = set()
        for hunk in self.hunks:
            position = hunk.new_start
            for line in hunk.lines:
                position = line.new or position
                if line.kind != " ":
                    numbers.add(position)
        return numbers

    @property
    def heading(self) -> tuple[object, ...]:
        """All that the change does to the file apart from its lines."""
        modes = [entry and entry.mode for entry in (self.old, self.new)]
        return self.path, self.old_path, modes, self.old_encoding, self.new_encoding


def changed_files(repo: Repository, base: str, head: str) -> list[FileChange]:
    """Paths and modes only; `with_hunks` reads the content."""
    raw = repo.git.run("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "-M", f"-l{RENAME_LIMIT}", base, head)
    fields = iter(os.fsdecode(raw).split("\0")[:-1])
    files = []
    for about in fields:
        old_mode, new_mode, old_oid, new_oid, status = about[1:].split()
        old_path = next(fields)
        path = next(fields) if status.startswith("R") else old_path
        old = None if status == "A" else Entry(old_mode, old_oid)
        new = None if status == "D" else Entry(new_mode, new_oid)
        form: Form = "submodule" if (new_mode if new else old_mode) == SUBMODULE else "text"
        files.append(FileChange(path, old_path, old, new, form))
    return files
