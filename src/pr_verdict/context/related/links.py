"""Tells which edits bear on each other, by the names that they define and use."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pr_verdict.context.related.clues import weighted_names
from pr_verdict.context.related.code_search import CodeSearch
from pr_verdict.context.related.outline import WORD, is_comment
from pr_verdict.context.related.sources import MAX_COMMENT_LINES, MAX_LINE, SourceFile
from pr_verdict.repo.diff import FileChange

# Callers reach these through their type's name.
CONSTRUCTOR = re.compile(r"__\w+__|constructor|initialize|new|init")
RARE = 2  # a name in no more edits than this means the same thing in each


@dataclass(frozen=True)
class Names:
    """The names in one edit."""

    defined: frozenset[str]  # it changes what these stand for
    enclosing: frozenset[str]  # every definition around its changed lines
    edited: frozenset[str]  # all words on its changed lines
    shared: frozenset[str]  # those of them that look like more than a local variable
    seen: frozenset[str]  # all words on its lines, context included

    def depends_on(self, other: "Names") -> bool:
        """Whether either edit uses what the other redefines."""
        return bool(self.seen & other.defined or self.defined & (other.edited | other.defined))


def read_names(edits: Sequence[FileChange], before: CodeSearch, after: CodeSearch) -> list[Names]:
    """`before` and `after` search the two commits that the edits lie between."""
    old = before.sources(edit.old_path for edit in edits)
    new = after.sources(edit.path for edit in edits)
    return [_names_in(edit, old.get(edit.old_path), new.get(edit.path)) for edit in edits]


def linked(parts: Sequence[Names], edits: Sequence[Names]) -> set[int]:
    """The indexes of the parts that the edits bear on."""
    joint = _joined(edits)
    spread = _spread(parts)
    rare = {name for name in joint.shared if spread[name] <= RARE}
    return {index for index, part in enumerate(parts) if part.depends_on(joint) or part.edited & rare}


def closeness(parts: Sequence[Names], edits: Sequence[Names]) -> list[float]:
    """For each part, how many words it shares with the edits. A rare word counts for more."""
    words = _joined(edits).seen
    spread = _spread(parts)
    return [sum(1 / spread[word] for word in sorted(part.seen & words)) for part in parts]


def _names_in(edit: FileChange, old: SourceFile | None, new: SourceFile | None) -> Names:
    defined: set[str] = set()
    enclosing: set[str] = set()
    for line in edit.changed_lines:
        source, number = (new, line.new) if line.kind == "+" else (old, line.old)
        if source and number and line.text.strip():
            number = _owner_of(source, number)
            defined |= _defined_at(source, number)
            enclosing.update(scope.name for scope in source.scopes(number) if scope.name)
    if not edit.new or edit.path != edit.old_path:
        # Other files import it by its name.
        defined.update(WORD.findall(edit.old_path.rpartition("/")[2].partition(".")[0]))
    weights = weighted_names([line.text for line in edit.changed_lines])
    seen = WORD.findall("\n".join(line.text[:MAX_LINE] for line in edit.lines))
    return Names(
        defined=frozenset(defined),
        enclosing=frozenset(enclosing),
        edited=frozenset(weights),
        shared=frozenset(name for name, weight in weights.items() if weight == 1),
        seen=frozenset(seen),
    )


def _owner_of(source: SourceFile, line: int) -> int:
    """A decorator or a comment belongs to the line below it."""
    last = min(line + MAX_COMMENT_LINES, len(source.lines))
    return next((n for n in range(line, last + 1) if not is_comment(source.lines[n - 1])), line)


def _defined_at(source: SourceFile, line: int) -> set[str]:
    """The definition that a line lies in, and any constant or field that it declares."""
    words = set(WORD.findall(source.lines[line - 1][:MAX_LINE]))
    declared = [word for word in words if source.definition_at(line, word)]
    around = [scope.name for scope in source.scopes(line) if scope.name]
    around = [name for name in around if not CONSTRUCTOR.fullmatch(name)]
    return {name for name in (*declared, *around[-1:]) if not CONSTRUCTOR.fullmatch(name)}


def _joined(edits: Sequence[Names]) -> Names:
    nothing: frozenset[str] = frozenset()
    return Names(
        defined=nothing.union(*(edit.defined for edit in edits)),
        enclosing=nothing.union(*(edit.enclosing for edit in edits)),
        edited=nothing.union(*(edit.edited for edit in edits)),
        shared=nothing.union(*(edit.shared for edit in edits)),
        seen=nothing.union(*(edit.seen for edit in edits)),
    )


def _spread(parts: Sequence[Names]) -> Counter[str]:
    """For each word, the number of parts that hold it."""
    return Counter(word for part in parts for word in part.seen)
