"""All that can happen to a tracked finding, and the state that each event leaves it in.

               Gone, on new code                  Refuted
    FIXED  <---------------------   OPEN   ------------------------>  WITHDRAWN
           --------------------->    |     <------------------------
        Confirmed, or its code       |       Confirmed, on new code
        is back as it was            |
                                     +--  Repeats   -->  DUPLICATE
                                     +--  SetAside  -->  DISMISSED or OVERRIDDEN

Asking again about the same code never closes a finding. A person's word is final.
"""

from dataclasses import dataclass, replace
from typing import Literal

from pr_verdict.findings import Finding
from pr_verdict.text import shorten
from pr_verdict.tracking.finding import Code, Grounds, State, TrackedFinding

REASON_LENGTH = 500


@dataclass(frozen=True)
class Followed:
    """Git has traced the finding to a new head."""

    finding: Finding
    head: str
    code: Code


@dataclass(frozen=True)
class Ruling:
    code: Code
    grounds: Grounds
    why: str


@dataclass(frozen=True)
class Confirmed(Ruling):
    """The verifier finds the defect in the code."""

    finding: Finding  # with its new score
    threshold: int  # of the review that asked


@dataclass(frozen=True)
class Gone(Ruling):
    """The verifier finds it fixed, or rejects it now that what it rested on has changed."""


@dataclass(frozen=True)
class Refuted(Ruling):
    """The verifier rejects it, in the light of an answer."""

    names: tuple[str, ...] = ()  # the code that the answer pointed to


@dataclass(frozen=True)
class Doubted(Ruling):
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


Event = Followed | Confirmed | Gone | Refuted | Doubted | Repeats | SetAside


def advance(tracked: TrackedFinding, event: Event) -> TrackedFinding:
    is_code_new = isinstance(event, Ruling) and tracked.judged.differs_from(event.code)
    match tracked.state, event:
        case State.FIXED, Followed() if event.code == tracked.judged:
            return _enter(_moved(tracked, event), State.OPEN)
        case _, Followed():
            return _moved(tracked, event)

        case State.OPEN, SetAside():
            return _enter(tracked, event.state, event.why, event.by)
        case State.OPEN, Repeats():
            return _enter(tracked, State.DUPLICATE, f"The same as {event.id}.")
        case State.OPEN, Gone() if is_code_new:
            return _enter(replace(tracked, grounds=event.grounds), State.FIXED, event.why)
        case State.OPEN, Refuted():
            return _enter(_judged(_looking_up(tracked, event), event), State.WITHDRAWN, event.why)
        case State.OPEN, Ruling():
            return _enter(_judged(tracked, event), State.OPEN)

        case State.FIXED | State.WITHDRAWN, Confirmed() if _reopens(tracked, event, is_code_new):
            return _enter(_judged(tracked, event), State.OPEN)
        case State.FIXED | State.WITHDRAWN, Ruling():
            return replace(tracked, grounds=event.grounds)

        case _:
            return tracked


def _reopens(tracked: TrackedFinding, event: Confirmed, is_code_new: bool) -> bool:
    is_serious = event.finding.severity >= min(tracked.threshold, event.threshold)
    # An answer that the code bore out holds until that code changes.
    return is_serious and (tracked.state is State.FIXED or is_code_new)


def _enter(tracked: TrackedFinding, state: State, why: str = "", by: str = "") -> TrackedFinding:
    return replace(
        tracked, state=state, why=shorten(why, REASON_LENGTH), by=by, revision=tracked.revision + 1
    )


def _moved(tracked: TrackedFinding, event: Followed) -> TrackedFinding:
    now = event.finding
    finding = replace(tracked.finding, place=now.place, quote=now.quote, suggestion=now.suggestion)
    return replace(tracked, finding=finding, head=event.head)


def _judged(tracked: TrackedFinding, event: Ruling) -> TrackedFinding:
    finding = tracked.finding
    if isinstance(event, Confirmed):
        severity = max(finding.severity, event.finding.severity)
        finding = replace(finding, place=event.finding.place, quote=event.finding.quote, severity=severity)
    return replace(tracked, finding=finding, judged=event.code, grounds=event.grounds)


def _looking_up(tracked: TrackedFinding, event: Refuted) -> TrackedFinding:
    """Later rechecks must be shown the code that bore the answer out."""
    names = tuple(dict.fromkeys((*event.names, *tracked.finding.look_up)))
    return replace(tracked, finding=replace(tracked.finding, look_up=names))
