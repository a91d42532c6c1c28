"""Keeps a push that tells a reader nothing off the timeline, by editing the last comment review."""

from dataclasses import replace

from pr_verdict.github.markers import SIGNATURE, ReviewMarker, fitted, signed
from pr_verdict.github.pull import OwnReview
from pr_verdict.github.writes import EditReview
from pr_verdict.report import markdown
from pr_verdict.report.escape import prose
from pr_verdict.report.report import Report
from pr_verdict.review.decide import Verdict
from pr_verdict.text import digest
from pr_verdict.tracking.state import TrackingState

DIGEST_LENGTH = 12
LONGEST_BODY = 65_536  # GitHub's limit


def message_of(report: Report, state: TrackingState) -> str:
    """A digest of all that a review tells its reader, whatever the commit."""
    findings = sorted((tracked.key, tracked.state) for tracked in state.findings)
    review = report.review
    told = (
        report.decision,
        findings,
        review.skipped,
        review.unread,
        report.caveats,
        state.overridden_commits,
    )
    return digest(told)[:DIGEST_LENGTH]


def edit_in_place(last: OwnReview, marker: ReviewMarker, report: Report) -> EditReview | None:
    """`marker` is that of the review which would be posted. None if the reader should get that one."""
    is_comment = last.state == "COMMENTED" and report.decision.verdict is Verdict.COMMENTED
    if not (is_comment and last.marker and last.marker.message == marker.message):
        return None
    is_unsaid = any(prose(each) not in last.body for each in report.review.caveats)
    if report.review.placed.folded or is_unsaid:
        return None
    cost = None if marker.cost is None or last.marker.cost is None else marker.cost + last.marker.cost
    marker = fitted(replace(marker, after=last.marker.after, cost=cost, was_edited=True))
    # What it said stays, summary and all. Only its closing line is of one run.
    said = last.body.replace("\r\n", "\n").removeprefix(SIGNATURE).rpartition(markdown.CLOSING_START)[0]
    body = signed(said + markdown.closing(report), marker)
    return EditReview(last.id, last.url, body) if said and len(body) <= LONGEST_BODY else None
