"""The two flat arrays that a model answers with."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    create_model,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from pr_verdict.credentials import masked
from pr_verdict.findings import Disposition, Place, Priority, Reason
from pr_verdict.text import shorten, squeeze

LOCATION = re.compile(
    r"(.+?)(?:(?::\s*|#)L?(\d{1,9})(?::\d+)?(?:\s*[-–]\s*L?(\d{1,9}))?(?:[:, (].*)?)?", re.S
)
DispositionSoFar = Literal[Disposition, "undecided"]
TITLE_LENGTH = 120
OUT_OF_TEN = 10  # a pressing defect that is scored no higher was probably scored on the wrong scale


def _any_case(choices: object) -> BeforeValidator:
    """Some services return an enum's value in another case."""
    known = {choice.casefold(): choice for choice in get_args(choices)}
    return BeforeValidator(
        lambda given: known.get(given.casefold(), given) if isinstance(given, str) else given
    )


class _Reply(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, item: object) -> object:
        return {k: v for k, v in item.items() if v is not None} if isinstance(item, dict) else item


class Candidate(_Reply):
    """A defect in a model's own words. Nothing in it has been checked."""

    # A model writes the keys in this order, so that it has argued the case before it scores it.
    description: str = Field(min_length=1)
    location: str
    quote: str = ""
    reason: Annotated[Reason, _any_case(Reason)]
    evidence: str = ""
    look_up: list[str] = []
    suggestion: str = ""
    title: str = ""
    priority: Annotated[Priority, _any_case(Priority)] = "P2"
    severity: int = Field(ge=0, le=100)
    # Labels that only some reviews ask for; `candidate_type` puts those in the schema.
    domain: SkipJsonSchema[str] = ""
    type: SkipJsonSchema[str] = ""
    check: SkipJsonSchema[str] = ""

    @property
    def heading(self) -> str:
        first_sentence = re.split(r"(?<=[.!?])\s", self.description.strip(), maxsplit=1)[0]
        return shorten(squeeze(self.title or first_sentence), TITLE_LENGTH)


@dataclass(frozen=True)
class Proposal:
    """A candidate, and the model or tool that raised it."""

    candidate: Candidate
    raised_by: str


class Ruling(_Reply):
    # The priority comes before the score, which must lie in its band.
    claim: int
    explanation: Annotated[str, AfterValidator(masked)]
    disposition: Annotated[DispositionSoFar, _any_case(DispositionSoFar)]
    look_up: list[str] = []
    duplicate_of: int = 0
    chance: int = Field(0, ge=0, le=100)  # that the defect is met, noticed and fixed within a year
    priority: Annotated[Literal[Priority, ""], _any_case(Priority)] = Field(
        "", json_schema_extra={"enum": list(get_args(Priority))}
    )
    severity: int = Field(ge=0, le=100)


class FinalRuling(Ruling):
    """The same, with a schema that offers no look-up."""

    disposition: Annotated[DispositionSoFar, _any_case(DispositionSoFar)] = Field(
        json_schema_extra={"enum": list(get_args(Disposition))}
    )
    look_up: SkipJsonSchema[list[str]] = []


@cache
def candidate_type(reasons: tuple[str, ...], **labels: Sequence[str]) -> type[Candidate]:
    """A candidate whose schema offers only the dimensions that are on, and adds a key for each label."""
    fields: dict[str, Any] = {
        "reason": (Annotated[Reason, _any_case(Reason)], Field(json_schema_extra={"enum": list(reasons)}))
    }
    for name, choices in labels.items():
        if choices:
            fields[name] = (str, Field("", json_schema_extra={"enum": list(choices)}))
    return create_model("Candidate", __base__=Candidate, **fields)


def parse_location(location: str) -> Place:
    match = LOCATION.fullmatch(location.strip().strip("`"))
    if not match:
        return Place("")
    start, end = sorted((int(match[2] or 0), int(match[3] or match[2] or 0)))
    return Place(match[1], start, end)
