"""Marks a commit whose review failed, in a way that a job which reads other files will not paint over.

A run that fails posts no review. So a job with an `exclude` names itself in the link of its error status.
"""

from contextlib import suppress

from pr_verdict.errors import GitHubError
from pr_verdict.flows.pull_request.session import Session
from pr_verdict.github.pull import Pull
from pr_verdict.github.status import Status, read_statuses
from pr_verdict.github.writes import SetStatus
from pr_verdict.tracking.coverage import Coverage, Job
from pr_verdict.tracking.state import TrackingState

JOB_IN_LINK = "#job-"


def mark_error(session: Session, head: str, number: int) -> None:
    job, link = Job.of(session.settings.review), session.run_url
    if link and job.excludes:
        link += JOB_IN_LINK + "-".join((job.name, *job.excludes))
    if head:
        with suppress(GitHubError):  # the step fails anyway, with the first cause
            session.writer(number).carry_out([SetStatus(head, Status("error", "The review failed", link))])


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
