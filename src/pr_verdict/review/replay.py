"""The review of a change that was merged long ago, and what each threshold would have made of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from pr_verdict.findings import Finding, RuledFinding
from pr_verdict.models.usage import Usage
from pr_verdict.review.decide import Verdict, decide, is_kept
from pr_verdict.review.placement import FOLD_FROM
from pr_verdict.review.result import Review

Gate = Literal["blocked", "passed", "unknown"]

THRESHOLDS = range(FOLD_FROM, 100, 5)


@dataclass(frozen=True)
class Replay:
    """The part of a review that a backtest keeps."""

    usage: Usage = field(default_factory=Usage)
    threshold: int | None = None  # of the policy that it was reviewed under
    kept: tuple[RuledFinding, ...] = ()  # what that policy opens
    lesser: tuple[RuledFinding, ...] = ()  # what only a lower threshold would
    files_read: int = 0
    unread: dict[str, str] = field(default_factory=dict)  # path: why
    caveats: tuple[str, ...] = ()
    failure: str = ""  # why there is no review at all

    @classmethod
    def of(cls, review: Review) -> Self:
        kept = review.placed.kept
        lowest = min(FOLD_FROM, review.policy.threshold)
        lesser = [ruled for ruled in review.candidates if is_kept(ruled, lowest) and ruled not in kept]
        return cls(
            usage=review.usage,
            threshold=review.policy.threshold,
            kept=tuple(kept),
            lesser=tuple(lesser),
            files_read=len(review.read),
            unread=dict(review.unread),
            caveats=tuple(review.caveats),
        )

    @property
    def is_complete(self) -> bool:
        return not (self.failure or self.unread)

    def gate(self, threshold: int | None = None) -> Gate:
        """With no `threshold`, under the change's own policy."""
        decision = decide(self._opened(threshold), is_complete=self.is_complete)
        if decision.event == "REQUEST_CHANGES":
            return "blocked"
        return "unknown" if decision.verdict is Verdict.INCOMPLETE else "passed"

    def _opened(self, threshold: int | None) -> list[Finding]:
        if threshold is None:
            return [ruled.finding for ruled in self.kept]
        return [ruled.finding for ruled in (*self.kept, *self.lesser) if is_kept(ruled, threshold)]


def thresholds_for(replays: Sequence[Replay]) -> list[int]:
    """The usual steps, and any threshold that was in force."""
    in_force = {replay.threshold for replay in replays if replay.threshold}
    return sorted(in_force.union(THRESHOLDS))


def gates(replays: Sequence[Replay], threshold: int | None = None) -> Counter[Gate]:
    return Counter(replay.gate(threshold) for replay in replays)
