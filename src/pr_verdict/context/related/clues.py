"""What a change says about where to look: the places that it edits and the names that it touches."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import NamedTuple

from pr_verdict.context.related.outline import WORD, is_comment
from pr_verdict.context.related.places import importance
from pr_verdict.context.related.sources import MAX_LINE, SourceFile
from pr_verdict.repo.diff import FileChange, Hunk

# How much a name says, by its part in an edit.
CHANGED_DEFINITION = 1.3  # its callers and its other implementations may no longer fit
REMOVED = 1.0  # its remaining uses may have had to go too
ADDED = 0.8
KEPT = 0.5  # on both sides of an edit
ENCLOSING_TYPE = 0.3
NEARBY = 0.2  # in the hunk's context
SAME_FUNCTION = 0.1
# And factors, by its form.
IN_COMMENT = 0.3
PLAIN_WORD = 0.3  # most are keywords, prose and local variables

SHORTEST_SEARCHED = 4  # a shorter plain word is everywhere
LONG_FUNCTION = 100  # lines; most of a longer one has nothing to do with the edit

# A member, a key or a call: a plain word that is more than a local variable.
_SHARED = re.compile(r"(?:[.@\"']|->|::)([A-Za-z_]\w+)(?! \w)|\b([A-Za-z_]\w+)\(", re.ASCII)
_COMPOUND = re.compile(r"[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]|^_?[A-Z]\w{3}|^_[a-z]{3}")


class ChangedRun(NamedTuple):
    """A run of changed lines. `start` and `end` are at the head; for a removal, the line after it."""

    start: int
    end: int
    removed: list[str]
    added: list[str]


@dataclass
class Clues:
    edits: dict[str, list[ChangedRun]] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)  # of each path that has edits
    names: dict[str, dict[str, float]] = field(default_factory=dict)  # name, path that touches it, weight
    searchable: set[str] = field(default_factory=set)  # names that mean the same in other files

    def note(self, name: str, path: str, weight: float) -> None:
        by_path = self.names.setdefault(name, {})
        by_path[path] = max(by_path.get(path, 0.0), weight * self.weights[path])

    def weight(self, name: str) -> float:
        return max(self.names[name].values())


def read_clues(
    files: Sequence[FileChange], sources: Mapping[str, SourceFile], top_importance: float
) -> Clues:
    """Weights are relative to `top_importance`, so that a change to tests alone still gets its context."""
    clues = Clues()
    for file in files:
        clues.weights[file.path] = importance(file.path) / top_importance
        edits = clues.edits.setdefault(file.path, [])
        edits += [edit for hunk in file.hunks for edit in _edits(hunk)]
        context = [line.text for line in file.lines if line.kind == " "]
        for name, weight in weighted_names(context).items():
            clues.note(name, file.path, weight * NEARBY)
        for edit in edits:
            _note_edit(clues, file.path, edit)
        if file.path in sources:
            _note_definitions(clues, sources[file.path], edits)
    clues.searchable.update(name for name in clues.names if _COMPOUND.search(name))
    return clues


def shown_lines(files: Sequence[FileChange]) -> dict[str, set[int]]:
    shown: dict[str, set[int]] = {}
    for file in files:
        numbers = (line.new for line in file.lines)
        shown.setdefault(file.path, set()).update(number for number in numbers if number)
    return shown


def _edits(hunk: Hunk) -> Iterator[ChangedRun]:
    position = max(hunk.new_start, 1)
    for unchanged, run in groupby(hunk.lines, lambda line: line.kind == " "):
        lines = list(run)
        added = [line.text for line in lines if line.kind == "+"]
        removed = [line.text for line in lines if line.kind == "-"]
        if added or removed:
            yield ChangedRun(position, position + max(len(added) - 1, 0), removed, added)
        position += len(lines) if unchanged else len(added)


def weighted_names(lines: Sequence[str]) -> dict[str, float]:
    """Each word on the lines, with 1 for one that looks like a name shared between files."""
    comments: list[str] = []
    code: list[str] = []
    for line in lines:
        (comments if is_comment(line) else code).append(line[:MAX_LINE])
    in_comments = dict.fromkeys(filter(_COMPOUND.search, WORD.findall("\n".join(comments))), IN_COMMENT)
    text = "\n".join(code)
    words = {
        word: 1.0 if _COMPOUND.search(word) else PLAIN_WORD for word in dict.fromkeys(WORD.findall(text))
    }
    return in_comments | words | dict.fromkeys(filter(None, chain(*_SHARED.findall(text))), 1.0)


def _note_edit(clues: Clues, path: str, edit: ChangedRun) -> None:
    removed, added = weighted_names(edit.removed), weighted_names(edit.added)
    for name, weight in (removed | added).items():
        part = REMOVED if name not in added else ADDED if name not in removed else KEPT
        clues.note(name, path, weight * part)
    shared = (name for name, weight in (removed | added).items() if weight > PLAIN_WORD)
    clues.searchable.update(name for name in shared if len(name) >= SHORTEST_SEARCHED)


def _note_definitions(clues: Clues, source: SourceFile, edits: Sequence[ChangedRun]) -> None:
    lines = (line for edit in edits for line in (edit.start, edit.end))
    for scope in dict.fromkeys(scope for line in lines for scope in source.scopes(line)):
        if scope.name:
            clues.note(scope.name, source.path, CHANGED_DEFINITION if scope.is_function else ENCLOSING_TYPE)
            clues.searchable.add(scope.name)
        if scope.is_function and scope.end - scope.line < LONG_FUNCTION:
            for name, weight in weighted_names(source.lines[scope.line - 1 : scope.end]).items():
                clues.note(name, source.path, weight * SAME_FUNCTION)
