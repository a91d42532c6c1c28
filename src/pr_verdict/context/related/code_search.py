"""Chooses related code for the finder, and answers the verifier's look-ups."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from pr_verdict.context.related.clues import Clues, read_clues, shown_lines
from pr_verdict.context.related.likeness import LineIndex
from pr_verdict.context.related.lookup import look_up, surroundings
from pr_verdict.context.related.places import Nearness, importance
from pr_verdict.context.related.ranking import FLOOR, Ranking
from pr_verdict.context.related.scores import Scores
from pr_verdict.context.related.selection import Excerpt, Selection
from pr_verdict.context.related.sources import SourceFile, Sources
from pr_verdict.repo.diff import FileChange
from pr_verdict.repo.repository import Repository
from pr_verdict.repo.search import find_words

LinesOfFile = tuple[str, int, int]  # a path, with a first line and a last

# A small change needs many times its size to be understood; a large one is mostly its own context.
BASE_BUDGET = 8_000
BUDGET_SCALE = 750
BUDGET_POWER = 0.4

# No budget could show something for more than these, so the work stops growing there.
MAX_CHANGED_FILES = 400
MAX_SEARCHED_NAMES = 1500

# Of the unchanged files, the most promising are read: this many, and more as the budget grows.
FILES_READ = 10
BUDGET_PER_FILE_READ = 1600


def related_budget(diff_characters: int) -> int:
    """Characters of related code for a whole review."""
    return BASE_BUDGET + int(BUDGET_SCALE * diff_characters**BUDGET_POWER)


class CodeSearch:
    """Searches the files at `head` that `may_send` allows. Threads may share it."""

    def __init__(self, repo: Repository, head: str, may_send: Callable[[str], bool]) -> None:
        self._sources = Sources(repo, head, may_send)

    def sources(self, paths: Iterable[str]) -> dict[str, SourceFile]:
        """Those of the files that may be sent."""
        return self._sources.read(paths)

    def related(self, groups: Sequence[Sequence[FileChange]], budget: int) -> list[list[Excerpt]]:
        """For each group, the best lines that its hunks do not show. The groups compete for one budget."""
        paths = _leading_paths(groups)
        if not paths or budget <= 0:
            return [[] for _ in groups]
        changed = self._sources.read(paths)
        top = max(paths.values())
        clues = [read_clues([f for f in group if f.path in paths], changed, top) for group in groups]
        shown = [shown_lines(group) for group in groups]
        found = find_words(self._sources.repo, self._sources.head, _best_names(clues), self._sources.allows)
        rankings = [Ranking(*pair, found, changed) for pair in zip(clues, shown, strict=True)]
        promise: Counter[str] = Counter()
        for ranking in rankings:
            promise.update(ranking.promise())
        others = sorted((path for path in promise if path not in changed), key=lambda path: -promise[path])
        sources = changed | self._sources.read(others[: FILES_READ + budget // BUDGET_PER_FILE_READ])
        index = LineIndex(source for source in sources.values() if importance(source.path) >= top / 2)
        scores = [ranking.scores(sources, index) for ranking in rankings]
        return _best_lines(scores, [Selection(lines) for lines in shown], sources, budget)

    def look_up(
        self,
        names: Sequence[str],
        around: Sequence[LinesOfFile],
        shown: Sequence[FileChange],
        budget: int,
    ) -> list[Excerpt]:
        """The functions around each (path, start, end), and each name's definitions and then its uses."""
        sources = self._sources.read(path for path, _, _ in around)
        wishes = [surroundings(sources[path], start, end) for path, start, end in around if path in sources]
        wishes += look_up(self._sources, names, Nearness([*sources, *(file.path for file in shown)]))
        selection = Selection(shown_lines(shown))
        lines = [iter(wish) for wish in wishes]
        turns = [(0, index) for index in range(len(wishes))]  # whichever has had least goes next
        while turns:
            spent, index = heapq.heappop(turns)
            if (line := next(lines[index], None)) and (cost := selection.take(*line, budget)) is not None:
                budget -= cost
                heapq.heappush(turns, (spent + cost, index))
        return selection.excerpts()


def _leading_paths(groups: Sequence[Sequence[FileChange]]) -> dict[str, float]:
    """The changed files most in need of context, with their importance."""
    files = [file for group in groups for file in group if file.hunks]
    files.sort(key=lambda file: (-importance(file.path), file.old is None))
    return {file.path: importance(file.path) for file in files[:MAX_CHANGED_FILES]}


def _best_names(groups: Sequence[Clues]) -> list[str]:
    weights: dict[str, float] = {}
    for clues in groups:
        for name in clues.searchable & clues.names.keys():
            weights[name] = max(weights.get(name, 0.0), clues.weight(name))
    return sorted(weights, key=lambda name: (-weights[name], -len(name), name))[:MAX_SEARCHED_NAMES]


def _best_lines(
    scores: Sequence[dict[str, Scores]],
    selections: Sequence[Selection],
    sources: dict[str, SourceFile],
    budget: int,
) -> list[list[Excerpt]]:
    ranked = sorted(
        (-score, group, path, line)
        for group, by_path in enumerate(scores)
        for path, by_line in by_path.items()
        for line, score in by_line.items()
        if score >= FLOOR
    )
    for _, group, path, line in ranked:
        cost = selections[group].take(sources[path], line, budget)
        if cost is None:
            break
        budget -= cost
    return [selection.excerpts() for selection in selections]
