"""Scores for the lines of one file. Each spreads from the line that earned it, and fades with distance."""

from collections.abc import Iterable

from pr_verdict.context.related.outline import Definition
from pr_verdict.context.related.sources import SourceFile

Scores = dict[int, float]  # by line

# A score halves at this many lines from what earned it.
FUNCTION_REACH = 25
NEIGHBOUR_REACH = 12
BODY_REACH = 20
USE_REACH = 8
REACHES = 8  # and is not spread further than so many times that

NEIGHBOUR = 0.2  # beside an edit, whether or not in its function


def raise_use(scores: Scores, source: SourceFile, line: int, score: float, reach: int = USE_REACH) -> None:
    """The lines around a use, within its function."""
    function = source.function_at(line)
    window = 3 * reach if function else 2
    first, last = (function.line, function.end) if function else (1, len(source.lines))
    lines = range(max(first, line - window), min(last, line + window) + 1)
    _raise(scores, lines, (line - 1, line + 1), score, reach)


def raise_body(scores: Scores, source: SourceFile, definition: Definition, score: float) -> None:
    """A definition with its comments, the start before the rest."""
    reach = BODY_REACH if definition.is_function else BODY_REACH // 3
    lines = range(source.top(definition), definition.end + 1)
    _raise(scores, lines, (definition.line, definition.line), score, reach)


def raise_surroundings(scores: Scores, source: SourceFile, start: int, end: int, score: float) -> None:
    """The functions that hold these lines, and less so whatever else is beside them."""
    _raise(scores, range(1, len(source.lines) + 1), (start, end), score * NEIGHBOUR, NEIGHBOUR_REACH)
    for function in filter(None, dict.fromkeys([source.function_at(start), source.function_at(end)])):
        top = source.top(function)
        _raise(scores, range(top, function.end + 1), (start, end), score, FUNCTION_REACH)
        _raise(scores, range(top, function.line + 1), (top, function.line), score / 2, FUNCTION_REACH)


def total(layers: Iterable[Scores]) -> Scores:
    summed: Scores = {}
    for layer in layers:
        for line, score in layer.items():
            summed[line] = summed.get(line, 0.0) + score
    return summed


def _raise(scores: Scores, lines: range, peak: tuple[int, int], score: float, reach: int) -> None:
    first, last = peak
    for line in range(max(lines.start, first - REACHES * reach), min(lines.stop, last + REACHES * reach + 1)):
        distance = first - line if line < first else line - last if line > last else 0
        value = score * reach / (reach + distance)
        if value > scores.get(line, 0.0):
            scores[line] = value
