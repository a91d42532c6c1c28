"""Path patterns as in .gitignore."""

import re
from collections.abc import Callable, Iterable
from functools import cache

from pr_verdict.errors import InputError


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    return _compiled(tuple(globs))


@cache
def _compiled(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    if not patterns:
        return lambda _: False
    from pathspec import GitIgnoreSpec  # most runs have no pattern, and need not import it

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except (ValueError, re.error) as error:
        raise InputError(f"{error}. Write patterns as in .gitignore, with `\\[` for a bracket.") from None
