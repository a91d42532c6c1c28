"""Which findings block, and the verdict table. Every interface and benchmark decides through these."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from pr_verdict.findings import Finding, RuledFinding

ReviewEvent = Literal["REQUEST_CHANGES", "APPROVE", "COMMENT"]


class Verdict(StrEnum):
    CHANGES_REQUESTED = "changes_requested"
    APPROVED = "approved"
    COMMENTED = "commented"
    INCOMPLETE = "incomplete"
    ERROR = "error"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    event: ReviewEvent
    withheld: tuple[str, ...] = ()  # why a change with nothing blocking it is not approved


def is_kept(ruled: RuledFinding, threshold: int) -> bool:
    """Whether a new finding is opened. Once open, it no longer depends on the threshold."""
    return ruled.disposition == "confirmed" and ruled.finding.severity >= threshold


def blocks(finding: Finding) -> bool:
    """Whether an open finding blocks. One that git could not bear out is only shown."""
    return not finding.ungrounded_reason


def decide(
    open_findings: Sequence[Finding],
    *,
    is_complete: bool,
    withheld: Sequence[str] = (),
    may_block: bool = True,
    has_unreadable_block: bool = False,
    is_overridden: bool = False,
) -> Decision:
    """`is_overridden` is a person's leave for this commit to go unreviewed."""
    has_blocker = has_unreadable_block or any(map(blocks, open_findings))
    is_blocked = may_block and has_blocker
    if not is_complete and not is_overridden:
        return Decision(Verdict.INCOMPLETE, "REQUEST_CHANGES" if is_blocked else "COMMENT")
    if is_blocked:
        return Decision(Verdict.CHANGES_REQUESTED, "REQUEST_CHANGES")

    reasons = list(withheld)
    if not all(map(blocks, open_findings)):
        reasons.insert(0, "a finding could not be checked against git")
    if not is_complete:
        reasons.append("part of the change was not reviewed")
    if reasons or has_blocker or is_overridden:
        return Decision(Verdict.COMMENTED, "COMMENT", tuple(reasons))
    return Decision(Verdict.APPROVED, "APPROVE")
