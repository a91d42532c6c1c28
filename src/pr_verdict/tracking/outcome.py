"""What came of the reviews of one pull request."""

from collections.abc import Sequence
from dataclasses import dataclass

from pr_verdict.review.decide import Verdict, decide
from pr_verdict.tracking.finding import State, TrackedFinding
from pr_verdict.tracking.state import TrackingState


@dataclass(frozen=True)
class PullOutcome:
    number: int
    state: str  # open, closed or merged
    findings: Sequence[TrackedFinding]
    reviews_until_passing: int | None  # None if it never passed
    cost: float | None
    unreadable_reviews: int  # edited by someone else, damaged, or of a later format


def last_known(states: Sequence[TrackingState]) -> list[TrackedFinding]:
    """Each finding as it was last recorded, since a full marker drops the oldest. Repeats are left out."""
    by_key = {}
    for state in states:
        for tracked in state.findings:
            by_key[tracked.key] = tracked
    return [tracked for tracked in by_key.values() if tracked.state is not State.DUPLICATE]


def reviews_until_passing(states: Sequence[TrackingState]) -> int | None:
    """Counts commits, so that neither a second job nor the answer to a command is a review of its own."""
    last_word = {state.scope: state for state in states}
    reviewed = 0
    for scope, state in last_word.items():
        reviewed += bool(scope)  # a review that was lost, or an override before any, names no commit
        if _passes(state):
            return max(reviewed, 1)
    return None


def _passes(state: TrackingState) -> bool:
    decision = decide(
        [tracked.finding for tracked in state.open],
        is_complete=state.has_read_all_of(state.scope),
        has_unreadable_block=state.has_unreadable_block,
        is_overridden=state.scope in state.overridden_commits,
    )
    return decision.verdict in (Verdict.APPROVED, Verdict.COMMENTED)
