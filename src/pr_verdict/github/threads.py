"""The conversation under a finding: replies that await an answer, and the bot's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from pr_verdict.github.commands import parse_command
from pr_verdict.github.markers import SIGNATURE, ThreadMarker, signed, was_signed
from pr_verdict.github.pull import Comment, Pull, Thread
from pr_verdict.github.speech import speech_in
from pr_verdict.github.writes import DeleteComment, ReplyInThread, ResolveThread, Write
from pr_verdict.report.answers import LEFT_TO_A_MAINTAINER, NOTED, what_would_lift
from pr_verdict.report.escape import code, prose
from pr_verdict.review.request import Reply
from pr_verdict.text import abridge
from pr_verdict.tracking.finding import State, TrackedFinding
from pr_verdict.tracking.state import TrackingState

ROUNDS = 3
WRITES_A_RUN = 40  # of each kind. GitHub allows 80 new comments a minute; a later run does the rest
REPLIES_SHOWN = 10
REPLY_LENGTH = 3_000  # characters of one that a model sees


@dataclass(frozen=True)
class Waiting:
    """The replies in one thread that the bot has not dealt with."""

    newest: int  # the id of the last of them
    thread: tuple[Reply, ...]  # the whole conversation
    asks: bool
    objects: bool


@dataclass(frozen=True)
class ThreadAnswer:
    to: int
    markdown: str
    is_to_question: bool
    is_to_objection: bool
    stands: bool  # False where the verifier is swayed, but only a maintainer may set the finding aside


def waiting_replies(pull: Pull, state: TrackingState, can_write: Callable[[str], bool]) -> dict[str, Waiting]:
    """By key. Under a finding that is closed, only a question awaits anything."""
    by_key = {tracked.key: tracked for tracked in state.findings}
    found = {}
    for thread in pull.threads:
        if thread.key in by_key and (waiting := _waiting_in(thread, pull, can_write)):
            if by_key[thread.key].state.is_standing:
                found[thread.key] = waiting
            elif waiting.asks:
                found[thread.key] = replace(waiting, objects=False)
    return found


def sync_threads(
    pull: Pull, state: TrackingState, answers: Mapping[str, ThreadAnswer], cost: float | None
) -> list[Write]:
    """Plans what brings each thread in line with the state. `cost` is that of a run that posts no review."""
    by_key = {tracked.key: tracked for tracked in state.findings}
    repeats = repeated_comments(pull, state)
    replies: list[Write] = []
    resolutions: list[Write] = []
    for thread in pull.threads:
        tracked = by_key.get(thread.key)
        if not tracked or DeleteComment(thread.comments[0].id) in repeats:
            continue
        if said := _to_say(thread, tracked, answers.get(thread.key)):
            text, marker = said
            marker = replace(marker, cost=0.0 if replies else cost)
            replies.append(ReplyInThread(thread.comments[0].id, signed(text, marker)))
        is_taken_up_again = thread.is_closed and not thread.comments[-1].marker
        if not tracked.state.is_standing and thread.can_resolve and not is_taken_up_again:
            resolutions.append(ResolveThread(thread.id))
    return [*replies[:WRITES_A_RUN], *resolutions[:WRITES_A_RUN], *repeats]


def plan_answers(
    pull: Pull, state: TrackingState, answers: Mapping[str, ThreadAnswer], cost: float | None
) -> list[Write]:
    """As `sync_threads`, for a run that says nothing about any finding's state."""
    by_key = {tracked.key: tracked for tracked in state.findings}
    replies: list[Write] = []
    for thread in pull.threads:
        if thread.key in answers and (said := _answer_in(thread, by_key[thread.key], answers[thread.key])):
            text, marker = said
            replies.append(ReplyInThread(thread.comments[0].id, signed(text, replace(marker, cost=cost))))
    return replies


def repeated_comments(pull: Pull, state: TrackingState) -> list[DeleteComment]:
    """Finds what two runs at once have both said. A thread that someone has replied in stays."""
    unwanted = {tracked.key for tracked in state.findings if tracked.state is State.DUPLICATE}
    repeats = []
    for thread in pull.threads:
        if thread.key in unwanted and len(thread.comments) == 1:
            repeats.append(thread.comments[0])
        unwanted.add(thread.key)
        previous = None
        for comment in thread.comments:
            if comment.marker:
                if (comment.marker.kind, comment.marker.to) == previous:
                    repeats.append(comment)
                previous = comment.marker.kind, comment.marker.to
    return [DeleteComment(comment.id) for comment in repeats[:WRITES_A_RUN]]


