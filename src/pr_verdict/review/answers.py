"""Answers a person's question about a change, from its code. No answer changes a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import BaseModel, ConfigDict
from pydantic.json_schema import SkipJsonSchema

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.credentials import masked
from pr_verdict.findings import Finding, Place
from pr_verdict.review.locate import Locator
from pr_verdict.review.look_ups import LOOK_UP_ROUNDS, can_look_up, requested
from pr_verdict.review.material import material_for, with_look_ups
from pr_verdict.review.mentions import names_mentioned
from pr_verdict.review.prompts import render_task
from pr_verdict.review.replies import parse_location
from pr_verdict.review.request import Reply, names_behind
from pr_verdict.review.reviewers import Reviewers

PLACES_CITED = 5
FINDINGS_SHOWN = 30


@dataclass(frozen=True)
class Listed:
    """One of the review's findings."""

    id: str
    state: str
    finding: Finding
    by: str = ""  # who closed it, and why
    why: str = ""


@dataclass(frozen=True)
class Question:
    turns: Sequence[Reply]  # the last one asks
    finding: Finding | None = None  # under which it was asked
    place: Place | None = None  # the lines at which it was asked, where that is not under a finding
    findings: Sequence[Listed] = ()


@dataclass(frozen=True)
class Explanation:
    text: str
    places: Sequence[Place] = ()  # each exists in git


class AnswerReply(BaseModel):
    model_config = ConfigDict(defer_build=True)

    look_up: list[str] = []
    answer: str
    places: list[str] = []


class FinalAnswerReply(AnswerReply):
    """The same, with a schema that offers no look-up."""

    look_up: SkipJsonSchema[list[str]] = []


def answer(question: Question, change_set: ChangeSet, reviewers: Reviewers) -> Explanation:
    """Raises `ModelError` if no model answers."""
    finding = question.finding
    place = finding.place if finding else question.place
    names = [name for turn in reversed(question.turns) for name in names_mentioned(turn.text)]
    material = material_for(change_set, place, [*names, *(names_behind(finding) if finding else ())])
    looked_up: list[str] = []
    rounds = 0
    while True:
        prompt_for = partial(
            render_task,
            "answer",
            change_set,
            material,
            turns=question.turns,
            finding=finding,
            place=place,
            findings=question.findings[:FINDINGS_SHOWN],
            looked_up=looked_up,
        )
        may_look_up = rounds < LOOK_UP_ROUNDS and can_look_up(prompt_for(may_look_up=True), reviewers)
        kind = AnswerReply if may_look_up else FinalAnswerReply
        prompt = prompt_for(may_look_up=may_look_up)
        reply = reviewers.verifiers[0].ask(prompt, kind, partial(_check, may_look_up)).items[0]
        if not (may_look_up and reply.look_up):
            cited = _existing(reply.places, change_set) or _own_lines(finding)
            return Explanation(masked(change_set.redact(reply.answer)), cited)
        looked_up += (wanted := requested(reply.look_up))
        material = with_look_ups(change_set, material, wanted)
        rounds += 1


def _check(may_look_up: bool, replies: Sequence[AnswerReply]) -> None:
    if len(replies) != 1 or not (replies[0].answer.strip() or (may_look_up and replies[0].look_up)):
        raise ValueError("it did not hold exactly one answer")


def _existing(cited: Sequence[str], change_set: ChangeSet) -> list[Place]:
    """A link to lines that are not there would lend an answer weight that it has not earned."""
    locator = Locator(change_set)
    places = []
    for location in cited[: PLACES_CITED * 2]:
        place = parse_location(location)
        place = replace(place, path=locator.resolve(place.path), commit=change_set.change.head)
        if lines := locator.lines_of(place):
            places.append(replace(place, end=place.start + len(lines) - 1))
    return list(dict.fromkeys(places))[:PLACES_CITED]


def _own_lines(finding: Finding | None) -> list[Place]:
    return [finding.place] if finding and finding.place.commit else []
