"""Fits a model's replacement to the whole lines that it replaces, so that it applies cleanly."""

import re
from collections.abc import Sequence

from pr_verdict.credentials import MASK
from pr_verdict.repo.kinds import is_notebook
from pr_verdict.review.locate import Located
from pr_verdict.review.quotes import FENCE, Match
from pr_verdict.settings.secrets import OWN_KEY
from pr_verdict.text import split_lines, squeeze

TRAILING_COMMENT = re.compile(r"\s+(#|//) ")


def may_rewrite(located: Located, new: str) -> bool:
    """False where that would write a mask, or a notebook's source without its JSON, into the user's file."""
    has_mask = any(MASK.search(text) or OWN_KEY in text for text in (new, *located.lines))
    return not (located.place.removed or has_mask or is_notebook(located.place.path))


def fit(suggestion: str, old: Sequence[str], match: Match) -> str:
    """Whole lines to put in place of the matched ones, or "" where that cannot be done safely."""
    new = split_lines(suggestion.replace("␍", "").strip("\r\n"))
    if not match.exact or not suggestion.strip() or not new:
        return ""
    if FENCE.match(suggestion) and not any("```" in line for line in old):
        return ""  # the model's own wrapping, or a fence that the file should get: there is no telling
    before = _leading(old[0], match.before)
    after = _leading(old[-1][::-1], match.after)[::-1] if match.after else ""
    # Given part of a line, a model may replace that part or the whole line. Only clear cases are taken.
    if match.before and not squeeze(new[0]).startswith(squeeze(before)):
        return ""
    if TRAILING_COMMENT.match(after) and not squeeze(new[-1]).endswith(squeeze(after)):
        new[-1] = new[-1].rstrip() + after
    elif after and not (match.before and squeeze(new[-1]).endswith(squeeze(after))):
        return ""
    if _indent(old[0]) and not _indent(new[0]) and squeeze(" ".join(new)) != squeeze(" ".join(old)):
        new = _indented(new, _indent(old[0]))
    return "" if new == list(old) else "\n".join(new)


def _leading(line: str, characters: int) -> str:
    """The start of the line, up to and with the spaces behind its first so many other characters."""
    marks = [mark.start() for mark in re.finditer(r"\S", line)]
    return line[: marks[characters]] if characters < len(marks) else line


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _indented(lines: list[str], indent: str) -> list[str]:
    """Puts back the indentation that a model dropped, from the first line alone or from them all."""
    rest = [line for line in lines[1:] if line.strip()]
    opens_block = lines[0].rstrip().endswith((":", "{", "(", "["))
    in_place = all(line.startswith(indent) for line in rest) and not (
        opens_block and rest and _indent(rest[0]) == indent
    )
    return [
        indent + lines[0],
        *(line if in_place or not line.strip() else indent + line for line in lines[1:]),
    ]
