"""The function around a line, from indentation alone, so that the judge does not lean on the product."""

import re
from collections.abc import Sequence

# Holds functions, and is too wide to stand for one.
CONTAINER = re.compile(r"\s*(?:[\w()]+ +)*(class|impl|trait|mod|interface|namespace|enum)[ <]")
# Its indentation says nothing: blank, a comment, a directive, a label, or the rest of a signature.
ASIDE = re.compile(r"\s*($|#|//|/?\*|\)|\{\s*$|where\b)|\w+:\s*$")


def function_around(lines: Sequence[str], number: int) -> tuple[int, int]:
    """The first and last line of the outermost block that holds line `number` and is no container."""
    if not 1 <= number <= len(lines):
        return number, number
    first = number
    depth = None
    for above in range(number, 0, -1):
        line = lines[above - 1]
        if ASIDE.match(line) or (depth is not None and _indent(line) >= depth):
            continue
        if CONTAINER.match(line):
            break
        first, depth = above, _indent(line)
    if depth is None:
        return number, number
    for below in range(number + 1, len(lines) + 1):
        line = lines[below - 1]
        if not ASIDE.match(line) and _indent(line) <= depth:
            return first, below - 1
    return first, len(lines)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