def _waiting_in(thread: Thread, pull: Pull, can_write: Callable[[str], bool]) -> Waiting | None:
    replies = [comment for comment in thread.comments if _is_a_reply(comment, pull)]
    speeches = {reply.id: speech_in(abridge(reply.body, REPLY_LENGTH), pull.viewer) for reply in replies}
    replies = [reply for reply in replies if speeches[reply.id].asks or speeches[reply.id].objects]
    answered = _last_answered(thread)
    if _rounds(thread) >= ROUNDS or not replies or replies[-1].id <= answered:
        return None
    heard = [reply for reply in replies if pull.is_authors(reply) or can_write(reply.author)][-REPLIES_SHOWN:]
    new = [speeches[reply.id] for reply in heard if reply.id > answered]
    if not new:
        return None
    said = []
    for comment in thread.comments:
        if comment in heard or (comment.marker and comment.marker.kind == "answer"):
            said.append(as_reply(comment))
    asks, objects = any(each.asks for each in new), any(each.objects for each in new)
    return Waiting(heard[-1].id, tuple(said), asks, objects)


def _is_a_reply(comment: Comment, pull: Pull) -> bool:
    """An App counts only on its own pull request, as a coding agent's does."""
    is_by_the_app = pull.is_authors(comment) and not was_signed(comment.body)
    return (not comment.is_bot or is_by_the_app) and not parse_command(comment.body)


def _to_say(
    thread: Thread, tracked: TrackedFinding, answer: ThreadAnswer | None
) -> tuple[str, ThreadMarker] | None:
    if not tracked.state.is_standing:
        return _answer_in(thread, tracked, answer) if thread.is_closed else _farewell(tracked, answer)
    if thread.is_closed:
        return "This is back in the newest commit.", ThreadMarker("reopened", tracked.key)
    if tracked.state is State.OPEN and thread.is_shown_as_note:
        text = f"This now blocks: it is confirmed at {tracked.finding.severity}."
        return text, ThreadMarker("raised", tracked.key)
    if tracked.state is State.NOTED and not thread.is_shown_as_note:
        text = f"This no longer blocks. What is left of it scores {tracked.finding.severity}."
        return text, ThreadMarker("eased", tracked.key)
    return _answer_in(thread, tracked, answer)


def _answer_in(
    thread: Thread, tracked: TrackedFinding, answer: ThreadAnswer | None
) -> tuple[str, ThreadMarker] | None:
    if not answer or answer.to <= _last_answered(thread):
        return None
    parts = [answer.markdown]
    if tracked.state is State.OPEN and (not answer.stands or _rounds(thread) + 1 >= ROUNDS):
        parts.append(LEFT_TO_A_MAINTAINER)
    elif tracked.state is State.OPEN and answer.is_to_objection and answer.markdown != NOTED:
        parts.append(what_would_lift(tracked.finding))
    return "\n\n".join(parts), ThreadMarker("answer", tracked.key, to=answer.to)


def _farewell(tracked: TrackedFinding, answer: ThreadAnswer | None) -> tuple[str, ThreadMarker]:
    who = f" by {code(tracked.by)}" if tracked.by else ""
    text = f"{tracked.state.capitalize()}{who}. {prose(tracked.why)}".strip()
    if answer and answer.is_to_question:
        text = f"{answer.markdown}\n\n{text}"
    marker = ThreadMarker("closed", tracked.key)
    if tracked.state is State.DISMISSED:
        marker = replace(marker, title=tracked.finding.title, by=tracked.by, why=tracked.why)
    return text, marker


def as_reply(comment: Comment) -> Reply:
    if comment.marker:
        return Reply("pr-verdict", comment.body.removeprefix(SIGNATURE).rpartition("\n")[0].strip())
    return Reply(comment.author, abridge(comment.body, REPLY_LENGTH))


def _rounds(thread: Thread) -> int:
    return len({marker.to for marker in thread.markers if marker.kind == "answer"})


def _last_answered(thread: Thread) -> int:
    """The id of the newest reply that the bot has dealt with, by answering it or by closing the finding."""
    answered = [0, *(marker.to for marker in thread.markers if marker.kind == "answer")]
    for comment in thread.comments:
        if comment.marker and comment.marker.kind == "closed":
            answered.append(comment.id)
    return max(answered)
