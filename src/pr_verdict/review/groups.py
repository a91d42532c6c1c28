"""Splits a change into groups that each fit one call. No changed line is dropped."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pr_verdict.repo.diff import FileChange, Hunk, Line
from pr_verdict.text import shorten

GROUP_SIZE = 160_000  # characters: about 40,000 tokens, read with care and answered in seconds
FILE_OVERHEAD = 30  # a file's heading, besides its path
CONTEXT_LINE_LENGTH = 500  # an unchanged line only orients the reader
LONGEST_PIECE = 4_000  # a one-line push to a large new file need not show all of it again
SMALLEST_PART = 2_000  # below this, size is not why a call fails

FileGroup = tuple[FileChange, ...]


def size_of(files: Sequence[FileChange]) -> int:
    return sum(file.size + len(file.path) + FILE_OVERHEAD for file in files)


def into_groups(files: Sequence[FileChange], limit: int = GROUP_SIZE) -> list[FileGroup]:
    """The fewest groups that average `limit` at most, in path order so that a directory stays together."""
    parts = [part for file in files for part in into_parts(file, limit)]
    if not parts:
        return []
    total = size_of(parts)
    share = total / math.ceil(total / limit)
    groups: list[list[FileChange]] = [[]]
    placed = 0
    for part in parts:
        size = size_of([part])
        if groups[-1] and placed + size / 2 > share * len(groups):
            groups.append([])
        groups[-1].append(part)
        placed += size
    return [tuple(group) for group in groups]


def halve(group: FileGroup) -> list[FileGroup]:
    """Smaller groups with the same lines, or none where the group cannot usefully shrink."""
    if len(group) > 1:
        return [group[: len(group) // 2], group[len(group) // 2 :]]
    size = group[0].size
    parts = into_parts(group[0], size * 6 // 10) if size > SMALLEST_PART else []
    return [(part,) for part in parts] if len(parts) > 1 else []


def into_parts(file: FileChange, limit: int) -> list[FileChange]:
    """The file, or copies of it that each hold a run of its lines."""
    has_long_line = any(len(line.text) > CONTEXT_LINE_LENGTH for line in file.lines)
    if file.size <= limit and not has_long_line:
        return [file]
    parts: list[list[Hunk]] = [[]]
    room = limit
    for hunk in file.hunks:
        run: list[Line] = []
        for line in _cut(hunk.lines, limit - 2):
            if len(line.text) + 2 > room:
                parts[-1] += _as_hunk(hunk, run)
                parts.append([])
                run, room = [], limit
            run.append(line)
            room -= len(line.text) + 2
        parts[-1] += _as_hunk(hunk, run)
    return [replace(file, hunks=tuple(hunks)) for hunks in parts]


def into_hunks(files: Iterable[FileChange]) -> list[FileChange]:
    """Copies of the files that each hold one hunk, or one part of a long hunk."""
    pieces = []
    for file in files:
        if not file.hunks:
            pieces.append(file)
        for hunk in file.hunks:
            alone = replace(file, hunks=(hunk,))
            pieces += into_parts(alone, LONGEST_PIECE) if alone.size > LONGEST_PIECE else [alone]
    return pieces


def rejoined(parts: Iterable[FileChange]) -> list[FileChange]:
    """Each file once, with the hunks of all its parts."""
    files: dict[str, FileChange] = {}
    hunks: dict[str, list[Hunk]] = {}
    for part in parts:
        files.setdefault(part.path, part)
        hunks.setdefault(part.path, []).extend(part.hunks)
    return [replace(file, hunks=tuple(hunks[path])) for path, file in files.items()]


def within(parts: Iterable[FileChange], budget: int) -> list[FileChange]:
    """Takes each part in turn that still fits."""
    kept = []
    for part in parts:
        size = size_of([part])
        if size <= budget:
            kept.append(part)
            budget -= size
    return kept


def _cut(lines: Sequence[Line], length: int) -> Iterator[Line]:
    for line in lines:
        if line.kind == " ":
            yield line._replace(text=shorten(line.text, min(length, CONTEXT_LINE_LENGTH)))
        else:
            starts = range(0, len(line.text) or 1, length)
            yield from (line._replace(text=line.text[start : start + length]) for start in starts)


def _as_hunk(whole: Hunk, run: list[Line]) -> list[Hunk]:
    return [whole.part(run)] if run else []
