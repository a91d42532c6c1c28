"""The files that differ between two commits, and their changed lines."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from unidiff.patch import PatchSet

from pr_verdict.errors import GitError
from pr_verdict.repo.kinds import git_calls_binary, is_binary
from pr_verdict.repo.repository import SUBMODULE, Entry, Repository
from pr_verdict.text import decode

MAX_FILE_BYTES = 50_000_000  # GitHub warns at this size; no source file comes near it
BATCH_BYTES = 64_000_000  # blobs in memory at once
RENAME_LIMIT = 3000  # rename detection is quadratic in the files added and removed

Form = Literal["text", "binary", "submodule", "oversized"]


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


@dataclass(frozen=True)
class FileChange:
    path: str
    old_path: str
    old: Entry | None  # None for an added file
    new: Entry | None  # None for a deleted file
    form: Form = "text"
    hunks: tuple[Hunk, ...] = ()
    old_encoding: str = "utf_8"
    new_encoding: str = "utf_8"
    git_shows_lines: bool = True  # False where GitHub prints "binary file" and takes no comment

    @property
    def lines(self) -> list[Line]:
        """Of every hunk, context included."""
        return [line for hunk in self.hunks for line in hunk.lines]

    @property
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


def with_hunks(repo: Repository, files: Sequence[FileChange]) -> list[FileChange]:
    """Diffs copies that are numbered and in UTF-8, so that no path, attribute or encoding hides a line."""
    sizes = repo.sizes(oid for file in files for oid in _blob_ids(file))
    copies: dict[str, bytes | str] = {}
    classified: list[FileChange] = []
    for batch in _batches(files, sizes):
        blobs = repo.blobs(oid for file in batch for oid in _blob_ids(file) if sizes[oid] <= MAX_FILE_BYTES)
        for file in batch:
            known, sides = _classify(file, blobs)
            copies |= {f"{side}/{len(classified)}": content for side, content in sides.items()}
            classified.append(known)
    if not copies:
        return classified
    commit = repo.write(copies)
    patch = repo.git.run("diff-tree", "-r", "-p", "--text", "--no-renames", f"{commit}:old", f"{commit}:new")
    parts = re.split(r"(?:\A|(?<=\n))diff --git a/(\d+) b/\d+\n", patch.decode(errors="replace"))
    for number, text in zip(map(int, parts[1::2]), parts[2::2], strict=True):
        classified[number] = replace(classified[number], hunks=_parse(text))
    return classified


def _blob_ids(file: FileChange) -> list[str]:
    return [entry.oid for entry in (file.old, file.new) if entry and entry.mode != SUBMODULE]


def _batches(files: Sequence[FileChange], sizes: dict[str, int]) -> list[list[FileChange]]:
    batches: list[list[FileChange]] = [[]]
    held = 0
    for file in files:
        if any(oid not in sizes for oid in _blob_ids(file)):
            raise GitError(f"The repository lacks the content of {file.path!r}. Fetch it in full.")
        if held > BATCH_BYTES:
            batches.append([])
            held = 0
        batches[-1].append(file)
        held += sum(sizes[oid] for oid in _blob_ids(file))
    return batches


def _classify(file: FileChange, blobs: dict[str, bytes]) -> tuple[FileChange, dict[str, bytes | str]]:
    """The file with its form and encodings, and the two sides to compare if it is text."""
    ids = _blob_ids(file)
    if file.form == "submodule":
        return file, {}
    if any(oid not in blobs for oid in ids):
        return replace(file, form="oversized"), {}
    if is_binary(file.path, blobs[ids[-1]]):
        return replace(file, form="binary"), {}
    sides: dict[str, bytes | str] = {"old": b"", "new": b""}
    encodings = {}
    for side, entry in (("old", file.old), ("new", file.new)):
        if entry and entry.oid in ids and not is_binary(file.path, blobs[entry.oid]):
            text, encodings[side] = decode(blobs[entry.oid])
            sides[side] = entry.oid if encodings[side] == "utf_8" else text.encode()
    only = next(iter(encodings.values()))
    return replace(
        file,
        old_encoding=encodings.get("old", only),
        new_encoding=encodings.get("new", only),
        git_shows_lines=not any(git_calls_binary(blobs[oid]) for oid in ids),
    ), sides


def _parse(patch: str) -> tuple[Hunk, ...]:
    return tuple(
        Hunk(
            hunk.source_start,
            hunk.target_start,
            hunk.section_header,
            tuple(
                Line(line.line_type, line.value.removesuffix("\n"), line.source_line_no, line.target_line_no)
                for line in hunk
            ),
        )
        for hunk in PatchSet(patch)[0]
    )
