"""What a review reported, in the benchmark's own terms, whichever tool made it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from benchmarks.quality.digests import digest

ShownAs = Literal["block", "note", "fold", "hidden"]


@dataclass(frozen=True)
class Reported:
    path: str  # empty for a remark on the whole change
    start: int  # 0 stands for the whole file
    end: int
    title: str
    description: str
    shown_as: ShownAs
    score: int | None = None  # pr-agent gives none
    priority: str = ""
    disposition: str = ""
    explanation: str = ""
    look_up: tuple[str, ...] = ()

    @property
    def place(self) -> str:
        if self.start:
            return f"{self.path}:{self.start}-{self.end}"
        return self.path or "the whole change"

    @property
    def claim(self) -> str:
        """Names all that a judge is told, so that a new score or mode needs no new grade."""
        return digest(self.place, self.description)[:16]


@dataclass(frozen=True)
class Usage:
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # US dollars at list prices


@dataclass(frozen=True)
class Outcome:
    findings: list[Reported]
    usage: Usage
    rounds: int  # model calls one after another


class Excerpt(NamedTuple):
    path: str
    start: int
    lines: tuple[str, ...]
