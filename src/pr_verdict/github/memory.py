"""Reads the present state out of the bot's reviews."""

from dataclasses import replace

from pr_verdict.github.pull import OwnReview, Pull
from pr_verdict.tracking.state import TrackingState

UNREADABLE_BLOCK = "An earlier block stands, since the marker that listed its findings can no longer be read."


def load_state(pull: Pull) -> TrackingState:
    state, previous = TrackingState(), 0
    for review in pull.reviews:
        if review.marker is None:
            state = _after_unreadable(state, review, pull)
        elif review.marker.after == previous:
            state = review.marker.state
        else:  # its run did not see the review before it
            state = state.merged(review.marker.state)
        previous = review.id
    return state


def last_posted(pull: Pull) -> TrackingState:
    """The state as the newest review that can be read shows it."""
    markers = [review.marker for review in pull.reviews if review.marker]
    return markers[-1].state if markers else TrackingState()


def is_vetoed(pull: Pull) -> bool:
    """Whether a person dismissed the bot's approval of this very change."""
    return any(review.dismissed_from == "APPROVED" and review.scope == pull.scope for review in pull.reviews)


def spent(pull: Pull) -> float | None:
    """What earlier runs cost, or None if the cost of any is unknown."""
    costs = [review.marker.cost for review in pull.reviews if review.marker]
    costs += [comment.marker.cost for comment in pull.every_comment if comment.marker]
    return None if None in costs else sum(cost or 0.0 for cost in costs)


def thread_addresses(pull: Pull, state: TrackingState) -> dict[str, str]:
    """By id, the address of each finding's first thread."""
    ids = {tracked.key: tracked.id for tracked in state.findings}
    return {ids[thread.key]: thread.comments[0].url for thread in reversed(pull.threads) if thread.key in ids}


def _after_unreadable(state: TrackingState, review: OwnReview, pull: Pull) -> TrackingState:
    """Whatever the review said is lost: read everything again, and keep its block until a person lifts it."""
    known = {tracked.key for tracked in state.findings}
    last_id = state.last_id
    recovered = {}
    for thread in pull.threads:
        if spare := thread.markers[0].finding:
            last_id = max(last_id, int(spare.id.removeprefix("F")))
            if spare.key not in known and not thread.is_closed:
                recovered[spare.key] = spare
    is_blocked = state.has_unreadable_block or "CHANGES_REQUESTED" in (review.state, review.dismissed_from)
    state = replace(state, last_id=last_id, has_unreadable_block=is_blocked)
    return state.with_new(recovered.values()).without_baselines()
