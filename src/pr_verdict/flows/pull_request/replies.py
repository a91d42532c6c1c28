"""Answers the replies under findings, once a review has ruled on those that object."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.errors import ModelError
from pr_verdict.findings import Finding, RuledFinding
from pr_verdict.github.threads import ThreadAnswer, Waiting
from pr_verdict.report.answers import to_objection, to_question
from pr_verdict.review.answers import Question, answer
from pr_verdict.review.result import Review
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.tracking.recheck import Recheck
from pr_verdict.tracking.state import TrackingState


@dataclass
class Replier:
    change_set: ChangeSet
    recheck: Recheck
    reviewers: Reviewers
    site: str
    failures: list[str] = field(default_factory=list)  # a later run answers those questions

    def answers(
        self, state: TrackingState, waiting: Mapping[str, Waiting], result: Review
    ) -> dict[str, ThreadAnswer]:
        """By key."""
        answers = {}
        for tracked in state.findings:
            if tracked.key not in waiting or not self.recheck.is_own(tracked):
                continue
            replies = waiting[tracked.key]
            ruled = result.rechecks.get(tracked.id) if replies.objects else None
            stands = not ruled or ruled.disposition == "confirmed"
            text = ""
            if replies.asks and stands:
                text = self._explain(replies, self.recheck.as_it_stands(tracked), state)
            if text := text or _ruling_in_words(ruled):
                answers[tracked.key] = ThreadAnswer(
                    replies.newest, text, to_objection=bool(ruled), stands=stands
                )
        return answers

    def _explain(self, replies: Waiting, finding: Finding, state: TrackingState) -> str:
        question = Question(replies.thread, finding, findings=listed_for_model(state))
        try:
            return to_question(answer(question, self.change_set, self.reviewers), self.site)
        except ModelError as error:
            self.failures.append(f"A question could not be answered. {error}")
            return ""


def listed_for_model(state: TrackingState) -> list[tuple[str, str, Finding]]:
    """What still stands comes first."""
    findings = sorted(state.findings, key=lambda tracked: not tracked.state.is_standing)
    return [(tracked.id, tracked.state, tracked.finding) for tracked in findings]


def _ruling_in_words(ruled: RuledFinding | None) -> str:
    """The verifier gives no explanation to a reply that only agrees."""
    if not ruled or not ruled.explanation.strip():
        return ""
    return to_objection(ruled.explanation, stands=ruled.disposition == "confirmed")
