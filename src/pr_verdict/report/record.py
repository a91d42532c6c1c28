"""The record of a run of `fix` or `plan`: its context, findings and decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from pr_verdict.report import markdown
from pr_verdict.report.data import as_item
from pr_verdict.report.escape import cell, code, prose
from pr_verdict.report.report import Report
from pr_verdict.review.triage import Step
from pr_verdict.text import inert, to_json


@dataclass(frozen=True)
class Round:
    report: Report
    steps: list[Step]


@dataclass(frozen=True)
class Record:
    command: str
    context: Mapping[str, str]
    rounds: Sequence[Round]
    outcome: str


def as_json(record: Record) -> str:
    whole = {"command": record.command, "context": record.context, "outcome": record.outcome}
    return to_json(whole | {"rounds": [_round_data(each) for each in record.rounds]}) + "\n"


def as_markdown(record: Record) -> str:
    context = "\n".join(f"- {name.capitalize()}: {code(value)}" for name, value in record.context.items())
    parts = [f"# Record of pr-verdict {record.command}", prose(record.outcome), "## Context", context]
    for number, each in enumerate(record.rounds, 1):
        parts += [f"## Round {number}", markdown.summary(each.report).rstrip()]
        if each.steps:
            parts += ["### Decisions", _decisions(each.steps)]
    return inert("\n\n".join(parts)) + "\n"


def _round_data(each: Round) -> dict[str, object]:
    report, review = each.report, each.report.review
    data: dict[str, object] = {
        "base": review.base,
        "head": review.head,
        "read": review.read,
        "not_reviewed": review.unread,
        "findings": [
            as_item(step.finding, step.id)
            | {"decision": step.action, "why": step.why, "result": step.result, "applied": step.applied}
            for step in each.steps
        ],
        "closed": {closed.id: closed.state for closed in report.closed},
        "not_kept": [
            as_item(ruled.finding) | {"disposition": ruled.disposition, "why": ruled.explanation}
            for ruled in (*review.placed.folded, *review.placed.dropped)
        ],
        "usage": asdict(review.usage),
    }
    if review.plans and not review.unread:
        data |= {"checks": report.plan_checks, "ready": report.is_plan_ready}
    return data


def _decisions(steps: Sequence[Step]) -> str:
    rows = ["| Finding | Priority | Decision | Why | Result |", "|---|---|---|---|---|"]
    for step in steps:
        name = ": ".join(filter(None, (step.id, step.finding.title)))
        cells = (name, step.finding.priority, step.action, step.why, step.result)
        rows.append(f"| {' | '.join(cell(prose(text)) for text in cells)} |")
    return "\n".join(rows)
