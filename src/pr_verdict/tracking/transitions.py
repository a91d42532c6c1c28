"""All that can happen to a tracked finding, and the state that each event leaves it in.

               Gone, on new code                          Refuted
    FIXED  <---------------------   OPEN or NOTED   ------------------------>  WITHDRAWN
           --------------------->         |         <------------------------
        Confirmed, or its code            |           Confirmed, on new code
        is back as it was                 |
                                          +--  Repeats   -->  DUPLICATE
                                          +--  Excluded  -->  RETIRED
                                          +--  SetAside  -->  DISMISSED or OVERRIDDEN

A finding stands as OPEN once it has been confirmed at the threshold, and as NOTED until then, once Eased, or
after ThresholdRaised.
Asking again about the same code never closes a finding. A person's word on one that blocked is final.
"""

from dataclasses import dataclass, replace
from typing import Literal

from pr_verdict.findings import Finding
from pr_verdict.text import shorten
from pr_verdict.tracking.coverage import Job
from pr_verdict.tracking.finding import Code, Grounds, State, TrackedFinding

REASON_LENGTH = 500
SCORE_NOISE = 9  # two rulings this close are in one band


@dataclass(frozen=True)
class Followed:
    """Git has traced the finding to a new head."""

    finding: Finding
    head: str
    code: Code


@dataclass(frozen=True)
class Ruled:
    code: Code
    grounds: Grounds
    why: str


@dataclass(frozen=True)
class Confirmed(Ruled):
    """The verifier finds the defect in the code."""

    finding: Finding  # with its new score
    threshold: int  # of the review that asked
    job: Job | None = None


@dataclass(frozen=True)
class Eased(Confirmed):
    """Its lines were rewritten, and what the verifier finds left of it is only worth a note."""


@dataclass(frozen=True)
class Gone(Ruled):
    """The verifier finds it fixed, or rejects it now that what it rested on has changed."""


@dataclass(frozen=True)
class Refuted(Ruled):
    """The verifier rejects it, in the light of an answer."""

    names: tuple[str, ...] = ()  # the code that the answer pointed to


@dataclass(frozen=True)
class Doubted(Ruled):
    """The verifier rejects it, but nothing has changed that would explain that."""


@dataclass(frozen=True)
class Repeats:
    """It is the same defect as another finding that is open."""

    id: str


@dataclass(frozen=True)
class SetAside:
    state: Literal[State.DISMISSED, State.OVERRIDDEN]
    by: str
    why: str


@dataclass(frozen=True)
class Excluded:
    """The settings file, which all jobs share, now excludes its file."""


@dataclass(frozen=True)
class ThresholdRaised:
    """The settings file now sets a threshold above its score."""

    threshold: int


Event = (
    Followed | Confirmed | Eased | Gone | Refuted | Doubted | Repeats | SetAside | Excluded | ThresholdRaised
)


def advance(tracked: TrackedFinding, event: Event) -> TrackedFinding:  # noqa: C901 - one table, read whole
    is_code_new = isinstance(event, Ruled) and tracked.judged.differs_from(event.code)
    match tracked.state, event:
        case State.FIXED, Followed() if event.code == tracked.judged:
            return _standing(_moved(tracked, event))
        case _, Followed():
            return _moved(tracked, event)

        case State.NOTED, SetAside(state=State.OVERRIDDEN):
            return tracked
        case State.OPEN | State.NOTED, SetAside():
            return _enter(tracked, event.state, event.why, event.by)
        case State.OPEN | State.NOTED, Excluded():
            return _enter(tracked, State.RETIRED, "The settings file now excludes this file.")
        case State.OPEN, ThresholdRaised():
            return _standing(replace(tracked, threshold=event.threshold))
        case State.OPEN | State.NOTED, Repeats():
            return _enter(tracked, State.DUPLICATE, f"The same as {event.id}.")
        case State.OPEN | State.NOTED, Gone() if is_code_new:
            return _enter(replace(tracked, grounds=event.grounds), State.FIXED, event.why)
        case State.OPEN | State.NOTED, Refuted():
            return _enter(_judged(_looking_up(tracked, event), event), State.WITHDRAWN, event.why)
        case State.OPEN, Eased() if is_code_new:
            return _enter(_judged(replace(tracked, finding=event.finding), event), State.NOTED)
        case State.OPEN | State.NOTED, Confirmed():
            return _standing(_judged(tracked, event))
        case State.OPEN | State.NOTED, Ruled():
            return _standing(tracked)

        case State.FIXED | State.WITHDRAWN | State.DISMISSED, Confirmed() if _is_back(
            tracked, event, is_code_new
        ):
            return _standing(_judged(tracked, event))
        case State.FIXED | State.WITHDRAWN, Ruled():
            return replace(tracked, grounds=event.grounds)

        case _:
            return tracked


def _is_back(tracked: TrackedFinding, event: Confirmed, is_code_new: bool) -> bool:
    severity = event.finding.severity
    would_block = severity >= min(tracked.threshold, event.threshold)
    if tracked.state is State.DISMISSED:  # whoever accepts a note has not accepted what new code makes of it
        return tracked.is_slight and would_block and is_code_new
    holds = would_block or (tracked.is_slight and severity >= tracked.finding.severity - SCORE_NOISE)
    # An answer that the code bore out holds until that code changes.
    return holds and (tracked.state is State.FIXED or is_code_new)


def _standing(tracked: TrackedFinding) -> TrackedFinding:
    return _enter(tracked, State.NOTED if tracked.is_slight else State.OPEN)


def _enter(tracked: TrackedFinding, state: State, why: str = "", by: str = "") -> TrackedFinding:
    return replace(
        tracked, state=state, why=shorten(why, REASON_LENGTH), by=by, revision=tracked.revision + 1
    )


def _moved(tracked: TrackedFinding, event: Followed) -> TrackedFinding:
    now = event.finding
    finding = replace(tracked.finding, place=now.place, quote=now.quote, suggestion=now.suggestion)
    return replace(tracked, finding=finding, head=event.head)


def _judged(tracked: TrackedFinding, event: Ruled) -> TrackedFinding:
    tracked = replace(tracked, judged=event.code, grounds=event.grounds)
    if not isinstance(event, Confirmed):
        return tracked
    now = event.finding
    finding = replace(tracked.finding, place=now.place, quote=now.quote)
    if now.severity > finding.severity:
        finding = replace(finding, severity=now.severity, priority=now.priority)
    if event.threshold < tracked.threshold and now.severity >= event.threshold:
        # It now blocks by a stricter job's threshold, so it is that job's.
        tracked = replace(tracked, threshold=event.threshold, job=event.job or tracked.job)
    return replace(tracked, finding=finding)


def _looking_up(tracked: TrackedFinding, event: Refuted) -> TrackedFinding:
    """Later rechecks must be shown the code that bore the answer out."""
    names = tuple(dict.fromkeys((*event.names, *tracked.finding.look_up)))
    return replace(tracked, finding=replace(tracked.finding, look_up=names))
