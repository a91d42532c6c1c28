"""Finds the lines that a quote stands for, on either side of the change."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.findings import Place
from pr_verdict.repo.diff import FileChange
from pr_verdict.repo.notebook import INNER_BREAK
from pr_verdict.review.prompts import shown_path
from pr_verdict.review.quotes import Haystack, Match, has_much_in_common
from pr_verdict.text import split_lines

LONG_LINE = 400  # characters; of a longer line, only the quoted part is kept
MOST_LINES_WITHOUT_QUOTE = 12


@dataclass(frozen=True)
class Located:
    place: Place
    lines: Sequence[str]
    match: Match
    touches_change: bool

    @property
    def text(self) -> str:
        """Git's own text for the quote."""
        lines = list(self.lines)
        if self.match.after and len(lines[-1]) > LONG_LINE:
            lines[-1] = _without_leading(lines[-1][::-1], self.match.after)[::-1]
        if self.match.before and len(self.lines[0]) > LONG_LINE:
            lines[0] = _without_leading(lines[0], self.match.before)
        return "\n".join(lines).replace(INNER_BREAK, "\n")


@dataclass(frozen=True)
class _Passage:
    """Consecutive lines of one side of one file."""

    commit: str
    path: str
    removed: bool
    first: int
    lines: list[str]
    changed: frozenset[int]

    @cached_property
    def haystack(self) -> Haystack:
        return Haystack(self.lines)

    def at(self, match: Match) -> Located:
        start, end = self.first + match.first, self.first + match.last
        place = Place(self.path, start, end, self.removed, self.commit)
        touches_change = not self.changed.isdisjoint(range(start, end + 1))
        return Located(place, self.lines[match.first : match.last + 1], match, touches_change)


class Locator:
    def __init__(self, change_set: ChangeSet) -> None:
        self._change_set = change_set
        self._change = change_set.change
        self._files = change_set.by_path
        self._passages: dict[str, list[_Passage]] = {}
        self._aliases = {}
        for file in change_set.files:
            self._aliases[shown_path(file.old_path)] = self._aliases[shown_path(file.path)] = file.path

    def resolve(self, given: str) -> str:
        """The path that a model meant."""
        tree = self._change.repo.tree(self._change.head)
        tidied = re.sub(r"^(\./|/|[ab]/)", "", given.strip('"').replace("\\", "/"))
        for path in (given, tidied):
            if path in self._files or path in tree:
                return path
            if path in self._aliases:
                return self._aliases[path]
        similar = [path for path in self._files if path.endswith(f"/{given}") or given.endswith(f"/{path}")]
        return similar[0] if len(similar) == 1 else given

    def exact(self, quote: str, near: Place) -> list[Located]:
        """Where the quote stands in the file, the likeliest place first."""
        return self._search(quote, near, near.path, loosely=False)

    def elsewhere(self, quote: str, near: Place) -> list[Located]:
        """Where the quote stands under another path, if one changed file alone adds it."""
        longest = max(map(str.strip, quote.split("\n")), key=len)
        paths = [path for path, file in self._files.items() if longest and _adds(file, longest)]
        return self._search(quote, near, paths[0], loosely=False) if len(paths) == 1 else []

    def near(self, quote: str, near: Place) -> list[Located]:
        """Where something very like the quote stands in the file, or failing that on the stated lines."""
        if found := self._search(quote, near, near.path, loosely=True):
            return found
        stated = [located for located in self.lines_at(near) if has_much_in_common(quote, located.text)]
        return [replace(located, match=located.match._replace(exact=False)) for located in stated]

    def lines_at(self, place: Place) -> list[Located]:
        """The lines that a place names at the head, or failing that among the removed lines."""
        for passage in self._passages_of(place.path) if place.start else ():
            first = place.start - passage.first
            last = min(
                place.end - passage.first, first + MOST_LINES_WITHOUT_QUOTE - 1, len(passage.lines) - 1
            )
            if 0 <= first <= last:
                return [passage.at(Match(first, last, 0, 0, exact=True))]
        return []

    def lines_of(self, place: Place) -> list[str]:
        """Those of a place's lines that the head has."""
        passages = self._passages_of(place.path) if place.start else []
        return passages[0].lines[place.start - 1 : place.end] if passages else []

    def whole_file(self, path: str) -> Place | None:
        """The place of a finding about a changed file as a whole."""
        if file := self._files.get(path):
            return Place(path, commit=self._change.head if file.new else self._change.base)
        return None

    def _search(self, quote: str, near: Place, path: str, *, loosely: bool) -> list[Located]:
        found = []
        for passage in self._passages_of(path):
            search = passage.haystack.near_matches if loosely else passage.haystack.matches
            for located in map(passage.at, search(quote)):
                if located.touches_change or not passage.removed:
                    found.append(located)
        return sorted(found, key=lambda located: _remoteness(located, near))

    def _passages_of(self, path: str) -> list[_Passage]:
        if path not in self._passages:
            self._passages[path] = list(self._read(path))
        return self._passages[path]

    def _read(self, path: str) -> Iterator[_Passage]:
        """Reads a file as a model may see it. Quotes come from here, so no key can reach a review either."""
        file, redact = self._files.get(path), self._change_set.redact
        if not file and not self._change_set.may_quote(path):
            return
        text = self._change.repo.read(self._change.head, [path]).get(path, "")
        added = frozenset(line.new for line in file.changed_lines if line.new) if file else frozenset()
        yield _Passage(self._change.head, path, False, 1, split_lines(redact(text)), added)
        for hunk in file.hunks if file else ():
            old = {line.old: line for line in hunk.lines if line.old}
            removed = frozenset(number for number, line in old.items() if line.kind == "-")
            if removed:
                lines = [redact(line.text.removesuffix("\r")) for line in old.values()]
                yield _Passage(self._change.base, path, True, min(old), lines, removed)


def _remoteness(located: Located, near: Place) -> tuple[bool, bool, bool, bool, int]:
    """Prefers a verbatim match, then one just where the model put it, then one on a changed line."""
    distance = abs(located.place.start - near.start)
    return not located.match.exact, distance > 0, not located.touches_change, located.place.removed, distance


def _adds(file: FileChange, text: str) -> bool:
    return any(line.kind == "+" and text in line.text for line in file.lines)


def _without_leading(line: str, characters: int) -> str:
    """Drops so many characters other than spaces from the start of a line."""
    return re.sub(rf"\A(?:\s*\S){{{characters}}}", "", line)
