"""Answers people: `/verdict` commands, replies under a finding, and GitHub's own Dismiss button."""

import logging

from pr_verdict.errors import GitHubError
from pr_verdict.flows.pull_request.ask import answer_ask
from pr_verdict.flows.pull_request.authority import why_not_allowed
from pr_verdict.flows.pull_request.conclude import record
from pr_verdict.flows.pull_request.obey import SETTING_ASIDE, Order, named_findings, present_state
from pr_verdict.flows.pull_request.review import review_pull_request
from pr_verdict.flows.pull_request.session import NO_SECRETS, Outcome, Session, skipped
from pr_verdict.github.commands import USAGE, Command, parse_command
from pr_verdict.github.events import Push, Said
from pr_verdict.github.markers import SIGNATURE, is_signed
from pr_verdict.github.plan import plan_withdrawals
from pr_verdict.github.pull import Pull
from pr_verdict.github.pull_query import read_pull
from pr_verdict.github.writes import Acknowledge
from pr_verdict.tracking.state import TrackingState

log = logging.getLogger(__name__)

IDS_NAMED = 50


def answer_comment(session: Session, said: Said) -> Outcome:
    command = parse_command(session.settings.keys.redact(said.body))
    if not command:
        if said.replies_to and not is_signed(said.body):
            return review_pull_request(session, Push(said.number, asked=True, reply=said.id))
        return skipped("The comment is not a /verdict command.")
    if command.name != "ask" and not session.can_write(said.author):
        return skipped(f"{said.author} has no write access, which /verdict commands need.")
    try:
        return _run(session, said, command)
    except GitHubError as error:
        if session.lacks_secrets and error.status == 403:
            log.debug("Taking this for a read-only token: %s", error)
            return skipped(NO_SECRETS)
        raise


def honour_dismissal(session: Session, number: int) -> Outcome:
    """Records that a person pressed Dismiss, and brings the status in line."""
    pull = read_pull(session.client, number)
    if not pull.is_open or not any(own.dismissed_from == "CHANGES_REQUESTED" for own in pull.reviews):
        return skipped("No person dismissed a block of the bot's.")
    if session.lacks_secrets:
        return skipped("This run's token is read-only. The next run honours the dismissal.")
    session.writer(number).carry_out(plan_withdrawals(pull, session.run_url))
    return record(session, pull, present_state(session, pull))


def _run(session: Session, said: Said, command: Command) -> Outcome:
    if command.name == "ask":
        return answer_ask(session, said, command.reason)
    session.writer(said.number).carry_out([Acknowledge(said.id, said.in_thread)])
    if command.name in ("review", "full"):
        return review_pull_request(session, Push(said.number, asked=True, full=command.name == "full"))
    if command.name not in SETTING_ASIDE:
        return _hint(session, said, USAGE)
    if not command.reason:
        example = "dismiss F1" if command.name == "dismiss" else "override"
        return _hint(session, said, f"Give a reason, which is recorded: `/verdict {example} REASON`.")
    return _set_aside(session, said, command)


def _set_aside(session: Session, said: Said, command: Command) -> Outcome:
    pull = read_pull(session.client, said.number)
    if not pull.is_open:
        return skipped("The pull request is closed.")
    session.writer(pull.number).carry_out(plan_withdrawals(pull, session.run_url))
    if why := why_not_allowed(session, pull, said.author):
        return _hint(session, said, f"You cannot set findings aside here: {why}.")
    thread = pull.thread_with(said.id, said.replies_to) if said.in_thread else None
    order = Order(said.id, said.author, said.created, command, thread.key if thread else "")
    obeyed = present_state(session, pull, [order])
    if command.name == "dismiss" and not _has_set_aside(order, pull, obeyed.state):
        ids = [tracked.id for tracked in obeyed.state.standing][:IDS_NAMED]
        still_open = f"Open now: {', '.join(ids)}." if ids else "No finding is open."
        return _hint(session, said, f"Name an open finding: `/verdict dismiss ID REASON`. {still_open}")
    return record(session, pull, obeyed)


def _has_set_aside(order: Order, pull: Pull, state: TrackingState) -> bool:
    named = named_findings(order, pull, state)
    return any(tracked.key in named and tracked.state.is_set_aside for tracked in state.findings)


def _hint(session: Session, said: Said, text: str) -> Outcome:
    """Answers a command that cannot be obeyed as typed."""
    session.reply_to(said, SIGNATURE + text)
    return skipped(text)
