"""Says what each changed file is, and reads the changed lines of those that are text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from unidiff.patch import PatchSet

from pr_verdict.errors import GitError
from pr_verdict.repo.diff import FileChange, Hunk, Line
from pr_verdict.repo.kinds import LFS_POINTER, git_calls_binary, is_binary, is_data, looks_generated
from pr_verdict.repo.reading import FileText, read_file
from pr_verdict.repo.repository import SUBMODULE, Repository

MAX_FILE_BYTES = 50_000_000  # GitHub warns at this size; no source file comes near it
MAX_DATA_BYTES = 10_000_000  # a larger data file is not even compared
MAX_DATA_DIFF = 100_000  # characters
BATCH_BYTES = 64_000_000  # blobs in memory at once
WIDEST_CHARACTER = 4  # bytes


class _Sides(NamedTuple):
    old: FileText
    new: FileText


def with_hunks(
    repo: Repository, files: Sequence[FileChange], *, every_line: bool = False
) -> list[FileChange]:
    """With `every_line`, a notebook's hunks keep the lines that hold no source, to count lines by."""
    sizes = repo.sizes(oid for file in files for oid in _blob_ids(file))
    read = []
    for batch in _batches([_by_size(file, sizes) for file in files], sizes):
        read += _read(repo, batch)
    return read if every_line else [_source_only(file) if file.is_notebook else file for file in read]


def _blob_ids(file: FileChange) -> list[str]:
    return [entry.oid for entry in (file.old, file.new) if entry and entry.mode != SUBMODULE]


def _by_size(file: FileChange, sizes: Mapping[str, int]) -> FileChange:
    """Rules out what is too large without loading it."""
    if any(oid not in sizes for oid in _blob_ids(file)):
        raise GitError(f"The repository lacks the content of {file.path!r}. Fetch it in full.")
    if file.form != "text":
        return file
    old, new = (sizes.get(entry.oid, 0) if entry else 0 for entry in (file.old, file.new))
    if _is_data(file) and (
        max(old, new) > MAX_DATA_BYTES or abs(new - old) > MAX_DATA_DIFF * WIDEST_CHARACTER
    ):
        return replace(file, form="large data file")
    return replace(file, form="oversized") if max(old, new) > MAX_FILE_BYTES else file


def _is_data(file: FileChange) -> bool:
    return is_data(file.path) and is_data(file.old_path)


def _batches(files: Sequence[FileChange], sizes: Mapping[str, int]) -> list[list[FileChange]]:
    batches: list[list[FileChange]] = [[]]
    held = 0
    for file in files:
        if held > BATCH_BYTES:
            batches.append([])
            held = 0
        batches[-1].append(file)
        held += sum(sizes[oid] for oid in _blob_ids(file)) if file.form == "text" else 0
    return batches


def _read(repo: Repository, files: Sequence[FileChange]) -> list[FileChange]:
    """Diffs copies that are numbered and in UTF-8, so that no path, attribute or encoding hides a line."""
    blobs = repo.blobs(oid for file in files if file.form == "text" for oid in _blob_ids(file))
    read = [_by_content(file, blobs) for file in files]
    sides = {index: _sides(file, blobs) for index, file in enumerate(read) if file.form == "text"}
    copies: dict[str, bytes | str] = {}
    for index, both in sides.items():
        for name, side, entry in (("old", both.old, read[index].old), ("new", both.new, read[index].new)):
            copy = side.unmasked.encode()
            copies[f"{name}/{index}"] = entry.oid if entry and blobs.get(entry.oid) == copy else copy
    patches = _patches(repo, copies) if copies else {}
    for index, both in sides.items():
        read[index] = _described(read[index], both, patches.get(index, ""))
    return read


def _by_content(file: FileChange, blobs: Mapping[str, bytes]) -> FileChange:
    if file.form != "text":
        return file
    contents = [blobs[oid] for oid in _blob_ids(file)]
    if LFS_POINTER.fullmatch(contents[-1]):
        return replace(file, form="LFS file")
    if is_binary(file.path, contents[-1]):
        return replace(file, form="binary")
    return replace(file, git_shows_lines=not any(map(git_calls_binary, contents)))


