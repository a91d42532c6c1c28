"""Turns ranked lines into excerpts that fit a budget."""

from collections.abc import Mapping
from dataclasses import dataclass

from pr_verdict.context.related.sources import SourceFile
from pr_verdict.text import line_spans

# What a prompt spends, beyond the lines, on a file's header and on the line number before each run.
FILE_OVERHEAD = 20
RUN_OVERHEAD = 8
SMALL_GAP = 2  # so few lines between two runs cost about as much as saying that they are left out


@dataclass(frozen=True)
class Excerpt:
    path: str
    start: int  # counts from 1, at the head
    lines: tuple[str, ...]


class Selection:
    """The lines chosen for one prompt."""

    def __init__(self, shown: Mapping[str, set[int]]) -> None:
        self._shown = shown
        self._chosen: dict[SourceFile, set[int]] = {}

    def take(self, source: SourceFile, line: int, allowance: int) -> int | None:
        """Adds a line, under the first line of each definition around it. The cost, or None if too much."""
        chosen = self._chosen.get(source, set())
        shown = self._shown.get(source.path, ())
        if line in chosen or line in shown:
            return 0
        wanted = {line, *(scope.line for scope in source.scopes(line))}
        for step in (-1, 1):
            reach = next((n for n in range(1, SMALL_GAP + 2) if line + n * step in chosen), 0)
            wanted.update(range(line, line + reach * step, step))
        new = {n for n in wanted if n not in chosen and n not in shown and source.may_show(n)}
        if line not in new:
            return 0
        cost = 0 if chosen else len(source.path) + FILE_OVERHEAD
        for number in new:
            runs = (number - 1 not in chosen and number - 1 not in new) - (number + 1 in chosen)
            cost += len(source.lines[number - 1]) + 1 + runs * RUN_OVERHEAD
        if cost > allowance:
            return None
        self._chosen.setdefault(source, chosen).update(new)
        return cost

    def excerpts(self) -> list[Excerpt]:
        """The best file first, and each file from top to bottom."""
        found = []
        for source, chosen in self._chosen.items():
            for first, last in line_spans(chosen):
                filled = [number for number in range(first, last + 1) if source.lines[number - 1].strip()]
                if filled:
                    found.append(
                        Excerpt(source.path, filled[0], tuple(source.lines[filled[0] - 1 : filled[-1]]))
                    )
        return found
