"""Finds lines that resemble a changed one: the copies and siblings that may have had to change too."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from pr_verdict.context.related.clues import Clues
from pr_verdict.context.related.outline import WORD, is_comment
from pr_verdict.context.related.scores import Scores, raise_use
from pr_verdict.context.related.sources import MAX_LINE, SourceFile

LIKE_REMOVED = 0.9  # the old way of doing it, still standing
LIKE_ADDED = 0.3
LEAST_LIKENESS = 0.4
SHARING = 0.6  # a score is divided by the number of look-alikes to this power
REACH = 2

MAX_LINES = 120_000  # that are indexed; about a fifth of a second
MAX_PATTERNS = 400  # changed lines that are compared, the weightiest first
RAREST_NAMES = 3  # a look-alike must use one of these
MAX_USES = 400  # and that name on no more lines than this


class LineIndex:
    """The lines of some files by the names on them. Two lines are alike when they share their rare names."""

    def __init__(self, sources: Iterable[SourceFile]) -> None:
        self._lines: list[tuple[SourceFile, int, set[str]]] = []
        self._uses: dict[str, list[int]] = defaultdict(list)
        for source in sources:
            if len(self._lines) + len(source.lines) <= MAX_LINES:
                self._add(source)
        self._unseen = math.log(len(self._lines) + 2)
        self._rarity = {name: self._unseen - math.log(1 + len(uses)) for name, uses in self._uses.items()}

    def look_alikes(
        self, clues: Clues, shown: Mapping[str, set[int]], nearness: Mapping[str, float]
    ) -> dict[str, Scores]:
        """By path."""
        scores: dict[str, Scores] = {}
        for pattern, weight in _patterns(clues):
            alike = [
                (source, line, likeness**2 * (clues.weights.get(source.path) or nearness[source.path]) ** 0.5)
                for source, line, likeness in self._like(pattern)
                if line not in shown.get(source.path, ())
            ]
            share = weight / (1 + sum(likeness for _, _, likeness in alike)) ** SHARING
            for source, line, likeness in alike:
                raise_use(scores.setdefault(source.path, {}), source, line, share * likeness, REACH)
        return scores

    def _add(self, source: SourceFile) -> None:
        for number, line in enumerate(source.lines, 1):
            names = _names(line)
            if len(names) > 1:
                for name in names:
                    self._uses[name].append(len(self._lines))
            self._lines.append((source, number, names))

    def _like(self, pattern: frozenset[str]) -> Iterable[tuple[SourceFile, int, float]]:
        size = self._size(pattern)
        if size < self._unseen:
            return  # all its names together say less than one unique name would
        rarest = sorted((len(self._uses.get(name, ())), name) for name in pattern)[:RAREST_NAMES]
        for index in sorted({i for count, name in rarest if 0 < count <= MAX_USES for i in self._uses[name]}):
            source, line, names = self._lines[index]
            shared = names & pattern
            if len(shared) > 1:
                likeness = 2 * self._size(shared) / (size + self._size(names))
                if likeness > LEAST_LIKENESS:
                    yield source, line, likeness

    def _size(self, names: Iterable[str]) -> float:
        # An exact sum, so that the order of a set cannot tip a tie.
        return math.fsum([self._rarity.get(name, self._unseen) for name in names])


def _patterns(clues: Clues) -> list[tuple[frozenset[str], float]]:
    weighted = [
        (line, clues.weights[path] * weight)
        for path, edits in clues.edits.items()
        for edit in edits
        for lines, weight in ((edit.removed, LIKE_REMOVED), (edit.added, LIKE_ADDED))
        for line in lines
    ]
    patterns: dict[frozenset[str], float] = {}
    for line, weight in sorted(weighted, key=lambda pair: -pair[1]):
        if len(names := _names(line)) > 1 and not is_comment(line):
            patterns.setdefault(frozenset(names), weight)
            if len(patterns) == MAX_PATTERNS:
                break
    return list(patterns.items())


def _names(line: str) -> set[str]:
    return set(WORD.findall(line, 0, MAX_LINE))
