"""What a review found and how much it read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pr_verdict.findings import RuledFinding
from pr_verdict.models.usage import Usage
from pr_verdict.review.placement import Placement, place
from pr_verdict.review.summary import Summary
from pr_verdict.settings import ReviewPolicy


@dataclass(frozen=True)
class Review:
    base: str
    head: str
    policy: ReviewPolicy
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
    summary: Summary | None = None
    base_name: str = ""  # for a change on this machine
    rounds: int = 0  # model calls one after another

    @cached_property
    def placed(self) -> Placement:
        return place(self.candidates, self.policy)
