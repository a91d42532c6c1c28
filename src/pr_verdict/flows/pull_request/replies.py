"""Answers the replies under findings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.errors import ModelError
from pr_verdict.findings import RuledFinding
from pr_verdict.flows.pull_request.fetching import Fetcher
from pr_verdict.flows.pull_request.session import Outcome, Session, skipped
from pr_verdict.github.pull import Pull
from pr_verdict.github.pull_query import read_pull
from pr_verdict.github.threads import ThreadAnswer, Waiting, plan_answers
from pr_verdict.report.answers import COULD_NOT_ANSWER, to_objection, to_question
from pr_verdict.review.answers import Listed, Question, answer
from pr_verdict.review.decide import Verdict
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.tracking.finding import TrackedFinding
from pr_verdict.tracking.recheck import Recheck
from pr_verdict.tracking.state import TrackingState


@dataclass
class Replier:
    change_set: ChangeSet
    state: TrackingState
    recheck: Recheck
    reviewers: Reviewers
    site: str
    failures: list[str] = field(default_factory=list)

    def answers(
        self, waiting: Mapping[str, Waiting], rulings: Mapping[str, RuledFinding]
    ) -> dict[str, ThreadAnswer]:
        """By key, as `waiting` is. The verifier's `rulings` on the objections are by id."""
        answers = {}
        for tracked in self.state.findings:
            if tracked.key not in waiting or not self.recheck.is_own(tracked):
                continue
            replies = waiting[tracked.key]
            ruled = rulings.get(tracked.id) if replies.objects else None
            stands = not ruled or ruled.disposition == "confirmed"
            is_moot = ruled is not None and ruled.disposition in ("false_positive", "fixed")
            if replies.asks and not is_moot:
                text = self._explain(replies, tracked)
                answers[tracked.key] = ThreadAnswer(replies.newest, text, True, bool(ruled), stands)
            elif ruled:
                text = to_objection(ruled.explanation, stands=stands)
                answers[tracked.key] = ThreadAnswer(replies.newest, text, False, True, stands)
        return answers

    def _explain(self, replies: Waiting, tracked: TrackedFinding) -> str:
        """A failure is an answer too, or one question could be paid for at every run."""
        listed = listed_for_model(self.state, self.change_set)
        question = Question(replies.thread, self.recheck.as_it_stands(tracked), findings=listed)
        try:
            return to_question(answer(question, self.change_set, self.reviewers), self.site)
        except ModelError as error:
            self.failures.append(f"A question could not be answered. {error}")
            return COULD_NOT_ANSWER


def answer_questions(
    session: Session, fetcher: Fetcher, pull: Pull, state: TrackingState, waiting: Mapping[str, Waiting]
) -> Outcome:
    """For replies that only ask. Nothing is reviewed, so the verdict and the status stay as they are."""
    if session.bad_input:
        raise session.bad_input
    reviewers = session.reviewers()
    fetcher.meanwhile(reviewers.warm)
    change_set = fetcher.change_set(pull, state.commits, with_history=False)
    replier = Replier(change_set, state, Recheck(change_set, state), reviewers, session.client.site)
    answers = replier.answers(waiting, {})
    now = read_pull(session.client, pull.number)  # another run may have answered meanwhile
    session.writer(pull.number).carry_out(plan_answers(now, state, answers, reviewers.meter.total().cost))
    if replier.failures:
        return Outcome(Verdict.ERROR, replier.failures[0], fails=True)
    return skipped("Answered the question." if answers else "The finding is another job's.")


def listed_for_model(state: TrackingState, change_set: ChangeSet) -> list[Listed]:
    """What still stands comes first. Another job's findings may quote a file that this one must not send."""
    listed = []
    for tracked in sorted(state.findings, key=lambda tracked: not tracked.state.is_standing):
        if not change_set.is_excluded(tracked.finding.place.path):
            listed.append(Listed(tracked.id, tracked.state, tracked.finding, tracked.by, tracked.why))
    return listed
