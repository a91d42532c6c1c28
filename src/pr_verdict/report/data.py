"""Findings for other programs: the flat JSON array, and SARIF."""

import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from pr_verdict import __version__
from pr_verdict.errors import InputError
from pr_verdict.findings import Finding
from pr_verdict.report.report import OpenFinding, Report
from pr_verdict.review.decide import blocks
from pr_verdict.text import digest, squeeze, to_json

RULES = {
    "bug": "A defect that the change causes",
    "CLAUDE.md": "A breach of the repository's guidelines",
    "git history": "A change that undoes an earlier fix",
    "code comments": "A breach of what a comment requires",
    "spec": "A departure from the spec",
    "plan": "A blocker in a plan",
}


def as_item(finding: Finding, name: str = "") -> dict[str, object]:
    item: dict[str, object] = {
        "description": finding.description,
        "location": str(finding.place),
        "severity": finding.severity,
        "reason": finding.reason,
        "title": finding.title,
        "priority": finding.priority,
        "quote": finding.quote,
        "evidence": finding.evidence,
        "look_up": list(finding.look_up),
        "suggestion": finding.suggestion,
    }
    optional = {
        "domain": finding.domain,
        "type": finding.type,
        "check": finding.check,
        "doubt": finding.ungrounded_reason,
        "id": name,
    }
    return item | {key: value for key, value in optional.items() if value}


def issues(findings: Sequence[OpenFinding], indent: int | None = 2) -> str:
    return to_json([as_item(each.finding, each.id) for each in findings], indent)


def posted_issues(report: Report) -> str:
    """As `issues`, with the notes that were asked for and the way to each finding's thread."""
    items = []
    for shown in (*report.open, *report.notes):
        extra = {"url": report.threads.get(shown.id), "note": shown in report.notes}
        extra["answer"] = report.last_answers.get(shown.id)
        items.append(as_item(shown.finding, shown.id) | {key: value for key, value in extra.items() if value})
    return to_json(items)


def sarif(report: Report) -> str:
    rules = [{"id": _rule_id(reason), "shortDescription": {"text": text}} for reason, text in RULES.items()]
    failures = [{"level": "error", "message": _message(cause)} for cause in report.failures]
    results = [_result(each.finding, "error" if blocks(each.finding) else "warning") for each in report.open]
    if report.posted_at:
        results += [_result(each.finding, "note") for each in report.notes]
    run = {
        "tool": {"driver": {"name": "pr-verdict", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "results": results,
    }
    return to_json(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    )


def write_sarif(report: Report, path: str) -> None:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(sarif(report) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write sarif_file {path}: {error.strerror}. Give another path.") from None


def _result(finding: Finding, level: str) -> dict[str, object]:
    place = finding.place
    location: dict[str, object] = {"artifactLocation": {"uri": quote(os.fsencode(place.path))}}
    if place.start and not place.removed:
        location["region"] = {"startLine": place.start, "endLine": place.end}
    return {
        "ruleId": _rule_id(finding.reason),
        "level": level,
        "message": _message(f"{finding.title}\n{finding.description}"),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"quote/v1": digest(place.path, finding.reason, squeeze(finding.quote))},
        "properties": {"severity": finding.severity, "priority": finding.priority},
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF, `[text](target)` is a link."""
    return {"text": text.replace("](", "]\u200b(")}


def _rule_id(reason: str) -> str:
    return reason.lower().replace(" ", "-")
