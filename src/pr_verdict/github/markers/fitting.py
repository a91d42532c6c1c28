"""Cuts a state down until its marker fits a review. What is closed gives way before what is open."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from pr_verdict.findings import DESCRIPTION_KEPT
from pr_verdict.github.markers.content import ReviewMarker
from pr_verdict.github.markers.encoding import encoded
from pr_verdict.text import shorten
from pr_verdict.tracking.finding import Grounds, State, TrackedFinding
from pr_verdict.tracking.state import TrackingState

MARKER_LENGTH = 36_000  # characters, of the 65,536 that a review may hold
QUOTE_KEPT = 600
EVIDENCE_KEPT = 300
NAMES_KEPT = 8
NAME_LENGTH = 120
LESS_DETAIL = ((300, 200), (80, 80), (0, 60))  # lengths of description and quote, tried in turn

Choice = Callable[[TrackedFinding], bool]


def stored(tracked: TrackedFinding) -> TrackedFinding:
    """A finding as a marker holds it when there is room."""
    finding = tracked.finding
    shorter = replace(
        finding,
        description=finding.description[:DESCRIPTION_KEPT],
        quote=finding.quote[:QUOTE_KEPT],
        evidence=shorten(finding.evidence, EVIDENCE_KEPT),
        look_up=tuple(name[:NAME_LENGTH] for name in finding.look_up[:NAMES_KEPT]),
        suggestion="",
    )
    return replace(tracked, finding=shorter)


def fitted(marker: ReviewMarker) -> ReviewMarker:
    for state in _ever_smaller(marker.state):
        smaller = replace(marker, state=state)
        if len(encoded(smaller)) <= MARKER_LENGTH:
            break
    return smaller


def _ever_smaller(state: TrackingState) -> Iterator[TrackingState]:
    state = replace(state, findings=tuple(map(stored, state.findings)))
    yield state
    for lengths in LESS_DETAIL:
        yield (state := _trimmed(state, _is_closed, *lengths))
    while any(map(_is_expendable, state.findings)):
        yield (state := _without_some(state, _is_expendable))
    # One finding that was set aside stays, since it keeps the bot from approving.
    while sum(map(_is_closed, state.findings)) > 1:
        yield (state := _without_some(state, _is_closed))
    for lengths in LESS_DETAIL:
        yield (state := _trimmed(state, _is_open, *lengths))
    state = state.without_baselines()  # a full review finds the rest again
    while state.open:
        has_unproven = any(map(_is_unproven, state.findings))
        yield (state := _without_some(state, _is_unproven if has_unproven else _is_open))


def _trimmed(state: TrackingState, kind: Choice, description: int, quote: int) -> TrackingState:
    """The cited rule always stays: without it, a recheck would take the rule for repealed."""
    findings = []
    for tracked in state.findings:
        if kind(tracked):
            old = tracked.finding
            evidence = old.evidence or (old.description if old.source else "")
            short = replace(old, description=old.description[:description], quote=old.quote[:quote])
            grounds = Grounds(is_in_diff=tracked.grounds.is_in_diff)
            tracked = replace(tracked, finding=replace(short, evidence=evidence), grounds=grounds)
        findings.append(tracked)
    return replace(state, findings=tuple(findings))


def _without_some(state: TrackingState, kind: Choice) -> TrackingState:
    """Drops a tenth of the findings of one kind: the oldest if they are closed, and else the slightest."""
    findings = [tracked for tracked in state.findings if kind(tracked)]
    if findings[0].state is State.OPEN:
        findings.sort(key=lambda tracked: tracked.finding.rank, reverse=True)
    dropped = {tracked.key for tracked in findings[: len(findings) // 10 or 1]}
    return replace(state, findings=tuple(each for each in state.findings if each.key not in dropped))


def _is_open(tracked: TrackedFinding) -> bool:
    return tracked.state is State.OPEN


def _is_unproven(tracked: TrackedFinding) -> bool:
    return _is_open(tracked) and bool(tracked.finding.ungrounded_reason)


def _is_closed(tracked: TrackedFinding) -> bool:
    """Or only a note."""
    return not _is_open(tracked)


def _is_expendable(tracked: TrackedFinding) -> bool:
    """Neither open, nor a block that a person set aside."""
    return _is_closed(tracked) and (tracked.is_slight or not tracked.state.is_set_aside)
