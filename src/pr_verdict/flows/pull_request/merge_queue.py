"""Gives a merge queue's commit the status of the pull request that it stands for."""

from pr_verdict.errors import GitHubError
from pr_verdict.flows.pull_request.session import Outcome, Session
from pr_verdict.github.events import Queued
from pr_verdict.github.pull_query import read_pull
from pr_verdict.github.status import Status, read_statuses
from pr_verdict.github.writes import SetStatus
from pr_verdict.review.decide import Verdict

VERDICTS = {"success": Verdict.COMMENTED, "failure": Verdict.CHANGES_REQUESTED}


def mirror_status(session: Session, queued: Queued) -> Outcome:
    pull = read_pull(session.client, queued.number)
    status = next(iter(read_statuses(session.client, pull.head, pull.number)), None)
    if not status or status.state not in VERDICTS:
        advice = f"Pull request {pull.number} has no verdict. Comment /verdict review on it."
        status = Status("error", advice, session.run_url)
    writer = session.writer(pull.number)
    writer.carry_out([SetStatus(queued.commit, status)])
    if writer.warnings:
        raise GitHubError(
            "The token may not set the status that the queue waits for. Give it statuses: write."
        )
    verdict = VERDICTS.get(status.state, Verdict.ERROR)
    if verdict is Verdict.COMMENTED and any(own.state == "APPROVED" for own in pull.reviews):
        verdict = Verdict.APPROVED
    return Outcome(verdict, status.description, fails=verdict is Verdict.ERROR)
