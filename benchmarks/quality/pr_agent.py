"""Runs pr-agent's own /review against the stand-ins, with the exchange as its model."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness import changes
from benchmarks.harness.stage import Run, staged
from benchmarks.quality.cache import cached
from benchmarks.quality.cases import Case, Clones
from benchmarks.quality.digests import digest
from benchmarks.quality.exchange import NAME_LENGTH, Exchange, charge_estimate
from benchmarks.quality.outcome import Outcome, Reported, Usage
from benchmarks.race.environments import REQUIREMENTS, require_isolation
from benchmarks.race.routes import PeerRoutes
from benchmarks.race.tools import PrAgent
from pr_verdict.errors import ModelError
from pr_verdict.models.protocol import Prompt
from pr_verdict.models.usage import Meter
from pr_verdict.repo.change import Change

PR_AGENT = "pr-agent"
NOTHING_FOUND = "review:\n  key_issues_to_review: []\n"  # lets the run that only yields the prompt end
NO_CONCERN = re.compile(r"(no|none|false|n/a)?\W*", re.IGNORECASE)


@dataclass(frozen=True)
class _Transcript:
    """All that is needed of a run, so that it need never be made again."""

    prompt_characters: list[int]  # of each call
    reply_characters: int
    review: dict[str, Any]


def run_pr_agent(case: Case, clones: Clones, python: Path, priced_as: str, exchange: Exchange) -> Outcome:
    def converse(exchange: Exchange) -> _Transcript:
        with clones.open(case) as change:
            return _converse(change, clones.path(case.repo).resolve(), python, exchange)

    key = digest(REQUIREMENTS[PR_AGENT], case.base, case.head, case.title)
    transcript = cached(exchange, key, _Transcript, converse)
    meter = Meter()
    for characters in transcript.prompt_characters:
        charge_estimate(meter, priced_as, characters, transcript.reply_characters)
    used = meter.total()
    usage = Usage(used.calls, used.input_tokens, used.output_tokens, used.cost)
    return Outcome(findings_in(transcript.review), usage, rounds=used.calls)


def _converse(change: Change, clone: Path, python: Path, exchange: Exchange) -> _Transcript:
    """pr-agent runs once to write its prompt, and once more to read the reply."""

    def feed_back(text: str) -> _Transcript:
        run, output = _run(change, clone, python, text)
        if not output:
            raise ValueError("pr-agent could not read it as its YAML")
        sizes = [len(call.system + call.prompt) for call in run.calls]
        return _Transcript(sizes, len(text), json.loads(output))

    # Named by what goes into the prompt, since the prompt itself holds the date and takes seconds to get.
    name = digest(REQUIREMENTS[PR_AGENT], change.base, change.head, change.title, change.description)
    reply = f"{PR_AGENT}/{name[:NAME_LENGTH]}.yaml"
    if not exchange.prompt_file(reply).exists():
        run, _ = _run(change, clone, python, NOTHING_FOUND)
        exchange.export(reply, Prompt(run.calls[0].system, run.calls[0].prompt))
    return exchange.take(reply, feed_back)


def _run(change: Change, clone: Path, python: Path, reply: str) -> tuple[Run, str]:
    """The run, and the review that pr-agent gave as its step's output."""
    require_isolation()
    with staged(clone, latency=False) as stage:
        stage.github.enterprise = True  # it tells an API's address by /api/v3
        pull = stage.github.open_pull(
            head=change.head, base_commit=change.base, title=change.title, body=change.description
        )
        PeerRoutes(pull, changes.Change(clone, change.base, change.head).files()).install()
        stage.models.respond = lambda call: reply
        run, job = PrAgent().start(stage, pull, python)
        output = job.outputs.get("review", "")
    if not run.calls:
        last_words = " ".join(run.process.log.split())[-300:]
        raise ModelError(f"pr-agent asked no model (exit {run.process.code}): {last_words}")
    return run, output


def findings_in(review: dict[str, Any]) -> list[Reported]:
    """Its key issues and its security concern. All are notes, since it only comments."""
    findings = []
    issues = review.get("key_issues_to_review")
    for issue in issues if isinstance(issues, list) else []:
        if isinstance(issue, dict):
            findings.append(_key_issue(issue))
    concern = _text(review.get("security_concerns"))
    if not NO_CONCERN.fullmatch(concern):
        findings.append(Reported("", 0, 0, "Security concern", concern, "note"))
    return findings


def _key_issue(issue: dict[str, Any]) -> Reported:
    start = _line(issue.get("start_line"))
    description = _text(issue.get("issue_content"))
    return Reported(
        path=_text(issue.get("relevant_file")),
        start=start,
        end=max(start, _line(issue.get("end_line"))),
        title=_text(issue.get("issue_header")),
        description=description,
        shown_as="note",
        look_up=tuple(re.findall(r"`([\w./:-]{3,120})(?:\([^`\n]*\))?`", description)),
    )


def _text(value: object) -> str:
    return str(value or "").strip()


def _line(value: object) -> int:
    return int(_text(value)) if _text(value).isdecimal() else 0
