"""Where each ruled finding goes, by its score: into a block, an inline note, the fold, or the job summary."""

from collections.abc import Sequence
from dataclasses import dataclass

from pr_verdict.findings import RuledFinding
from pr_verdict.review.decide import is_kept
from pr_verdict.settings import ReviewPolicy

NOTES_A_REVIEW = 5  # more would bury the ones that matter
FOLD_FROM = 60
CONTESTED_FROM = 90  # a verifier can argue a real crash away, so a finder this sure is still heard


@dataclass(frozen=True)
class Placement:
    kept: Sequence[RuledFinding] = ()  # at or above the threshold, the most pressing first
    notes: Sequence[RuledFinding] = ()
    folded: Sequence[RuledFinding] = ()
    dropped: Sequence[RuledFinding] = ()


def place(candidates: Sequence[RuledFinding], usual: ReviewPolicy) -> Placement:
    notes: list[RuledFinding] = []
    kept, folded, dropped = [], [], []
    for ruled in sorted(candidates, key=lambda ruled: -ruled.finding.severity):
        policy = usual.at(ruled.finding.place.path)
        is_note = is_kept(ruled, policy.note_threshold) and not ruled.finding.ungrounded_reason
        is_folded = is_kept(ruled, min(FOLD_FROM, policy.note_threshold)) or is_contested(ruled)
        if is_kept(ruled, policy.threshold):
            kept.append(ruled)
        elif policy.has_notes and is_note and len(notes) < NOTES_A_REVIEW:
            notes.append(ruled)
        elif policy.has_notes and is_folded:
            folded.append(ruled)
        else:
            dropped.append(ruled)
    return Placement(sorted(kept, key=lambda ruled: ruled.finding.rank), notes, folded, dropped)


def is_contested(ruled: RuledFinding) -> bool:
    """Whether the verifier rejected what the finder was sure of."""
    is_rejected = ruled.disposition in ("false_positive", "intentional", "fixed")
    return is_rejected and ruled.finder_severity >= CONTESTED_FROM
