"""Reviews a pull request's head in the light of what earlier runs remember."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pr_verdict.errors import ModelError
from pr_verdict.flows.pull_request.failures import failed_jobs
from pr_verdict.flows.pull_request.fetching import Fetcher
from pr_verdict.flows.pull_request.obey import Obeyed
from pr_verdict.flows.pull_request.replies import Replier
from pr_verdict.flows.pull_request.session import Session
from pr_verdict.flows.pull_request.verdict import RunResult
from pr_verdict.github.pull import Pull
from pr_verdict.github.threads import ThreadAnswer, Waiting
from pr_verdict.models.usage import Usage
from pr_verdict.review.pipeline import mark_repeats, review
from pr_verdict.review.request import ReviewRequest, Update
from pr_verdict.review.result import Review
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.review.summary import Summariser
from pr_verdict.review.update import update_since
from pr_verdict.tracking.coverage import Coverage, Job
from pr_verdict.tracking.recheck import Occasion, Recheck
from pr_verdict.tracking.state import TrackingState

NOT_RECHECKED = (
    "Nothing that bears on the change is new, so nothing was rechecked. "
    "If the base brought a fix, comment `/verdict full`."
)


class Rereview:
    """One run's view of a pull request, fixed when the run began. The first review is a case of it."""

    def __init__(
        self,
        session: Session,
        fetcher: Fetcher,
        pull: Pull,
        state: TrackingState,
        waiting: Mapping[str, Waiting],
        *,
        is_full_asked_for: bool,
    ) -> None:
        self._session = session
        self._fetcher = fetcher
        self._pull = pull
        self._state = state
        self._waiting = waiting
        self._answers: Mapping[str, ThreadAnswer] = {}
        self.unanswered: Sequence[str] = ()  # why a question got no answer
        self._summary_usage = Usage()

        last = None if is_full_asked_for else state.last_review_by(Job.of(session.settings.review))
        earlier_commits = state.commits | (last.commits if last and last.diff_digest else set())
        self._change_set = fetcher.change_set(pull, earlier_commits, with_history=not last)
        self._posting = self._change_set.settings_file.posting_policy(session.settings.posting)
        self._coverage = Coverage.of(self._change_set, session.settings.models, pull.base_branch)
        self._recheck = Recheck(self._change_set, state)

        baseline = last if last and last.is_baseline_for(self._coverage) else None
        self._update = self._update_since(baseline) if baseline else None
        self._occasion = Occasion(
            is_full=self._update is None,
            unchanged_since=baseline.head if baseline and self._update and self._update.is_empty else "",
            threads={key: replies.thread for key, replies in waiting.items() if replies.objects},
        )

    def run(self, reviewers: Reviewers) -> Review:
        change_set = self._change_set
        files = self._update.files if self._update else change_set.files
        paths = {file.path for file in files}
        if paths:
            change_set = self._fetcher.with_history(change_set)
        request = ReviewRequest(
            update=self._update,
            earlier=self._recheck.earlier(self._occasion),
            remarks=self._fetcher.remarks(self._pull, paths),
        )
        summariser = self._summariser()
        try:
            result = review(change_set, request, reviewers, self._session.progress)
        finally:
            summary, self._summary_usage = summariser.finish() if summariser else (None, Usage())
        result = replace(result, summary=summary)
        failures = [cause for path, cause in result.unread.items() if path not in change_set.unread]
        if self._occasion.unchanged_since and failures:  # only a recheck failed; the review still stands
            raise ModelError(failures[0])
        replier = Replier(change_set, self._state, self._recheck, reviewers, self._session.client.site)
        self._answers = replier.answers(self._waiting, result.rechecks)
        self.unanswered = replier.failures
        return replace(result, usage=reviewers.meter.total())

    def without_repeats(self, result: Review, latest: TrackingState, reviewers: Reviewers) -> Review:
        """Another run may have posted the same findings, in other words, while this one was reading."""
        known = self._state.keys
        theirs = TrackingState(tuple(tracked for tracked in latest.standing if tracked.key not in known))
        others = Recheck(self._change_set, theirs).earlier(self._occasion)
        if latest.coverage:  # another run's review came first, and has the summary
            result = replace(result, summary=None)
        return mark_repeats(result, others, self._change_set, reviewers)

    def settle(self, result: Review, latest: Obeyed) -> RunResult:
        """Applies the review to the latest state, which people and other runs may have moved on."""
        state = self._recheck.apply(result, self._occasion, latest.state)
        session = self._session
        coverage = replace(self._coverage, started=session.started, workflow_run=session.run_url)
        if self._change_set.hides_part:
            state = state.with_coverage(*failed_jobs(session, self._pull, state))
        state = state.with_coverage(replace(coverage, is_complete=not result.unread))
        caveats = list(latest.caveats)
        if self._occasion.unchanged_since and state.open and not result.rechecks:
            caveats.append(NOT_RECHECKED)
        return RunResult(
            state=state,
            review=replace(result, usage=result.usage.plus(self._summary_usage)),
            policy=self._posting,
            new_keys=state.keys - latest.state.keys,
            files=self._change_set.by_path,
            answers=self._answers,
            caveats=caveats,
        )

    def _summariser(self) -> Summariser | None:
        if self._pull.reviews or not self._posting.summary or self._change_set.policy.depth == "quick":
            return None
        settings = self._session.settings
        return Summariser(self._change_set, settings.models, settings.keys, self._session.deadline)

    def _update_since(self, baseline: Coverage) -> Update | None:
        if baseline.has_same_code(self._coverage):
            return Update()
        then = self._fetcher.as_reviewed(baseline)
        if not then or then.diff_digest != baseline.diff_digest:
            return None
        token_budget = self._session.settings.models.token_budget
        return update_since(then, self._change_set, self._recheck.names, token_budget)
