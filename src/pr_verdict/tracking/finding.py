"""A finding that is followed from one review to the next. transitions.py moves it between its states."""

from dataclasses import dataclass
from enum import StrEnum

from pr_verdict.findings import Finding
from pr_verdict.tracking.coverage import Job


class State(StrEnum):
    OPEN = "open"
    NOTED = "noted"  # true, but under the threshold: it has a thread, and does not block
    FIXED = "fixed"  # the verifier found it gone from changed code
    WITHDRAWN = "withdrawn"  # the code bore out an answer to it
    DUPLICATE = "duplicate"  # another open finding is the same defect
    RETIRED = "retired"  # the settings file excludes its file
    DISMISSED = "dismissed"  # a person with write access named it
    OVERRIDDEN = "overridden"  # such a person set aside all that was open

    @property
    def is_standing(self) -> bool:
        return self in (State.OPEN, State.NOTED)

    @property
    def is_set_aside(self) -> bool:
        return self in (State.DISMISSED, State.OVERRIDDEN)

    @property
    def is_over(self) -> bool:
        """Whether no later review hears of it."""
        return self in (State.DUPLICATE, State.RETIRED)


@dataclass(frozen=True)
class Code:
    """The code and the rules that a finding was judged on. A part that is empty is not known."""

    tree: str = ""
    base: str = ""
    rules_digest: str = ""

    def differs_from(self, later: "Code") -> bool:
        pairs = ((self.tree, later.tree), (self.base, later.base), (self.rules_digest, later.rules_digest))
        return any(then and then != now for then, now in pairs)


@dataclass(frozen=True)
class Grounds:
    """What the last ruling on a finding rested on."""

    paths: tuple[str, ...] = ()  # the files that the verifier was shown; none stands for every file
    digest: str = ""  # of those files, and of the rules
    changed_paths: tuple[str, ...] = ()  # those of them that were part of the change
    is_in_diff: bool = False  # the diff showed the finding's own lines


@dataclass(frozen=True)
class TrackedFinding:
    id: str
    key: str  # ties it to its thread; unlike the id, two runs at once cannot give out the same
    finding: Finding
    state: State = State.OPEN
    threshold: int = 80  # of the review that raised it, since another job's may differ
    job: Job | None = None  # that raised it, where that is known
    head: str = ""  # the commit up to which it has been followed; empty while a recheck is owed
    judged: Code = Code()  # once it is fixed, the last code in which it stood
    grounds: Grounds = Grounds()
    by: str = ""  # who closed it, if a person did
    why: str = ""
    revision: int = 0  # counts what has happened to it, so that of two copies the later is known

    @property
    def is_slight(self) -> bool:
        """Whether it has never been more than a note, whatever its state."""
        return self.finding.severity < self.threshold
