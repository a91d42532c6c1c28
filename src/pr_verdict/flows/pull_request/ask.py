"""`/verdict ask QUESTION`. It writes one comment, and touches no review, status or finding."""

from collections.abc import Sequence

from pr_verdict.errors import MissingKeyError, VerdictError
from pr_verdict.findings import Place
from pr_verdict.flows.pull_request.fetching import open_fetcher
from pr_verdict.flows.pull_request.replies import listed_for_model
from pr_verdict.flows.pull_request.session import NO_SECRETS, Outcome, Session, skipped
from pr_verdict.github.commands import parse_command
from pr_verdict.github.events import Said
from pr_verdict.github.markers import SIGNATURE, ThreadMarker, signed
from pr_verdict.github.memory import load_state
from pr_verdict.github.pull import Comment, Pull, Thread, read_conversation, read_pull
from pr_verdict.github.threads import as_reply
from pr_verdict.github.writes import Acknowledge
from pr_verdict.report.answers import to_question
from pr_verdict.review.answers import Explanation, Question, answer
from pr_verdict.review.request import Reply
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.tracking.follow import Follower

ASKED = "asked"  # the kind of an answer's marker
AUTHORS_QUESTIONS = 3  # anyone can open a pull request, and each answer spends the team's key
EARLIER_ANSWERS_SHOWN = 3
LAST_ONE = "That was the last question that the author can ask here. Someone with write access can ask more."
COULD_NOT = "I could not answer this. The run's log says why."


def answer_ask(session: Session, said: Said, words: str) -> Outcome:
    pull = read_pull(session.client, said.number)
    if not pull.is_open:
        return skipped("The pull request is closed.")
    # An App may be able to write, but it could ask without end.
    is_unlimited = not said.author.endswith("[bot]") and session.can_write(said.author)
    left = None if is_unlimited else _questions_left(session, pull, said)
    if left is not None and (left < 1 or not words):
        return skipped(f"{said.author} is not a person with write access, and has no question left.")
    if _is_answered(pull, said):
        return skipped("The question has been answered.")
    if not words:
        session.reply_to(said, f"{SIGNATURE}Put the question after the command: `/verdict ask QUESTION`.")
        return skipped("The command holds no question.")

    session.writer(pull.number).carry_out([Acknowledge(said.id, said.in_thread)])
    try:
        reviewers = session.reviewers()
        text = to_question(_explain(session, pull, said, words, reviewers), session.client.site)
    except VerdictError as error:
        if isinstance(error, MissingKeyError) and session.lacks_secrets:
            return skipped(NO_SECRETS)
        session.reply_to(said, SIGNATURE + COULD_NOT)
        raise
    # Another job of the workflow may have answered meanwhile.
    if not _is_answered(read_pull(session.client, pull.number), said):
        thread = _thread_of(said, pull)
        cost = reviewers.meter.total().cost
        marker = ThreadMarker(ASKED, thread.key if thread else "", to=said.id, cost=cost, by=said.author)
        session.reply_to(said, signed(f"{text}\n\n{LAST_ONE}" if left == 1 else text, marker))
    return skipped(f"Answered: {text}")


def _explain(session: Session, pull: Pull, said: Said, words: str, reviewers: Reviewers) -> Explanation:
    if session.bad_input:
        raise session.bad_input
    state = load_state(pull)
    thread = _thread_of(said, pull)
    finding = next((each.finding for each in state.findings if thread and each.key == thread.key), None)
    with open_fetcher(session) as fetcher:
        fetcher.meanwhile(reviewers.warm)
        change_set = fetcher.change_set(pull, state.commits if finding else (), with_history=False)
        if finding:
            finding = Follower(change_set, [finding]).follow(finding, may_move=True).finding
        turns = [*_earlier_turns(thread.comments if thread else pull.comments), Reply(said.author, words)]
        place = Place(said.path, said.line, said.line) if said.path else None
        return answer(Question(turns, finding, place, listed_for_model(state)), change_set, reviewers)


def _thread_of(said: Said, pull: Pull) -> Thread | None:
    return pull.thread_with(said.id, said.replies_to) if said.in_thread else None


def _questions_left(session: Session, pull: Pull, said: Said) -> int:
    """Counts answers, which the author cannot delete, and earlier questions, which may still await theirs."""
    if said.author != pull.authors_login or not pull.reviews:
        return 0
    comments = [*pull.every_comment, *read_conversation(session.client, pull)]
    if not any(comment.id == said.id for comment in comments):
        return 0
    used = set()
    for comment in comments:
        if comment.marker and comment.marker.kind == ASKED and comment.marker.by == said.author:
            used.add(comment.marker.to)
        is_earlier = (comment.created, comment.id) < (said.created, said.id)
        if comment.author == pull.author and is_earlier and _is_a_question(comment):
            used.add(comment.id)
    return AUTHORS_QUESTIONS - len(used - {said.id})


def _is_a_question(comment: Comment) -> bool:
    command = parse_command(comment.body)
    return command is not None and command.name == "ask" and bool(command.reason)


def _is_answered(pull: Pull, said: Said) -> bool:
    markers = [comment.marker for comment in pull.every_comment if comment.marker]
    return any(marker.kind == ASKED and marker.to == said.id for marker in markers)


def _earlier_turns(comments: Sequence[Comment]) -> list[Reply]:
    """The last few answers with their questions, so that a follow-up makes sense."""
    by_id = {comment.id: comment for comment in comments}
    pairs = []
    for comment in comments:
        if comment.marker and comment.marker.to in by_id:
            pairs.append((as_reply(by_id[comment.marker.to]), as_reply(comment)))
    return [turn for pair in pairs[-EARLIER_ANSWERS_SHOWN:] for turn in pair]
