"""What a review found and how much it read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pr_verdict.findings import RuledFinding
from pr_verdict.models.usage import Usage
from pr_verdict.review.decide import is_kept


@dataclass(frozen=True)
class Review:
    base: str
    head: str
    threshold: int
    usage: Usage
    candidates: Sequence[RuledFinding] = ()  # every new one, whatever became of it
    rechecks: Mapping[str, RuledFinding] = field(default_factory=dict)  # of earlier findings, by id
    read: Sequence[str] = ()
    unchanged: int = 0  # files not read again, since an earlier review read the same change to them
    skipped: Mapping[str, str] = field(default_factory=dict)  # path: why it need not be read
    unread: Mapping[str, str] = field(default_factory=dict)  # path: why it was not fully reviewed
    withheld: Sequence[str] = ()  # reasons to leave approval to a person
    caveats: Sequence[str] = ()  # what a reader should know of how it went
    plans: Sequence[str] = ()  # paths reviewed as plans

    @property
    def kept(self) -> list[RuledFinding]:
        """The new findings at or above the threshold, the most pressing first."""
        kept = [ruled for ruled in self.candidates if is_kept(ruled, self.threshold)]
        return sorted(kept, key=lambda ruled: ruled.finding.rank)

    @property
    def dropped(self) -> list[RuledFinding]:
        dropped = [ruled for ruled in self.candidates if not is_kept(ruled, self.threshold)]
        return sorted(dropped, key=lambda ruled: -ruled.finding.severity)
