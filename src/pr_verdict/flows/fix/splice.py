"""Replaces lines of a file and leaves every other byte as it was."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Self

from pr_verdict.text import decode, split_lines

# `decode` drops the mark, and calls both orders of UTF-16 by one name.
MARKS = {codecs.BOM_UTF8: "utf_8", codecs.BOM_UTF16_LE: "utf_16_le", codecs.BOM_UTF16_BE: "utf_16_be"}


@dataclass(frozen=True)
class SavedText:
    mark: bytes
    encoding: str
    lines: tuple[str, ...]  # with their endings

    @classmethod
    def of(cls, data: bytes) -> Self:
        """Raises `ValueError` for a file that could not be written back byte for byte."""
        mark = next((mark for mark in MARKS if data.startswith(mark)), b"")
        encoding = MARKS.get(mark) or decode(data).encoding
        text = data[len(mark) :].decode(encoding)
        whole = cls(mark, encoding, tuple(re.findall(r"[^\n]*\n|[^\n]+", text)))
        if "\0" in text or whole.encode() != data:
            raise ValueError("its encoding is unknown")
        return whole

    def encode(self) -> bytes:
        return self.mark + "".join(self.lines).encode(self.encoding)

    @property
    def bare_lines(self) -> list[str]:
        return split_lines("".join(self.lines))

    def with_lines(self, span: range, new: Sequence[str]) -> Self:
        """Each new line ends as the line in its place did, and the last as the last did."""
        old = self.lines[span.start : span.stop]
        if any("\r" in line.rstrip("\r\n") for line in old):
            raise ValueError("its lines end in a bare carriage return")
        if not new:
            return self._spliced(span, ())
        endings = [line[len(line.rstrip("\r\n")) :] for line in self.lines[: span.stop]]
        usual = next(filter(None, reversed(endings)), "\n")
        own = [*endings[span.start : -1], *[usual] * len(new)][: len(new) - 1]
        return self._spliced(span, [line + end for line, end in zip(new, [*own, endings[-1]], strict=True)])

    def without(self, fixed: Self, span: range, old: Sequence[str]) -> Self:
        """This later version of `fixed`, with `old` back in place of the lines that were at `span`."""
        written = fixed.lines[span.start : span.stop]
        if self._copies_of(written) > fixed._copies_of(written):
            raise ValueError("the fixed lines were copied, so it is unclear which are the fix")
        for before, now, size in SequenceMatcher(None, fixed.lines, self.lines).get_matching_blocks():
            if before <= span.start and span.stop <= before + size:
                return self._spliced(range(span.start + now - before, span.stop + now - before), old)
        raise ValueError("the fixed lines were edited")

    def _copies_of(self, run: tuple[str, ...]) -> int:
        return sum(self.lines[start : start + len(run)] == run for start in range(len(self.lines)))

    def _spliced(self, span: range, lines: Sequence[str]) -> Self:
        return replace(self, lines=(*self.lines[: span.start], *lines, *self.lines[span.stop :]))
