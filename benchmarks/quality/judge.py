"""A model's grade for each finding. Each kind of case has its own question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from benchmarks.quality.cases import Case, Kind, Reference, plain_diff
from benchmarks.quality.later import Commit, Later, follow_ups, later_history, likely_repairs
from benchmarks.quality.modes import look_up
from benchmarks.quality.outcome import Reported
from benchmarks.quality.patches import git
from benchmarks.quality.wording import prompt
from pr_verdict.models.protocol import Item, Model, Prompt
from pr_verdict.repo.change import Change

CODE_BUDGET = 30_000
# Only a name in snake or camel case is rare enough to search messages for.
COMPOUND_NAME = re.compile(r"\w*(?:[a-z]_[a-z]|[a-z][A-Z])\w*")

PROMPT_NAMES: dict[Kind, str] = {"regression": "fix", "clean": "history", "labelled": "match"}
VERDICTS: dict[Kind, tuple[str, ...]] = {
    "regression": ("same_bug", "right", "nit", "wrong"),
    "clean": ("borne_out", "unneeded", "false"),
    "labelled": ("true_reference", "false_reference", "no_reference"),
}


@dataclass(frozen=True)
class Grade:
    verdict: str
    explanation: str
    references: tuple[int, ...] = ()  # indexes into the case's `golden`


Grades = dict[str, Grade]  # by claim


class AgainstFix(BaseModel):
    finding: int
    explanation: str
    verdict: Literal["same_bug", "right", "nit", "wrong"]


class AgainstHistory(BaseModel):
    finding: int
    explanation: str
    verdict: Literal["borne_out", "unneeded", "false"]


class AgainstReferences(BaseModel):
    finding: int
    explanation: str
    references: list[int]


def needs_grade(case: Case, finding: Reported) -> bool:
    if case.kind == "clean":
        return finding.shown_as == "block"
    if finding.shown_as == "hidden" and finding.disposition == "duplicate":
        return False
    return case.kind == "regression" or any(_may_match(finding, reference) for reference in case.golden)


def judge(case: Case, change: Change, clone: Path, findings: Sequence[Reported], model: Model) -> Grades:
    """Grades the findings in one call, which shows neither their scores nor their modes."""
    if case.kind == "labelled":
        return _match(case, change, findings, model)
    code = look_up(change, findings, CODE_BUDGET)
    values = {"change": change, "diff": plain_diff(change), "code": code, "findings": findings}
    if case.kind == "regression":
        fix = git(clone, "show", "--format=%B", "-m", "--first-parent", "-U8", case.fix)
        replies = _ask(model, prompt("fix", fix=fix, **values), AgainstFix, findings)
    else:
        histories = [_history(change, clone, finding) for finding in findings]
        paths = plain_diff(change, "--name-only", "-z").split("\0")[:-1]
        leads = [_leads(change, clone, finding, paths) for finding in findings]
        asked = prompt("history", histories=histories, leads=leads, **values)
        replies = _ask(model, asked, AgainstHistory, findings)
    return {finding.claim: Grade(reply.verdict, reply.explanation) for finding, reply in replies}


def _ask(
    model: Model, asked: Prompt, item: type[Item], findings: Sequence[Reported]
) -> list[tuple[Reported, Item]]:
    def check(replies: list[Item]) -> None:
        if sorted(reply.finding for reply in replies) != list(range(1, len(findings) + 1)):
            raise ValueError(f"it did not grade each of the {len(findings)} findings once")

    return [(findings[reply.finding - 1], reply) for reply in model.ask(asked, item, check).items]


def _history(change: Change, clone: Path, finding: Reported) -> Later:
    words = re.findall(r"#\d{3,}", change.title)
    for name in finding.look_up:
        if "/" not in name:
            words += COMPOUND_NAME.findall(name)
    return later_history(clone, change.head, finding.path, finding.start, finding.end, words)


def _leads(change: Change, clone: Path, finding: Reported, changed_paths: Sequence[str]) -> list[Commit]:
    """Commits that may repair the defect away from its own lines."""
    commits = follow_ups(clone, change.head, finding.path, changed_paths)
    commits += likely_repairs(clone, change.head, f"{finding.title} {finding.description}")
    return list({commit.id: commit for commit in commits}.values())


def _match(case: Case, change: Change, findings: Sequence[Reported], model: Model) -> Grades:
    references = {}  # by their numbers in the prompt
    for number, reference in enumerate(case.golden, 1):
        if any(_may_match(finding, reference) for finding in findings):
            references[number] = reference
    paths = sorted({reference.path for reference in references.values()})
    diff = change.repo.git.run("diff", change.base, change.head, "--", *paths).decode(errors="replace")
    asked = prompt("match", change=change, diff=diff, references=references, findings=findings)
    grades = {}
    for finding, reply in _ask(model, asked, AgainstReferences, findings):
        matched = []
        for number, reference in references.items():
            if number in reply.references and _may_match(finding, reference):
                matched.append(number - 1)
        grades[finding.claim] = Grade(_label(case, matched), reply.explanation, tuple(matched))
    return grades


def _may_match(finding: Reported, reference: Reference) -> bool:
    return finding.path in ("", reference.path)


def _label(case: Case, matched: Sequence[int]) -> str:
    if not matched:
        return "no_reference"
    return "true_reference" if case.golden[matched[0]].true else "false_reference"
