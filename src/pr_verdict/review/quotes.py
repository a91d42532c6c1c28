"""Finds quoted code and quoted words in a text, whatever became of their spacing."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, islice
from typing import NamedTuple

ELIDED_LINE = re.compile(r"^\s*(?://|#)?\s*(?:\.\.\.|…)\s*$", re.MULTILINE)
ELISION = re.compile(r"\[?(?:\.\.\.|…)\]?")
FENCE = re.compile(r"\A\s*```.*\n|\n\s*```\s*\Z")
LINE_NUMBER = re.compile(r"^\s*L?\d+\s*[:|]", re.MULTILINE)
LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|「([^」]+)」')
SENTENCE_END = re.compile(r"[.!?;:。！？；：|]")
PLAIN_MARKS = str.maketrans("‘’“”`'–—−", '""""""---')  # one character each, so that positions hold

WIDEST_GAP = 4_000  # characters that an elision may stand for
SKIPPED_LINES_GAP = 600  # and that may lie between two lines that a quote shows as neighbours
MOST_MATCHES = 1_000
FEWEST_LETTERS = 8  # fewer would be found in any document
WIDE_LETTER = 3  # a Chinese or Japanese character says about as much as three letters
FEWEST_NEAR_CHARACTERS = 8  # a shorter quote is like too many lines
SHORTEST_RUN = 4  # shorter runs of characters are shared by chance
LEAST_LIKENESS = 0.75  # a slip of the pen passes; another statement does not
LONGEST_COMPARED = 400  # characters of a line; comparing is quadratic


class Match(NamedTuple):
    first: int  # indexes into the lines searched
    last: int
    before: int  # characters other than spaces ahead of the quote on its first line
    after: int  # and behind it on its last
    exact: bool  # False when the quote differs from the text by more than spacing


class Haystack:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = [_bare(line) for line in lines]
        self._text = "".join(self._lines)
        self._ends = list(accumulate(map(len, self._lines)))

    def matches(self, quote: str) -> list[Match]:
        """Where the quote stands word for word, allowing for fences, diff marks and elided lines."""
        for form in _forms(quote):
            for pieces in ([form], ELIDED_LINE.split(form)):
                is_exact = form == quote and len(pieces) == 1
                spans = _spans(self._text, pieces, WIDEST_GAP)
                if found := [self._match(start, end, is_exact) for start, end in spans]:
                    return found
        return []

    def near_matches(self, quote: str) -> list[Match]:
        """Where a quote stands that the model shortened, retyped or got slightly wrong."""
        text = self._text.translate(PLAIN_MARKS)
        forms = [LINE_NUMBER.sub("", form).translate(PLAIN_MARKS) for form in _forms(quote)]
        for form in forms:
            elided = ELISION.split(form)
            by_line = [line for piece in elided for line in piece.split("\n")]
            if len(_bare("".join(elided))) < FEWEST_NEAR_CHARACTERS and len(elided) > 1:
                continue
            for pieces, gap in (([form], 0), (elided, WIDEST_GAP), (by_line, SKIPPED_LINES_GAP)):
                if found := [self._match(start, end, False) for start, end in _spans(text, pieces, gap)]:
                    return found
        return self._likest(FENCE.sub("", quote))

    def _likest(self, quote: str) -> list[Match]:
        """The runs of lines that hold most of the quote, if any holds enough of it."""
        wanted = [bare[:LONGEST_COMPARED] for line in quote.split("\n") if (bare := _bare(line))]
        size = sum(map(len, wanted))
        if size < FEWEST_NEAR_CHARACTERS:
            return []
        longest = max(wanted, key=len)
        reach = 2 * len(wanted)  # leaves room for lines that the quote skips
        runs = []
        for anchor in self._lines_like(longest):
            window = range(max(0, anchor - reach), min(len(self._lines), anchor + reach + 1))
            nearest_first = sorted(window, key=lambda index: abs(index - anchor))
            runs.append(self._run(wanted, nearest_first if len(wanted) > 1 else [anchor]))
        best = max((found for found, _ in runs), default=0.0)
        return [match for found, match in runs if found == best and found >= LEAST_LIKENESS * size]

    def _lines_like(self, wanted: str) -> list[int]:
        matcher = SequenceMatcher(None, b=wanted, autojunk=False)
        alike = (index for index in range(len(self._lines)) if self._likeness(matcher, index))
        return list(islice(alike, MOST_MATCHES))

    def _run(self, wanted: Sequence[str], window: Sequence[int]) -> tuple[float, Match]:
        """How many characters of the quote the window holds, and the lines that hold them."""
        found, hits = 0.0, []
        for line in wanted:
            matcher = SequenceMatcher(None, b=line, autojunk=False)
            scores = [self._likeness(matcher, index) for index in window]
            if best := max(scores):
                found += best * len(line)
                hits.append(window[scores.index(best)])
        return found, Match(min(hits), max(hits), 0, 0, exact=False)

    def _likeness(self, matcher: SequenceMatcher[str], index: int) -> float:
        """From `LEAST_LIKENESS` to 1, or else 0."""
        matcher.set_seq1(self._lines[index][:LONGEST_COMPARED])
        for bound in (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio):  # the cheapest first
            if (likeness := bound()) < LEAST_LIKENESS:
                return 0.0
        return likeness

    def _match(self, start: int, end: int, exact: bool) -> Match:
        first, last = bisect_right(self._ends, start), bisect_right(self._ends, end - 1)
        line_start = self._ends[first - 1] if first else 0
        return Match(first, last, start - line_start, self._ends[last] - end, exact)


def has_much_in_common(quote: str, text: str) -> bool:
    """Whether most of a quote is in a text, or most of the text is in the quote."""
    quote, text = _bare(ELISION.sub("", quote))[:LONGEST_COMPARED], _bare(text)[:LONGEST_COMPARED]
    blocks = SequenceMatcher(None, quote, text, autojunk=False).get_matching_blocks()
    common = sum(block.size for block in blocks if block.size >= SHORTEST_RUN)
    holds_the_text = common >= max(FEWEST_NEAR_CHARACTERS, LEAST_LIKENESS * len(text))
    return holds_the_text or common >= max(SHORTEST_RUN, LEAST_LIKENESS * len(quote))


def line_of_words(evidence: str, text: str) -> int:
    """The line on which the cited words start, or 0. Case, punctuation and markup do not count."""
    lines = text.split("\n")
    haystack = Haystack([_letters(line) for line in lines])
    quoted = ["".join(groups) for groups in QUOTED.findall(evidence)]
    after_colon = re.split(r": |：", evidence, maxsplit=1)[-1]
    for words in (evidence, *quoted, after_colon):
        letters = _letters(words)
        if _weight(letters) < FEWEST_LETTERS:
            number = _line_of_sentence(letters, lines)
        else:
            found = haystack.matches("\n...\n".join(map(_letters, ELISION.split(words))))
            number = found[0].first + 1 if found else 0
        if number:
            return number
    return 0


def _line_of_sentence(letters: str, lines: Sequence[str]) -> int:
    """A very short citation counts only where it is a whole sentence, such as "No eval"."""
    for number, line in enumerate(lines, 1):
        if letters and letters in map(_letters, SENTENCE_END.split(line)):
            return number
    return 0


def _forms(quote: str) -> list[str]:
    unfenced = FENCE.sub("", quote)
    # A model writes é as one character even where the file, saved on a Mac, has two.
    return list(dict.fromkeys([quote, unfenced, *_unmarked(unfenced), unicodedata.normalize("NFD", quote)]))


def _spans(text: str, pieces: Sequence[str], widest_gap: int) -> list[tuple[int, int]]:
    """The start and end of each stretch of the text that holds the pieces in order."""
    bare = [_bare(piece) for piece in pieces if _bare(piece)]
    spans: dict[int, int] = {}
    for start, end in islice(_stretches(text, bare, widest_gap), MOST_MATCHES):
        spans[end] = start  # of several that end together, the shortest
    return [(start, end) for end, start in spans.items()]


def _stretches(text: str, pieces: Sequence[str], widest_gap: int) -> Iterator[tuple[int, int]]:
    start = text.find(pieces[0]) if pieces else -1
    while start >= 0:
        end = start + len(pieces[0])
        for piece in pieces[1:]:
            position = text.find(piece, end, end + widest_gap + len(piece))
            if position < 0:
                break
            end = position + len(piece)
        else:
            yield start, end
        start = text.find(pieces[0], start + 1)


def _bare(text: str) -> str:
    return re.sub(r"[\s␍␀\0]+", "", text)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", LINK_TARGET.sub("", text)).casefold())


def _weight(letters: str) -> int:
    return sum(WIDE_LETTER if unicodedata.east_asian_width(letter) == "W" else 1 for letter in letters)


def _unmarked(quote: str) -> list[str]:
    """The new side and the old side of a quote that was copied with its + and - marks."""
    lines = quote.split("\n")
    if not any(line.startswith(("+", "-")) for line in lines):
        return []
    sides = []
    for kept, dropped in ("+-", "-+"):
        sides.append("\n".join(line.removeprefix(kept) for line in lines if not line.startswith(dropped)))
    return sides
