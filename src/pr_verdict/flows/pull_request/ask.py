"""`/verdict ask QUESTION`. It writes one comment, and touches no review, status or finding."""

from dataclasses import replace
from datetime import datetime, timedelta

from pr_verdict.errors import MissingKeyError, VerdictError
from pr_verdict.findings import Place
from pr_verdict.flows.pull_request.fetching import open_fetcher
from pr_verdict.flows.pull_request.replies import listed_for_model
from pr_verdict.flows.pull_request.session import NO_SECRETS, Outcome, Session, skipped
from pr_verdict.github.commands import parse_command
from pr_verdict.github.events import Said
from pr_verdict.github.markers import SIGNATURE, ThreadMarker, signed
from pr_verdict.github.memory import load_state
from pr_verdict.github.pull import Comment, Pull, Thread
from pr_verdict.github.pull_query import read_conversation, read_pull
from pr_verdict.github.threads import REPLY_LENGTH, as_reply
from pr_verdict.github.writes import Acknowledge
from pr_verdict.report.answers import COULD_NOT_ANSWER, to_question
from pr_verdict.review.answers import Explanation, Question, answer
from pr_verdict.review.request import Reply
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.text import abridge
from pr_verdict.tracking.follow import Follower

ASKED = "asked"  # the kind of an answer's marker
AUTHORS_QUESTIONS = 3  # anyone can open a pull request, and each answer spends the team's key
ANSWERED_WITHIN = timedelta(minutes=30)  # an older question with no answer will get none
EARLIER_ANSWERS_SHOWN = 3
LAST_ONE = "That was the last question that the author can ask here. Someone with write access can ask more."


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
    thread = _thread_of(said, pull)
    marker = ThreadMarker(ASKED, thread.key if thread else "", to=said.id, by=said.author)
    try:
        reviewers = session.reviewers()
        explanation = _explain(session, pull, said, reviewers)
    except VerdictError as error:
        if isinstance(error, MissingKeyError) and session.lacks_secrets:
            return skipped(NO_SECRETS)
        session.reply_to(said, signed(COULD_NOT_ANSWER, marker))  # it may have been paid for, so it counts
        raise
    if not explanation:
        return skipped("This job excludes the finding's file, so it leaves the question to another.")
    text = to_question(explanation, session.client.site)
    if not _is_answered(read_pull(session.client, pull.number), said):  # by another job, meanwhile
        marker = replace(marker, cost=reviewers.meter.total().cost)
        session.reply_to(said, signed(f"{text}\n\n{LAST_ONE}" if left == 1 else text, marker))
    return skipped(f"Answered: {text}")


def _explain(session: Session, pull: Pull, said: Said, reviewers: Reviewers) -> Explanation | None:
    if session.bad_input:
        raise session.bad_input
    state = load_state(pull)
    thread = _thread_of(said, pull)
    finding = next((each.finding for each in state.findings if thread and each.key == thread.key), None)
    with open_fetcher(session) as fetcher:
        fetcher.meanwhile(reviewers.warm)
        change_set = fetcher.change_set(pull, state.commits if finding else (), with_history=False)
        if finding and change_set.is_excluded(finding.place.path):
            return None
        if finding:
            finding = Follower(change_set, [finding]).follow(finding, may_move=True).finding
        place = Place(said.path, said.line, said.line) if said.path else None
        question = Question(_turns(pull, said, thread), finding, place, listed_for_model(state, change_set))
        return answer(question, change_set, reviewers)


def _thread_of(said: Said, pull: Pull) -> Thread | None:
    return pull.thread_with(said.id, said.replies_to) if said.in_thread else None


def _questions_left(session: Session, pull: Pull, said: Said) -> int:
    """Counts the answers, which the author cannot delete, and the questions that may be about to get one."""
    if said.author != pull.authors_login or not pull.reviews:
        return 0
    comments = [*pull.every_comment, *read_conversation(session.client, pull)]
    questions = [comment for comment in comments if pull.is_authors(comment) and _is_a_question(comment)]
    if not any(question.id == said.id for question in questions):
        return 0  # it was edited or deleted, which would hide it from the count of the runs beside this one
    used = set()
    for comment in comments:
        if comment.marker and comment.marker.kind == ASKED and comment.marker.by == said.author:
            used.add(comment.marker.to)
    asked = datetime.fromisoformat(said.created)
    since = max(datetime.fromisoformat(pull.reviews[0].submitted), asked - ANSWERED_WITHIN)
    for question in questions:
        if (since, 0) <= (datetime.fromisoformat(question.created), question.id) < (asked, said.id):
            used.add(question.id)
    return AUTHORS_QUESTIONS - len(used - {said.id})


def _is_a_question(comment: Comment) -> bool:
    command = parse_command(comment.body)
    return command is not None and command.name == "ask" and bool(command.reason)


def _is_answered(pull: Pull, said: Said) -> bool:
    markers = [comment.marker for comment in pull.every_comment if comment.marker]
    return any(marker.kind == ASKED and marker.to == said.id for marker in markers)


def _turns(pull: Pull, said: Said, thread: Thread | None) -> list[Reply]:
    """The question, after the comment that it replies to and the last few answers with their questions."""
    by_id = {comment.id: comment for comment in (thread.comments if thread else pull.comments)}
    answers = {each.marker.to: each for each in by_id.values() if each.marker and each.marker.to in by_id}
    earlier = [by_id[said.replies_to]] if not thread and said.replies_to in by_id else []
    for question_id in list(answers)[-EARLIER_ANSWERS_SHOWN:]:
        earlier += [by_id[question_id], answers[question_id]]
    return [*map(as_reply, earlier), Reply(said.author, abridge(said.body, REPLY_LENGTH))]
