"""Makes GitHub show what a run has come to, and keeps it right when another run writes at the same time.

GitHub takes a review of a stale commit, or one on top of another run's. So a run looks again after its
last write. If another has posted meanwhile, it merges the two states and writes once more. Whichever run
ends last has seen all the others.
"""

import logging
import uuid
from dataclasses import dataclass, replace

from pr_verdict.errors import GitHubError, tolerating
from pr_verdict.flows.pull_request.obey import Obeyed, present_state
from pr_verdict.flows.pull_request.session import Outcome, Session, skipped
from pr_verdict.flows.pull_request.verdict import RunResult, as_comment, conclusion_of
from pr_verdict.github.plan import Conclusion, WritePlan, base_changed, plan_writes
from pr_verdict.github.pull import OwnReview, Pull
from pr_verdict.github.pull_query import read_pull
from pr_verdict.github.threads import repeated_comments
from pr_verdict.github.writer import VerdictRefusedError
from pr_verdict.github.writes import DismissReview, EditReview
from pr_verdict.models.usage import Usage
from pr_verdict.review.decide import Verdict
from pr_verdict.review.result import Review
from pr_verdict.settings.parsing import BrokenSettingsError

log = logging.getLogger(__name__)

MOST_PASSES = 10  # each takes another run's post in the second or so since the last
HEAD_MOVED = "The pull request moved on during the review. Its new head needs a run of its own."


def conclude(session: Session, pull: Pull, result: RunResult) -> Outcome:
    return _Publisher(session, pull.number).publish(pull, result)


def record(session: Session, pull: Pull, obeyed: Obeyed) -> Outcome:
    """Concludes from a person's word, with no code read."""
    nothing_read = Review("", pull.head, session.settings.review, Usage())
    posting = session.settings.posting
    with tolerating(BrokenSettingsError):  # an admin can still override
        posting = session.settings_file(pull).posting_policy(posting)
    result = RunResult(obeyed.state, nothing_read, posting, caveats=obeyed.caveats, is_by_a_person=True)
    return conclude(session, pull, result)


@dataclass(frozen=True)
class _Shown:
    """A review that stands on the pull request, and the writes that go with it."""

    conclusion: Conclusion
    plan: WritePlan
    id: int
    url: str
    run: str  # in the marker, if this run wrote one

    @property
    def is_new(self) -> bool:
        return not isinstance(self.plan.review, OwnReview)


class _Publisher:
    def __init__(self, session: Session, number: int) -> None:
        self._session = session
        self._number = number
        self._writer = session.writer(number)

    def publish(self, pull: Pull, result: RunResult) -> Outcome:
        for _ in range(MOST_PASSES):
            shown = self._show_review(pull, result)
            now = self._look_before_opening_the_gate(pull, shown)
            if now.scope != pull.scope:
                return skipped(HEAD_MOVED)
            if not _has_rival(pull, now, shown):
                self._follow_up(shown)
                now = self._last_look(pull, shown)
            if now.scope != pull.scope or not _has_rival(pull, now, shown):
                return self._outcome(shown)
            pull, result = now, self._merged(now, result, shown)
        raise GitHubError(
            "Other runs kept posting to the pull request. Comment /verdict review once they end."
        )

    def _show_review(self, pull: Pull, result: RunResult) -> _Shown:
        """Posts the review that the decision calls for, or a comment where GitHub refuses that."""
        session = self._session
        conclusion = conclusion_of(result, pull, session.client.site, session.run_url)
        try:
            return self._post(pull, conclusion)
        except VerdictRefusedError as error:
            return self._post(pull, as_comment(conclusion, error.reason.removeprefix("Review ").rstrip(".")))

    def _post(self, pull: Pull, conclusion: Conclusion) -> _Shown:
        run = uuid.uuid4().hex[:12]
        plan = plan_writes(pull, conclusion, run)
        if isinstance(plan.review, EditReview):
            try:
                self._writer.edit_review(plan.review)
            except GitHubError as error:
                log.debug("Posting a new review in place of the edit: %s", error)
                return self._post(pull, replace(conclusion, is_news=True))
        if isinstance(plan.review, OwnReview | EditReview):
            return _Shown(conclusion, plan, plan.review.id, plan.review.url, run)
        doing = "A dry run, so not posting" if self._session.settings.posting.dry_run else "Posting"
        self._session.progress(f"{doing} {plan.review.event}")
        posted = self._writer.post_review(plan.review)
        return _Shown(conclusion, plan, posted.id, posted.url, run)

    def _look_before_opening_the_gate(self, pull: Pull, shown: _Shown) -> Pull:
        """An approval stays only if the pull request is seen to be where it was."""
        if not (shown.is_new and shown.plan.opens_the_gate):
            return pull
        now = None
        try:
            now = read_pull(self._session.client, self._number)
        finally:
            if shown.conclusion.event == "APPROVE" and not (now and now.scope == pull.scope):
                withdrawal = DismissReview(shown.id, "the pull request moved on during the review.")
                self._writer.carry_out([withdrawal])
        return now

    def _follow_up(self, shown: _Shown) -> None:
        plan = shown.plan
        status = replace(plan.status.status, url=shown.url or self._session.run_url)
        self._writer.carry_out([*plan.dismissals, replace(plan.status, status=status)])
        try:
            self._writer.carry_out(plan.threads)
        except GitHubError as error:
            self._writer.warnings.append(f"{error} The next run catches up on the threads.")

    def _last_look(self, pull: Pull, shown: _Shown) -> Pull:
        try:
            now = read_pull(self._session.client, self._number)
        except GitHubError as error:
            self._writer.warnings.append(f"{error} A run that posted at the same time would go unnoticed.")
            return pull
        if now.head == pull.head and now.scope != pull.scope:
            self._writer.carry_out([base_changed(now, self._session.run_url)])
        self._writer.carry_out(repeated_comments(now, shown.conclusion.state))
        return now

    def _merged(self, now: Pull, result: RunResult, shown: _Shown) -> RunResult:
        """The result once other runs' posts are taken in. Its findings and its cost are already posted."""
        review = result.review
        if shown.is_new:
            review = replace(review, usage=replace(review.usage, cost=0.0), summary=None)
        state = present_state(self._session, now).state.merged(result.state)
        return replace(result, state=state, review=review, new_keys=(), is_news=False)

    def _outcome(self, shown: _Shown) -> Outcome:
        conclusion = shown.conclusion
        report, verdict = conclusion.report, conclusion.report.decision.verdict
        sentences = [f"{report.headline}."]
        if verdict is Verdict.INCOMPLETE:
            sentences += list(report.review.unread.values())[:1]
        if conclusion.refused_block:
            sentences.append(conclusion.refused_block)
        is_unfinished = verdict is Verdict.INCOMPLETE and not conclusion.is_by_a_person
        fails = is_unfinished or bool(conclusion.refused_block)
        return Outcome(verdict, " ".join(sentences), fails, report, shown.url, tuple(self._writer.warnings))


def _has_rival(before: Pull, now: Pull, shown: _Shown) -> bool:
    """Whether another run has posted or edited a review since `before` was read."""
    known = {shown.id, *(review.id for review in before.reviews)}
    runs = {shown.run, *(review.marker.run for review in before.reviews if review.marker)}
    for review in now.reviews:
        is_edited = review.marker is not None and review.marker.was_edited and review.marker.run not in runs
        if review.id not in known or is_edited:
            return True
    return False