def _sides(file: FileChange, blobs: Mapping[str, bytes]) -> _Sides:
    """A side that is missing or binary is empty."""
    old_data, new_data = (blobs.get(entry.oid, b"") if entry else b"" for entry in (file.old, file.new))
    old_data = b"" if is_binary(file.path, old_data) else old_data
    old, new = read_file(file.path, old_data), read_file(file.path, new_data)
    if not old_data or not new_data:
        only = (old if old_data else new).encoding
        return _Sides(replace(old, encoding=only), replace(new, encoding=only))
    # Two guesses at a legacy encoding can differ, which would show lines as changed that are not.
    if not (old.encoding.startswith("utf") or new.encoding.startswith("utf") or old.is_notebook):
        old = FileText(file.path, old_data.decode(new.encoding, errors="backslashreplace"), new.encoding)
    return _Sides(old, new)


def _patches(repo: Repository, copies: Mapping[str, bytes | str]) -> dict[int, str]:
    commit = repo.write(copies)
    patch = repo.git.run("diff-tree", "-r", "-p", "--text", "--no-renames", f"{commit}:old", f"{commit}:new")
    parts = re.split(r"(?:\A|(?<=\n))diff --git a/(\d+) b/\d+\n", patch.decode(errors="replace"))
    return dict(zip(map(int, parts[1::2]), parts[2::2], strict=True))


def _described(file: FileChange, sides: _Sides, patch: str) -> FileChange:
    if _is_data(file) and len(patch) > MAX_DATA_DIFF:
        return replace(file, form="large data file")
    last = sides.new if file.new else sides.old
    hunks = tuple(_parse(patch, sides)) if patch else ()
    return replace(
        file,
        hunks=hunks,
        old_encoding=sides.old.encoding,
        new_encoding=sides.new.encoding,
        is_notebook=last.is_notebook,
        adds_script=bool(sides.new.scripts - sides.old.scripts),
        looks_generated=not last.is_notebook and looks_generated(file.path, last.unmasked),
        added_credentials=tuple(_added_credentials(sides)),
    )


def _parse(patch: str, sides: _Sides) -> Iterator[Hunk]:
    """Git compared the real texts, so a credential that changed shows as a change. Its lines are masked."""
    old_masks, new_masks = _masked_lines(sides.old), _masked_lines(sides.new)
    # Git names a hunk after the start of an earlier line, which may stop halfway through a credential.
    old_lines = sides.old.unmasked.split("\n") if old_masks else []
    sensitive = [old_lines[number - 1] for number in old_masks]
    for hunk in PatchSet(patch)[0]:
        lines = []
        for line in hunk:
            old, new = line.source_line_no, line.target_line_no
            text = new_masks.get(new or 0) or old_masks.get(old or 0) or line.value.removesuffix("\n")
            lines.append(Line(line.line_type, text, old, new))
        section = hunk.section_header
        if any(line.startswith(section.rstrip("\ufffd")) for line in sensitive):
            section = ""
        yield Hunk(hunk.source_start, hunk.target_start, section, tuple(lines))


def _masked_lines(side: FileText) -> dict[int, str]:
    lines = side.text.split("\n") if side.credentials else []
    return {number: lines[number - 1] for number in side.credentials_by_line}


def _added_credentials(sides: _Sides) -> Iterator[int]:
    """The lines with a credential that the file did not hold before."""
    known = {credential.value for credential in sides.old.credentials}
    for number, credentials in sides.new.credentials_by_line.items():
        if any(credential.value not in known for credential in credentials):
            yield number


def _source_only(notebook: FileChange) -> FileChange:
    """Leaves out the lines that hold no source, and starts a new hunk after them."""
    hunks = []
    for hunk in notebook.hunks:
        for is_source, run in groupby(hunk.lines, lambda line: bool(line.text) and line.kind != "\\"):
            lines = tuple(run)
            if is_source and any(line.kind != " " for line in lines):
                hunks.append(hunk.part(lines))
    return replace(notebook, hunks=tuple(hunks))
