"""A scripted model that quotes random passages of a change."""

import random
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.harness.changes import File, Line
from benchmarks.harness.script import answer, shown_to_finder
from standins.models import Call
from standins.reviewer import candidate, is_verifying

KINDS = ("added", "removed", "multi-line", "removed multi-line", "context")
MOST_LINES = 5
LONGEST_LINE = 300  # characters; a model quotes briefly


@dataclass(frozen=True)
class Passage:
    title: str
    kind: str
    file: File
    lines: Sequence[Line]

    def __str__(self) -> str:
        return f"the {self.kind} passage at {self.location}, {self.quote!r},"

    @property
    def side(self) -> str:
        return "LEFT" if self.kind.startswith("removed") else "RIGHT"

    @property
    def span(self) -> tuple[int, int]:
        return self.lines[0].number, self.lines[-1].number

    @property
    def location(self) -> str:
        return f"{self.file.path}:{self.span[0]}-{self.span[1]}"

    @property
    def quote(self) -> str:
        return "\n".join(line.text.removesuffix("\r") for line in self.lines)

    @property
    def addition(self) -> str:
        """The suggestion keeps the quoted lines and adds this one."""
        last = self.lines[-1].text
        return f"{last.removesuffix(last.lstrip())}suggested({self.title!r})"

    @property
    def as_candidate(self) -> dict[str, object]:
        words = {"title": self.title, "description": f"{self.title} fails on an empty list."}
        return candidate(self.location, self.quote, suggestion=f"{self.quote}\n{self.addition}", **words)


def choose_passages(files: Sequence[File], chance: random.Random) -> list[Passage]:
    """One of each kind at most, and no two from one hunk, which could fairly be merged as duplicates."""
    hunks = [(file, hunk) for file in files if not file.path.endswith(".ipynb") for hunk in file.hunks]
    chance.shuffle(hunks)
    passages: list[Passage] = []
    for kind in chance.sample(KINDS, len(KINDS)):
        for index, (file, hunk) in enumerate(hunks):
            if choices := [lines for lines in _runs(hunk, kind) if _is_quotable(lines)]:
                passage = Passage(f"Passage {len(passages) + 1}", kind, file, chance.choice(choices))
                if all(other.quote.split() != passage.quote.split() for other in passages):
                    passages.append(passage)
                del hunks[index]
                break
    return passages


def _runs(hunk: Sequence[Line], kind: str) -> Iterator[Sequence[Line]]:
    mark = "-" if kind.startswith("removed") else " " if kind == "context" else "+"
    side = [line for line in hunk if (line.mark == "-") == (mark == "-")]
    for size in range(2, MOST_LINES + 1) if "multi" in kind else [1]:
        for start in range(len(side) - size + 1):
            lines = side[start : start + size]
            if lines[-1].number - lines[0].number == size - 1 and any(line.mark == mark for line in lines):
                yield lines


def _is_quotable(lines: Sequence[Line]) -> bool:
    is_plain = all(len(line.text) <= LONGEST_LINE and "\ufffd" not in line.text for line in lines)
    return is_plain and bool(lines[0].text.strip() and lines[-1].text.strip())


class Quoter:
    """Reports each passage once, in the first call that shows it."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages, self._lock = passages, threading.Lock()
        self.reported: list[Passage] = []

    def __call__(self, call: Call) -> object:
        if is_verifying(call):
            return answer(call, [])
        shown = shown_to_finder(call)
        with self._lock:
            due = [
                passage
                for passage in self._passages
                if passage not in self.reported
                and all(line.text.strip() in shown.get(passage.file.path, ()) for line in passage.lines)
            ]
            self.reported += due
        return [passage.as_candidate for passage in due]
