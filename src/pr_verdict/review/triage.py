"""Decides what to do about each finding: implement, discuss, defer or decline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.errors import ModelError
from pr_verdict.findings import Finding
from pr_verdict.models.protocol import Model
from pr_verdict.review.edits import Edit, Fix
from pr_verdict.review.prompts import tagged_prompt
from pr_verdict.text import squeeze

Action = Literal["implement", "discuss", "defer", "decline"]
SMALL_FIX_LINES = 5  # taken out or put in: what a person checks at a glance


@dataclass(frozen=True)
class Step:
    id: str
    finding: Finding
    action: Action
    why: str
    edits: tuple[Edit, ...] = ()
    result: str = ""  # what came of a fix that was to be implemented
    applied: bool = False


class FixRuling(BaseModel):
    model_config = ConfigDict(defer_build=True)

    fix: int
    explanation: str
    at_odds: bool


def is_worth_fixing(finding: Finding) -> bool:
    return finding.priority != "P3" and not finding.ungrounded_reason


def triage(
    findings: Mapping[str, Finding], fixes: Mapping[str, Fix], change_set: ChangeSet, model: Model
) -> list[Step]:
    """Both mappings are by id. Only a finding that is worth fixing needs a fix."""
    steps = []
    for name, finding in findings.items():
        fix = fixes.get(name, Fix())
        steps.append(Step(name, finding, *_by_priority(finding, fix), fix.edits))
    objections = _objections([step for step in steps if step.action == "implement"], change_set, model)
    for index, step in enumerate(steps):
        if step.id in objections:
            steps[index] = replace(step, action="discuss", why=objections[step.id])
    return steps


def _by_priority(finding: Finding, fix: Fix) -> tuple[Action, str]:
    if finding.priority == "P3":
        return "decline", "It is slight."
    obstacle = f"It is unproven: {finding.ungrounded_reason}." if finding.ungrounded_reason else fix.obstacle
    if obstacle:
        return "discuss" if finding.is_pressing else "defer", obstacle
    if finding.is_pressing:
        return "implement", "It has a whole fix."
    if sum(edit.size for edit in fix.edits) <= SMALL_FIX_LINES:
        return "implement", "It has a small fix."
    return "defer", f"Its fix is longer than {SMALL_FIX_LINES} lines."


def _objections(steps: Sequence[Step], change_set: ChangeSet, model: Model) -> dict[str, str]:
    """By id, why a fix may be at odds with the guidelines. Where none governs its files, nothing is asked."""
    guidelines = change_set.guidelines
    governed = [step for step in steps if guidelines.governing(_paths([step]))]
    if not governed:
        return {}

    def check(rulings: list[FixRuling]) -> None:
        if sorted(ruling.fix for ruling in rulings) != list(range(1, len(governed) + 1)):
            raise ValueError(f"it did not rule once on each of the {len(governed)} fixes")

    rules = guidelines.for_prompt(_paths(governed))
    prompt = tagged_prompt("fix", guidelines=rules, specs=(), remarks=(), steps=governed)
    try:
        rulings = model.ask(prompt, FixRuling, check).items
    except ModelError as error:
        return {step.id: f"Its fix could not be checked against the guidelines. {error}" for step in governed}
    objections = {}
    for ruling in rulings:
        if ruling.at_odds:
            why = f"Its fix is at odds with the guidelines. {squeeze(ruling.explanation)}"
            objections[governed[ruling.fix - 1].id] = why
    return objections


def _paths(steps: Sequence[Step]) -> list[str]:
    return [edit.place.path for step in steps for edit in step.edits]
