"""Reads every group from what the user gave and from the usual variables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, TypeVar

from pydantic import ValidationError

from pr_verdict.errors import SettingError
from pr_verdict.settings.groups import (
    GitHubAddresses,
    Group,
    Keys,
    ModelSettings,
    PostingPolicy,
    ReviewPolicy,
    RunSettings,
)
from pr_verdict.settings.secrets import SECRET_VARIABLES

SomeGroup = TypeVar("SomeGroup", bound=Group)

GROUPS = (Keys, ModelSettings, ReviewPolicy, PostingPolicy, GitHubAddresses, RunSettings)
FIELDS = {name: field for group in GROUPS for name, field in group.model_fields.items() if name != "paths"}

ENDPOINT_VARIABLES = {
    "github_api_url": ("GITHUB_API_URL",),
    "github_graphql_url": ("GITHUB_GRAPHQL_URL",),
    "github_server_url": ("GITHUB_SERVER_URL",),
    "gemini_base_url": ("GOOGLE_GEMINI_BASE_URL",),
    "vertex_base_url": ("GOOGLE_VERTEX_BASE_URL",),
    "anthropic_base_url": ("ANTHROPIC_BASE_URL",),
    "openai_base_url": ("OPENAI_BASE_URL",),
}


@dataclass(frozen=True)
class Settings:
    """Entry points and flows hold the whole. Everything below them gets only the groups that it obeys."""

    keys: Keys
    models: ModelSettings
    review: ReviewPolicy
    posting: PostingPolicy
    github: GitHubAddresses
    run: RunSettings

    @classmethod
    def read(cls, given: Mapping[str, object], environ: Mapping[str, str]) -> Self:
        """What the user gave beats a variable. Blank means not given."""
        values = _without_blanks(_from_variables(environ)) | _without_blanks(given)
        return cls(
            keys=_read_group(Keys, values),
            models=_read_group(ModelSettings, values),
            review=_read_group(ReviewPolicy, values),
            posting=_read_group(PostingPolicy, values),
            github=_read_group(GitHubAddresses, values),
            run=_read_group(RunSettings, values),
        )


def _from_variables(environ: Mapping[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, variables in (SECRET_VARIABLES | ENDPOINT_VARIABLES).items():
        for variable in variables:
            if environ.get(variable, "").strip():
                found.setdefault(name, environ[variable])
    return found


def _without_blanks(values: Mapping[str, object]) -> dict[str, object]:
    kept = {}
    for name, value in values.items():
        trimmed = value.strip() if isinstance(value, str) else value
        if trimmed not in (None, ""):
            kept[name] = trimmed
    return kept


def _read_group(group: type[SomeGroup], values: Mapping[str, object]) -> SomeGroup:
    try:
        return group.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    name = str(problem["loc"][0])
    if name in SECRET_VARIABLES:
        raise SettingError(name, "holds a space or a non-ASCII character. Paste it again.")
    cure = (
        "Give an http(s) address"
        if name in ENDPOINT_VARIABLES
        else problem["msg"].removeprefix("Value error, ")
    )
    raise SettingError(name, f"cannot be {values[name]!r}. {cure}.")
