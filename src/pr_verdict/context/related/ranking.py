"""Scores the lines outside a diff by how likely they are to prove or refute a defect in it."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from pr_verdict.context.related.clues import Clues
from pr_verdict.context.related.likeness import LineIndex
from pr_verdict.context.related.outline import WORD
from pr_verdict.context.related.places import Nearness
from pr_verdict.context.related.scores import Scores, raise_body, raise_surroundings, raise_use, total
from pr_verdict.context.related.sources import MAX_LINE, SourceFile
from pr_verdict.repo.search import Occurrences

SourceLine = tuple[SourceFile, int]

FLOOR = 0.01  # a line that scores less is padding
FAINT = 0.001  # uses that score less are not even added up

ENCLOSING = 0.35  # the function around an edit
DEFINITION = 0.12  # of a name that the change touches
LOCAL_NAME = 0.5  # a plain word may be another variable in another function
# A name's weight is divided by its number of uses to this power: a few uses say far more than many.
SHARING = 1.5
FILE_SHARING = 0.6  # in choosing files to read, where look-alikes may be made of common names
COMMON = 300  # a name with more uses than this, weighted by their nearness, says nothing


class _Uses(NamedTuple):
    """Of one name in one file, outside the diff."""

    lines: list[int]
    weight: float
    crowd: float  # one more than the name's uses in all files


class Ranking:
    """The scores for one group of changed files."""

    def __init__(
        self,
        clues: Clues,
        shown: Mapping[str, set[int]],
        found: Occurrences,
        changed: Mapping[str, SourceFile],
    ) -> None:
        """`found` covers the repository. Names that were not searched for count only in their own file."""
        self._clues = clues
        self._shown = shown
        self._nearness = Nearness(clues.edits)
        self._uses: dict[str, dict[str, _Uses]] = defaultdict(dict)  # path, name
        for name in clues.names:
            if name in found:
                self._add_uses(name, found[name], 1.0)
        for name, places in self._local_uses(changed, found).items():
            self._add_uses(name, places, LOCAL_NAME)

    def promise(self) -> dict[str, float]:
        """For each file, how much reading it is likely to give."""
        return {
            path: sum(uses.weight / uses.crowd**FILE_SHARING for uses in by_name.values())
            for path, by_name in self._uses.items()
        }

    def scores(self, sources: Mapping[str, SourceFile], index: LineIndex) -> dict[str, Scores]:
        read = [sources[path] for path in dict.fromkeys([*self._clues.edits, *self._uses]) if path in sources]
        places: dict[str, list[SourceLine]] = defaultdict(list)
        for source in read:
            for name, uses in self._uses[source.path].items():
                places[name] += [(source, line) for line in uses.lines]
        alike, bodies = index.look_alikes(self._clues, self._shown, self._nearness), self._bodies(places)
        scores = {}
        for source in read:
            layers = [self._near_edits(source), alike.get(source.path, {}), bodies[source.path]]
            scores[source.path] = total([*layers, *self._near_uses(source)])
        return scores

    def _affinity(self, name: str, path: str) -> float:
        return self._clues.weights[path] if path in self._clues.names[name] else self._nearness[path]

    def _add_uses(self, name: str, places: Mapping[str, list[int]], factor: float) -> None:
        unseen = {
            path: [line for line in lines if line not in self._shown[path]] if path in self._shown else lines
            for path, lines in places.items()
        }
        affinity = {path: self._affinity(name, path) for path, lines in unseen.items() if lines}
        crowd = 1 + sum(affinity[path] * len(unseen[path]) for path in affinity)
        if crowd <= COMMON:
            weight = factor * self._clues.weight(name)
            for path in affinity:
                self._uses[path][name] = _Uses(unseen[path], weight * affinity[path], crowd)

    def _local_uses(self, changed: Mapping[str, SourceFile], searched: Occurrences) -> Occurrences:
        names = self._clues.names
        uses: Occurrences = defaultdict(dict)
        for path in filter(changed.__contains__, self._clues.edits):
            for number, line in enumerate(changed[path].lines, 1):
                if number not in self._shown[path]:
                    for name in dict.fromkeys(WORD.findall(line[:MAX_LINE])):
                        if name in names and name not in searched and path in names[name]:
                            uses[name].setdefault(path, []).append(number)
        return uses

    def _bodies(self, places: Mapping[str, list[SourceLine]]) -> dict[str, Scores]:
        """Namesakes share a score, since at most one of them is meant."""
        bodies: dict[str, Scores] = defaultdict(dict)
        for name, uses in places.items():
            weight = DEFINITION * self._clues.weight(name)
            if weight < FLOOR / 2:
                continue
            defined = [
                (source, found) for source, line in uses if (found := source.definition_at(line, name))
            ]
            for source, definition in defined:
                score = weight * self._affinity(name, source.path) ** 0.5 / len(defined)
                if score >= FAINT:
                    raise_body(bodies[source.path], source, definition, score)
        return bodies

    def _near_edits(self, source: SourceFile) -> Scores:
        scores: Scores = {}
        for edit in self._clues.edits.get(source.path, []):
            raise_surroundings(
                scores, source, edit.start, edit.end, ENCLOSING * self._clues.weights[source.path]
            )
        return scores

    def _near_uses(self, source: SourceFile) -> list[Scores]:
        """A layer for each name, since different names add up and repeats of one do not."""
        layers: list[Scores] = []
        for uses in self._uses[source.path].values():
            if (score := uses.weight / uses.crowd**SHARING) >= FAINT:
                layers.append({})
                for line in uses.lines:
                    raise_use(layers[-1], source, line, score)
        return layers
