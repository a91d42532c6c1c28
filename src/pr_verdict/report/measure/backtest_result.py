"""What a backtest came to, and its JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from pr_verdict.findings import Finding
from pr_verdict.models.usage import Usage
from pr_verdict.repo.merged import MergedChange
from pr_verdict.report.data import as_item
from pr_verdict.review.replay import Replay, gates, thresholds_for


@dataclass(frozen=True)
class PastFinding:
    finding: Finding
    blocks: bool  # under its change's own policy
    changed_by: MergedChange | None = None
    unfollowed: str = ""  # why nobody can say whether its lines changed


@dataclass(frozen=True)
class PastChange:
    change: MergedChange
    replay: Replay
    findings: Sequence[PastFinding]


def status_of(replay: Replay) -> str:
    if replay.failure:
        return "failed"
    if replay.unread:
        return "incomplete"
    if replay.gate() == "blocked":
        return "blocked"
    return "passed" if replay.files_read else "nothing to review"


def total_usage(replays: Sequence[Replay]) -> Usage:
    usages = [replay.usage for replay in replays]
    costs = [usage.cost for usage in usages]
    return Usage(
        calls=sum(usage.calls for usage in usages),
        input_tokens=sum(usage.input_tokens for usage in usages),
        output_tokens=sum(usage.output_tokens for usage in usages),
        cost=None if None in costs else sum(filter(None, costs), 0.0),
        models=tuple(sorted(set().union(*(usage.models for usage in usages)))),
        fallbacks=tuple(sorted(set().union(*(usage.fallbacks for usage in usages)))),
    )


def as_data(past: Sequence[PastChange]) -> dict[str, object]:
    replays = [each.replay for each in past]
    thresholds = [{"threshold": step, **_gates(replays, step)} for step in thresholds_for(replays)]
    return {
        "as_configured": _gates(replays, None),
        "thresholds": thresholds,
        "usage": asdict(total_usage(replays)),
        "changes": list(map(_change, past)),
    }


def _gates(replays: Sequence[Replay], threshold: int | None) -> dict[str, int]:
    counts = gates(replays, threshold)
    return {"blocked": counts["blocked"], "passed": counts["passed"], "unknown": counts["unknown"]}


def _change(past: PastChange) -> dict[str, object]:
    replay = past.replay
    return asdict(past.change) | {
        "status": status_of(replay),
        "threshold": replay.threshold,
        "failure": replay.failure or None,
        "unread": replay.unread,
        "caveats": replay.caveats,
        "cost": replay.usage.cost,
        "findings": list(map(_finding, past.findings)),
    }


def _finding(past: PastFinding) -> dict[str, object]:
    return as_item(past.finding) | {
        "blocks": past.blocks,
        "changed_by": asdict(past.changed_by) if past.changed_by else None,
        "unfollowed": past.unfollowed or None,
    }
