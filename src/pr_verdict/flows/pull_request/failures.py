"""Marks a commit whose review failed, in a way that a job which reads other files will not paint over.

A run that fails posts no review. So a job with an `exclude` names itself in the link of its error status.
"""

import logging

from pr_verdict.errors import GitHubError
from pr_verdict.flows.pull_request.session import Session
from pr_verdict.github.pull import Pull
from pr_verdict.github.status import WAY_OUT, Status, read_statuses
from pr_verdict.github.writes import SetStatus
from pr_verdict.tracking.coverage import Coverage, Job
from pr_verdict.tracking.state import TrackingState

log = logging.getLogger(__name__)

JOB_IN_LINK = "#job-"


def mark_error(session: Session, head: str, number: int) -> None:
    job, link = Job.of(session.settings.review), session.run_url
    if link and job.excludes:
        link += JOB_IN_LINK + "-".join((job.name, *job.excludes))
    if not head:
        return
    status = Status("error", f"The review failed. {WAY_OUT}", link)
    try:
        session.writer(number).carry_out([SetStatus(head, status)])
    except GitHubError as error:  # the step fails anyway, with the first cause
        log.warning("The commit is not marked as failed. %s", error)


def failed_jobs(session: Session, pull: Pull, state: TrackingState) -> list[Coverage]:
    """An incomplete review for each job that failed on this commit, and has not reviewed it since."""
    failed = []
    for status in read_statuses(session.client, pull.head, pull.number):
        run, is_named, names = status.url.partition(JOB_IN_LINK)
        name, *excludes = names.split("-")
        job = Job(name, tuple(excludes))
        last = state.last_review_by(job)
        if is_named and not (last and last.scope == pull.scope):
            # Just after its last review, so that its next one takes this one's place.
            started = last.started + 1e-3 if last else 0.0
            failed.append(Coverage(job, pull.head, pull.base_branch, started=started, workflow_run=run))
    return failed
