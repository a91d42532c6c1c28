"""Reviews a pull request and posts the verdict."""

import logging
from dataclasses import replace

from pr_verdict.context.documents import CLOSED_ISSUES
from pr_verdict.errors import GitHubError, MissingKeyError, VerdictError
from pr_verdict.flows.pull_request.conclude import HEAD_MOVED, conclude, record
from pr_verdict.flows.pull_request.failures import mark_error
from pr_verdict.flows.pull_request.fetching import Fetcher, open_fetcher
from pr_verdict.flows.pull_request.obey import present_state
from pr_verdict.flows.pull_request.replies import answer_questions
from pr_verdict.flows.pull_request.rereview import Rereview
from pr_verdict.flows.pull_request.session import NO_SECRETS, Outcome, Session, skipped
from pr_verdict.github.events import Push
from pr_verdict.github.memory import load_state
from pr_verdict.github.plan import plan_withdrawals
from pr_verdict.github.pull import Pull
from pr_verdict.github.pull_query import read_pull
from pr_verdict.github.threads import Waiting, waiting_replies
from pr_verdict.tracking.coverage import Job
from pr_verdict.tracking.state import TrackingState

log = logging.getLogger(__name__)

NO_ANSWER_DUE = "The reply awaits no answer from this run."


def review_pull_request(session: Session, push: Push) -> Outcome:
    with open_fetcher(session) as fetcher:
        if push.base and not session.lacks_secrets:
            fetcher.begin(push)
        pull = _read(session, push, with_issues=CLOSED_ISSUES in session.settings.review.spec)
        if not pull.is_open:
            return skipped("The pull request is closed.")
        if push.reply and (outcome := _without_review(session, fetcher, pull, push)):
            return outcome
        try:
            session.writer(pull.number).carry_out(plan_withdrawals(pull, session.run_url))
            why_not = _why_not_eligible(session, pull, push)
            return skipped(why_not) if why_not else _review(session, fetcher, pull, push)
        except VerdictError as error:
            return _after_failure(session, pull, push, error)


def mark_stopped(session: Session, push: Push) -> None:
    """Sets the error status for a run that was stopped before it could do so itself."""
    pull = _read(session, push, with_issues=False)
    is_current = pull.is_open and push.head in ("", pull.head)
    is_overridden = pull.scope in load_state(pull).overridden_commits
    if is_current and not is_overridden and not _has_verdict_to_keep(session, pull, pull.scope, push):
        mark_error(session, pull.head, pull.number)


def _read(session: Session, push: Push, *, with_issues: bool) -> Pull:
    try:
        return read_pull(session.client, push.number, with_issues)
    except GitHubError:
        mark_error(session, push.head, push.number)
        raise


def _without_review(session: Session, fetcher: Fetcher, pull: Pull, push: Push) -> Outcome | None:
    """Deals with a reply, unless it objects. That takes the verifier, and may change the verdict."""
    if not pull.thread_with(push.reply):
        return skipped("The reply is not under one of the bot's findings.")
    state = load_state(pull)
    waiting = _replies_to_answer(session, pull, state, push)
    if not waiting:
        return skipped(NO_ANSWER_DUE)
    if any(replies.objects for replies in waiting.values()):
        return None
    try:
        return answer_questions(session, fetcher, pull, state, waiting)
    except MissingKeyError:
        if session.lacks_secrets:
            return skipped(NO_SECRETS)
        raise


def _why_not_eligible(session: Session, pull: Pull, push: Push) -> str:
    if push.head and push.head != pull.head:
        return "The pull request has a newer head than this run was started for."
    if pull.is_draft and not (push.asked or session.settings.posting.review_drafts):
        return "The pull request is a draft. Mark it ready, or comment /verdict review."
    return ""


def _review(session: Session, fetcher: Fetcher, pull: Pull, push: Push) -> Outcome:
    if session.bad_input:
        raise session.bad_input
    try:
        reviewers = session.reviewers()
    except MissingKeyError:
        if session.lacks_secrets:
            return skipped(NO_SECRETS)
        raise
    state = present_state(session, pull).state
    waiting = _replies_to_answer(session, pull, state, push)
    if push.reply and not waiting:
        return skipped(NO_ANSWER_DUE)
    if state.scope != pull.scope or push.full or waiting:
        fetcher.meanwhile(reviewers.warm)

    rereview = Rereview(session, fetcher, pull, state, waiting, is_full_asked_for=push.full)
    result = rereview.run(reviewers)

    now = read_pull(session.client, pull.number)
    if not now.is_open or now.scope != pull.scope:
        return skipped(HEAD_MOVED)
    latest = present_state(session, now)
    result = rereview.without_repeats(result, latest.state, reviewers)
    # Whoever asks for a full review gets one to read, unless another run has just posted one.
    is_news = push.full and len(now.reviews) == len(pull.reviews)
    outcome = conclude(session, now, replace(rereview.settle(result, latest), is_news=is_news))
    return replace(outcome, warnings=(*outcome.warnings, *rereview.unanswered))


def _replies_to_answer(session: Session, pull: Pull, state: TrackingState, push: Push) -> dict[str, Waiting]:
    """Each reply starts a run, so a run that a reply started leaves the others to theirs."""
    waiting = waiting_replies(pull, state, session.can_write)
    if not push.reply:
        return waiting
    return {key: replies for key, replies in waiting.items() if replies.newest == push.reply}


def _after_failure(session: Session, pull: Pull, push: Push, error: VerdictError) -> Outcome:
    """Sets the error status and raises, unless a person has let this commit through."""
    now = pull
    try:
        now = read_pull(session.client, pull.number)
        obeyed = present_state(session, now)
        if now.scope == pull.scope and now.scope in obeyed.state.overridden_commits:
            return replace(record(session, now, obeyed), warnings=(f"Waived: {error}",))
    except GitHubError as second:
        log.debug("Could not look for an override: %s", second)
    if not _has_verdict_to_keep(session, now, pull.scope, push):
        mark_error(session, pull.head, pull.number)
    raise error


def _has_verdict_to_keep(session: Session, now: Pull, scope: str, push: Push) -> bool:
    """Whether the commit's status should outlast this run's failure."""
    # Another job's pass would say nothing of the files that only this one reads.
    last = load_state(now).last_review_by(Job.of(session.settings.review))
    if not last or last.scope != scope:
        return False
    return bool(push.reply) or last.started > session.started
