"""Sets each finding against what was merged after it. This is never kept, since the branch moves on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pr_verdict.errors import GitError
from pr_verdict.repo.git import Git
from pr_verdict.repo.later import first_to_change
from pr_verdict.repo.merged import MergedChange
from pr_verdict.report.measure.backtest_result import PastChange, PastFinding
from pr_verdict.review.decide import blocks
from pr_verdict.review.replay import Replay

log = logging.getLogger(__name__)


def with_hindsight(
    git: Git, changes: Sequence[MergedChange], replays: Mapping[MergedChange, Replay]
) -> list[PastChange]:
    """`changes` are newest first, and begin at the tip of the branch."""
    past = []
    for index, change in enumerate(changes):
        replay = replays[change]
        later = changes[:index][::-1]
        findings = []
        for ruled in (*replay.kept, *replay.lesser):
            would_block = ruled in replay.kept and blocks(ruled.finding)
            findings.append(_followed(git, PastFinding(ruled.finding, would_block), later))
        past.append(PastChange(change, replay, findings))
    return past


def _followed(git: Git, past: PastFinding, later: Sequence[MergedChange]) -> PastFinding:
    place = past.finding.place
    if place.removed:
        return replace(past, unfollowed="the change itself removed its lines")
    if past.finding.ungrounded_reason:
        return replace(past, unfollowed=past.finding.ungrounded_reason)
    try:
        return replace(past, changed_by=first_to_change(git, place, later))
    except GitError as error:
        log.debug("Cannot follow %s: %s", place, error)
        return replace(past, unfollowed="git could not trace its lines")
