"""Plans the writes that make a pull request show a verdict. Pure: it reads nothing and sends nothing.

Each plan starts from what already stands, so a run that was killed halfway is finished by the next.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pr_verdict.github.in_place import edit_in_place, message_of
from pr_verdict.github.inline import comment_for
from pr_verdict.github.markers import SIGNATURE, ReviewMarker, encoded, fitted, signed
from pr_verdict.github.memory import load_state
from pr_verdict.github.pull import OwnReview, Pull
from pr_verdict.github.status import WAY_OUT, Status
from pr_verdict.github.threads import ThreadAnswer, sync_threads
from pr_verdict.github.writes import DismissReview, EditReview, PostReview, SetStatus, Write
from pr_verdict.repo.diff import FileChange
from pr_verdict.report import markdown
from pr_verdict.report.report import Report
from pr_verdict.review.decide import ReviewEvent, Verdict
from pr_verdict.tracking.state import TrackingState

BODY_LENGTH = 65_000  # GitHub refuses more than 65,536 characters
INLINE_COMMENTS = 30  # more draw abuse blocks and time-outs; the rest go in the body
REVIEW_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
STATUS_STATES = {Verdict.CHANGES_REQUESTED: "failure", Verdict.INCOMPLETE: "error"}


@dataclass(frozen=True)
class Conclusion:
    """What a run has to say."""

    state: TrackingState
    report: Report
    files: Mapping[str, FileChange] = field(default_factory=dict)  # the diff, by path
    answers: Mapping[str, ThreadAnswer] = field(default_factory=dict)  # by key
    is_news: bool = False  # worth a review even if the state is as it was
    is_by_a_person: bool = False  # no code was read
    refused_block: str = ""  # why a block must go as a comment

    @property
    def event(self) -> ReviewEvent:
        return "COMMENT" if self.refused_block else self.report.decision.event


@dataclass(frozen=True)
class WritePlan:
    """The writes, in their order. The status follows the dismissals, and links to the review."""

    review: PostReview | EditReview | OwnReview  # a new one, or the last, which may need no edit
    dismissals: Sequence[DismissReview]
    status: SetStatus
    threads: Sequence[Write]
    opens_the_gate: bool  # it approves, or lifts a block


def plan_writes(pull: Pull, conclusion: Conclusion, run: str) -> WritePlan:
    """`run` is a name for the review that no other has."""
    report = conclusion.report
    verdict, event = report.decision.verdict, report.decision.event
    standing = None if conclusion.is_news else _standing_review(pull, conclusion)

    withdrawn = (
        [] if verdict is Verdict.APPROVED else _dismissals(pull, "APPROVED", "this approval no longer holds.")
    )
    # An approval clears a block by itself, but the block would be back once the approval is withdrawn.
    may_lift = event != "REQUEST_CHANGES" and (verdict is not Verdict.INCOMPLETE or conclusion.is_by_a_person)
    lifted = _dismissals(pull, "CHANGES_REQUESTED", "no finding blocks this any more.") if may_lift else []

    description = f"{report.headline}. {WAY_OUT}" if verdict is Verdict.INCOMPLETE else report.headline
    status = Status(STATUS_STATES.get(verdict, "success"), description)
    unposted_cost = report.review.usage.cost if standing else 0.0
    return WritePlan(
        review=standing or _review_to_write(pull, conclusion, run),
        dismissals=[*withdrawn, *lifted],
        status=SetStatus(pull.head, status, pull.twins),
        threads=sync_threads(pull, conclusion.state, conclusion.answers, unposted_cost),
        opens_the_gate=event == "APPROVE" or bool(lifted),
    )


def plan_withdrawals(pull: Pull, run_url: str) -> list[Write]:
    """Takes back what was said of another head or another base."""
    writes: list[Write] = []
    for review in pull.reviews:
        if review.state == "APPROVED" and review.scope != pull.scope:
            writes.append(DismissReview(review.id, "the pull request has changed since this approval."))
    state = load_state(pull)
    is_same_head = bool(state.coverage) and state.coverage[-1].head == pull.head
    if is_same_head and pull.scope not in (state.scope, *state.overridden_commits):
        writes.append(base_changed(pull, run_url))
    return writes


def base_changed(pull: Pull, run_url: str) -> SetStatus:
    return SetStatus(pull.head, Status("pending", "The base branch changed", run_url))


def _dismissals(pull: Pull, state: str, why: str) -> list[DismissReview]:
    return [DismissReview(review.id, why) for review in pull.reviews if review.state == state]


def _standing_review(pull: Pull, conclusion: Conclusion) -> OwnReview | None:
    last = pull.reviews[-1] if pull.reviews else None
    if not last or not last.marker or last.state != REVIEW_STATES[conclusion.event]:
        return None
    would_store = fitted(replace(last.marker, state=conclusion.state)).state
    return last if _gist(last.marker.state) == _gist(would_store) else None


def _gist(state: TrackingState) -> object:
    """All that a reader of the review, or the next run, would miss if it were not posted."""
    findings = {(tracked.key, tracked.state, not tracked.head) for tracked in state.findings}
    coverage = {replace(each, started=0.0, workflow_run="", base_tip="") for each in state.coverage}
    return findings, coverage, state.scope, state.has_unreadable_block, state.overridden_commits


def _review_to_write(pull: Pull, conclusion: Conclusion, run: str) -> PostReview | EditReview:
    report, state = conclusion.report, conclusion.state
    after = pull.reviews[-1].id if pull.reviews else 0
    marker = ReviewMarker(
        state, conclusion.event, run, after, report.review.usage.cost, message_of(report, state)
    )
    edit = (
        edit_in_place(pull.reviews[-1], marker, report) if pull.reviews and not conclusion.is_news else None
    )
    return edit or _new_review(pull, conclusion, fitted(marker))


def _new_review(pull: Pull, conclusion: Conclusion, marker: ReviewMarker) -> PostReview:
    report = conclusion.report
    by_id = {tracked.id: tracked for tracked in conclusion.state.findings}
    comments: dict[str, Mapping[str, object]] = {}
    for new in (*report.new, *report.new_notes):
        file = conclusion.files.get(new.finding.place.path)
        if len(comments) < INLINE_COMMENTS and (comment := comment_for(by_id[new.id], file, report.site)):
            comments[new.id] = comment

    room = BODY_LENGTH - len(encoded(marker)) - len(SIGNATURE)
    return PostReview(
        commit=pull.head,
        event=conclusion.event,
        run=marker.run,
        body=signed(markdown.body(report, room, inline=comments), marker),
        comments=list(comments.values()),
        body_without_comments=signed(markdown.body(report, room), marker),
    )
