"""Saves the record of `fix` and `plan`."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from pr_verdict.cli.console import say
from pr_verdict.flows.files import write_whole
from pr_verdict.report.record import Record, as_json, as_markdown
from pr_verdict.settings import Keys


def save(record: Record, path: Path, keys: Keys) -> None:
    policy = record.rounds[-1].report.review.policy
    shared = {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "depth": policy.depth,
        "threshold": str(policy.threshold),
    }
    render = as_json if path.suffix.lower() == ".json" else as_markdown
    text = render(replace(record, context={**record.context, **shared}))
    write_whole(path, keys.redact(text).encode())
    say(f"The record is in {path}.")
