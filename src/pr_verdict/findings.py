"""A finding within one review.

It starts as a model's `Candidate` (review/replies.py), becomes a `Finding` once it is checked against git,
and a `RuledFinding` once it is verified. Across reviews it is a `TrackedFinding` (tracking/finding.py).
"""

from dataclasses import dataclass
from typing import Literal

from pr_verdict.text import squeeze

Reason = Literal["bug", "CLAUDE.md", "git history", "code comments", "spec", "plan"]
Priority = Literal["P0", "P1", "P2", "P3"]
Disposition = Literal["confirmed", "intentional", "false_positive", "duplicate", "fixed"]

SPEC_TYPES = ("MISSING_IMPL", "EXTRA_IMPL", "SPEC_DEV", "DOC_INCON", "OUTDATED_DOC", "AMBIGUOUS")
EXCUSABLE_SPEC_TYPES = ("EXTRA_IMPL", "SPEC_DEV")
PLAN_CHECKS = ("phases", "scope", "dependencies", "success criteria", "risks", "effort")
DESCRIPTION_KEPT = 1_000  # characters of a description that later runs still have


@dataclass(frozen=True)
class Place:
    path: str
    start: int = 0  # 0 stands for the whole file
    end: int = 0
    removed: bool = False  # the lines are the base's, which the change takes out
    commit: str = ""  # the one whose lines these are

    def __str__(self) -> str:
        return f"{self.path}:{self.start}-{self.end}" if self.start else self.path

    @property
    def short(self) -> str:
        return f"{self.path}:{self.start}" if self.start and self.start == self.end else str(self)

    def overlaps(self, other: "Place") -> bool:
        same_side = (self.path, self.removed, self.commit) == (other.path, other.removed, other.commit)
        return same_side and self.start <= other.end and other.start <= self.end


@dataclass(frozen=True)
class Source:
    """Where a finding's evidence was found: a commit, a line of a file in a commit, or a page."""

    commit: str = ""
    path: str = ""
    line: int = 0
    url: str = ""


@dataclass(frozen=True)
class Finding:
    """A defect, as checked against git: its place and its quote are git's, not the model's."""

    title: str
    description: str
    place: Place
    severity: int
    reason: Reason = "bug"
    priority: Priority = "P2"
    quote: str = ""
    evidence: str = ""
    source: Source | None = None  # where the evidence stands
    look_up: tuple[str, ...] = ()
    suggestion: str = ""  # whole lines that replace those of `place`
    domain: str = ""
    type: str = ""  # one of SPEC_TYPES
    check: str = ""  # one of PLAN_CHECKS
    ungrounded_reason: str = ""  # what git could not bear out

    @property
    def is_pressing(self) -> bool:
        return self.priority in ("P0", "P1")

    @property
    def rank(self) -> tuple[bool, str, int, str, int]:
        """Sorts what matters most first."""
        is_ungrounded = bool(self.ungrounded_reason)
        return is_ungrounded, self.priority, -self.severity, self.place.path, self.place.start

    @property
    def wording(self) -> tuple[Place, str]:
        """Equal for the same words about the same lines, which takes no verifier to call a repeat."""
        return self.place, squeeze(self.description[:DESCRIPTION_KEPT]).casefold()


@dataclass(frozen=True)
class Opinion:
    """One verifier's view of a finding."""

    model: str
    disposition: Disposition
    severity: int
    explanation: str
    priority: Literal[Priority, ""] = ""


@dataclass(frozen=True)
class RuledFinding:
    """A finding with its final score, and how that came about."""

    finding: Finding
    disposition: Disposition | Literal["unverified"]
    explanation: str = ""
    raised_by: tuple[str, ...] = ()
    opinions: tuple[Opinion, ...] = ()
    finder_severity: int = 0
    paths_shown: tuple[str, ...] = ()  # the files that the ruling can rest on
    duplicate_of: str = ""  # the id of an earlier finding that is the same defect
