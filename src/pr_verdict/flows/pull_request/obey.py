"""Obeys `/verdict dismiss`, `/verdict override` and GitHub's Dismiss button.

Every run obeys all that are outstanding, not only the one that started it. So none is lost when its own run
never starts, is cancelled, or posts at the same moment as another.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from pr_verdict.flows.pull_request.authority import why_not_allowed
from pr_verdict.flows.pull_request.session import Session
from pr_verdict.github.commands import Command, parse_command
from pr_verdict.github.memory import load_state
from pr_verdict.github.pull import Comment, OwnReview, Pull
from pr_verdict.github.status import read_statuses
from pr_verdict.tracking.finding import State
from pr_verdict.tracking.state import TrackingState
from pr_verdict.tracking.transitions import SetAside

SETTING_ASIDE = ("dismiss", "override")
REASON_SHOWN = 500


@dataclass(frozen=True)
class Order:
    """A command, with who typed it, when and where."""

    id: int
    author: str
    created: str
    command: Command
    key: str = ""  # of the finding in whose thread it was typed


@dataclass(frozen=True)
class Obeyed:
    state: TrackingState
    caveats: Sequence[str] = ()  # what the next review should say of it


def present_state(session: Session, pull: Pull, own: Sequence[Order] = ()) -> Obeyed:
    """The stored state after every outstanding command. `own` counts even if its comment is gone."""
    state = load_state(pull)
    caveats = []
    for review in pull.reviews:
        if review.dismissed_from == "CHANGES_REQUESTED" and review.id not in state.obeyed:
            if why := why_not_allowed(session, pull, review.dismissed_by):
                caveats.append(f"`{review.dismissed_by}` dismissed the block, but it stands: {why}.")
            else:
                state = _after_dismiss_button(state, review)
            state = state.having_obeyed(review.id)
    for order in sorted(
        (*own, *_orders(pull, session.settings.keys.redact)), key=lambda order: order.created
    ):
        if order.id in state.obeyed or not session.can_write(order.author):
            continue
        state = state.having_obeyed(order.id)
        if why_not_allowed(session, pull, order.author):  # the command's own run says why
            continue
        if order.command.name == "dismiss":
            event = SetAside(State.DISMISSED, order.author, order.command.reason)
            state = state.after((key, event) for key in named_findings(order, pull, state))
        else:
            state, caveat = _override(session, pull, state, order)
            caveats.append(caveat)
    return Obeyed(state, caveats)


def named_findings(order: Order, pull: Pull, state: TrackingState) -> list[str]:
    """The keys of the findings that a `dismiss` is about. None if it names one that had not been posted."""
    if not order.command.ids:
        return [order.key] if order.key else []
    posted = _posted_by(pull, order.created)
    keys = {tracked.id: tracked.key for tracked in state.findings if tracked.key in posted}
    if all(name in keys for name in order.command.ids):
        return [keys[name] for name in order.command.ids]
    return []


def _orders(pull: Pull, redact: Callable[[str], str]) -> Iterator[Order]:
    comments: list[tuple[Comment, str]] = [(comment, "") for comment in pull.comments]
    for thread in pull.threads:
        comments += [(comment, thread.key) for comment in thread.comments]
    for comment, key in comments:
        # An edited comment may not be its author's words, nor as old as its date.
        command = None if comment.is_bot or comment.is_edited else parse_command(redact(comment.body))
        if command and command.name in SETTING_ASIDE and command.reason:
            yield Order(comment.id, comment.author, comment.created, command, key)


def _after_dismiss_button(state: TrackingState, review: OwnReview) -> TrackingState:
    """The button overrides what was open in the review that it was pressed on."""
    covered = review.marker.state if review.marker else state
    if review.marker is None or covered.has_unreadable_block:
        state = replace(state, has_unreadable_block=False)
    event = SetAside(State.OVERRIDDEN, review.dismissed_by, review.dismissed_why)
    return state.after((tracked.key, event) for tracked in covered.open).with_override(covered.scope)


def _override(session: Session, pull: Pull, state: TrackingState, order: Order) -> tuple[TrackingState, str]:
    """Sets aside what had been posted when the command was typed, and lets that commit through."""
    reason = order.command.reason
    event = SetAside(State.OVERRIDDEN, order.author, reason)
    state = state.after((key, event) for key in _posted_by(pull, order.created))
    if not any(review.marker is None and review.submitted > order.created for review in pull.reviews):
        state = replace(state, has_unreadable_block=False)
    if not _head_was_there(session, pull, order.created):
        return state, "The override does not cover the newest commit, which may have come after it."
    caveat = f"`{order.author}` overrode the review of `{pull.head[:10]}`: {reason[:REASON_SHOWN]}"
    return state.with_override(pull.scope), caveat


def _posted_by(pull: Pull, moment: str) -> set[str]:
    """The keys of the findings that a person could have read by then."""
    keys = {thread.key for thread in pull.threads if thread.comments[0].created <= moment}
    for review in pull.reviews:
        if review.marker and review.submitted <= moment:
            keys.update(tracked.key for tracked in review.marker.state.standing)
    return keys


def _head_was_there(session: Session, pull: Pull, moment: str) -> bool:
    """A commit pushed after an override was typed is not one that the person has seen."""
    if pull.pushed and pull.pushed <= moment:
        return True
    # A review that was edited in place keeps the date of an older commit.
    dated = [review for review in pull.reviews if review.marker and not review.marker.was_edited]
    if any(review.scope == pull.scope and review.submitted <= moment for review in dated):
        return True
    return any(status.created <= moment for status in read_statuses(session.client, pull.head, pull.number))
