"""Decides what to do about each finding: implement, discuss, defer or decline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.errors import ModelError
from pr_verdict.findings import Finding
from pr_verdict.models.protocol import Model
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
    result: str = ""  # what came of a fix that was to be implemented
    applied: bool = False


class FixRuling(BaseModel):
    model_config = ConfigDict(defer_build=True)

    fix: int
    explanation: str
    at_odds: bool


def triage(
    findings: Mapping[str, Finding], obstacles: Mapping[str, str], change_set: ChangeSet, model: Model
) -> list[Step]:
    """Both mappings are by id. An obstacle says why a finding's fix cannot be applied."""
    steps = []
    for name, finding in findings.items():
        action, why = _by_priority(finding, obstacles.get(name, ""))
        steps.append(Step(name, finding, action, why))
    objections = _objections([step for step in steps if step.action == "implement"], change_set, model)
    for index, step in enumerate(steps):
        if step.id in objections:
            steps[index] = replace(step, action="discuss", why=objections[step.id])
    return steps


def _by_priority(finding: Finding, obstacle: str) -> tuple[Action, str]:
    if finding.priority == "P3":
        return "decline", "It is slight."
    if finding.ungrounded_reason:
        obstacle = f"It is unproven: {finding.ungrounded_reason}."
    if not obstacle and not finding.suggestion:
        obstacle = "It has no whole fix."
    if obstacle:
        return "discuss" if finding.is_pressing else "defer", obstacle
    if finding.is_pressing:
        return "implement", "It has a whole fix."
    if max(finding.place.end - finding.place.start, finding.suggestion.count("\n")) < SMALL_FIX_LINES:
        return "implement", "It has a small fix."
    return "defer", f"Its fix is longer than {SMALL_FIX_LINES} lines."


def _objections(steps: Sequence[Step], change_set: ChangeSet, model: Model) -> dict[str, str]:
    """By id, why a fix may be at odds with the guidelines. Where none governs its file, nothing is asked."""
    guidelines = change_set.guidelines
    governed = [step for step in steps if guidelines.governing([step.finding.place.path])]
    if not governed:
        return {}

    def check(rulings: list[FixRuling]) -> None:
        if sorted(ruling.fix for ruling in rulings) != list(range(1, len(governed) + 1)):
            raise ValueError(f"it did not rule once on each of the {len(governed)} fixes")

    fixes = [step.finding for step in governed]
    rules = guidelines.for_prompt([fix.place.path for fix in fixes])
    prompt = tagged_prompt("fix", guidelines=rules, specs=(), remarks=(), fixes=fixes)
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
