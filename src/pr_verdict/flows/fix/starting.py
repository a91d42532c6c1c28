"""The two ways in which a round of `fix` comes by its findings: a review, or a pull request's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.flows.posted import PostedFindings
from pr_verdict.github.markers.fitting import QUOTE_KEPT
from pr_verdict.report.report import Report
from pr_verdict.review.decide import decide
from pr_verdict.review.locate import Locator
from pr_verdict.review.pipeline import Progress, review
from pr_verdict.review.request import ReviewRequest
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.tracking.follow import Follower
from pr_verdict.tracking.grounds import code_of
from pr_verdict.tracking.recheck import Occasion, Recheck
from pr_verdict.tracking.state import TrackingState
from pr_verdict.tracking.transitions import Followed


@dataclass(frozen=True)
class Start:
    state: TrackingState
    report: Report
    doubts: Mapping[str, str]  # by id, why a finding may no longer hold


def from_review(
    before: TrackingState, change_set: ChangeSet, reviewers: Reviewers, progress: Progress
) -> Start:
    """Earlier findings go back as claims, so that none is cleared by a finder's overlooking it."""
    recheck = Recheck(change_set, before)
    result = review(change_set, ReviewRequest(earlier=recheck.earlier(Occasion())), reviewers, progress)
    state = recheck.apply(result, Occasion(), before)
    decision = decide([tracked.finding for tracked in state.open], is_complete=not result.unread)
    report = Report.of_state(result, decision, state, before, state.keys - before.keys)
    doubts = {}
    for shown in (*report.open, *report.notes):
        if result.unread:
            doubts[shown.id] = "The review is incomplete."
        elif not (shown.ruled and shown.ruled.disposition == "confirmed"):
            doubts[shown.id] = "This round's review did not confirm it."
    return Start(state, replace(report, is_local=True), doubts)


def from_posted(findings: PostedFindings, change_set: ChangeSet) -> Start:
    """Traces each finding to its lines in the work tree, and asks no model."""
    standing = findings.state.standing
    follower = Follower(change_set, [tracked.finding for tracked in standing])
    locator = Locator(change_set)
    events, doubts = [], {}
    for tracked in standing:
        trace = follower.follow(tracked.finding, may_move=True)
        finding = trace.finding
        # A suggestion replaces whole lines, so it would undo whatever has been added to them since.
        if "\n".join(locator.lines_of(finding.place))[:QUOTE_KEPT] != finding.quote:
            finding = replace(finding, suggestion="")
        events.append((tracked.key, Followed(finding, change_set.change.head, code_of(finding, change_set))))
        if trace.lost:
            doubts[tracked.id] = f"Here, {trace.lost}. Push, or run pr-verdict review, to have it rechecked."
    state = findings.state.after(events)
    return Start(state, replace(findings, state=state).report(with_notes=True), doubts)
