"""The groups of settings. A field's description is the help for its command-line flag."""

from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from pr_verdict.settings.globs import matcher
from pr_verdict.settings.secrets import SHORTEST_SECRET, mask
from pr_verdict.settings.values import (
    WRITERS,
    Count,
    Depth,
    Globs,
    Key,
    KeyList,
    People,
    Text,
    Thinking,
    Url,
    Words,
)


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Keys(Group):
    """The credentials that the run was given. They are never flags."""

    gemini_api_key: KeyList = Field(default=(), repr=False)
    anthropic_api_key: Key = Field(default="", repr=False)
    openai_api_key: Key = Field(default="", repr=False)
    github_token: Key = Field(default="", repr=False)

    def redact(self, text: str) -> str:
        keys = [*self.gemini_api_key, self.anthropic_api_key, self.openai_api_key, self.github_token]
        return mask(text, [key for key in keys if len(key) >= SHORTEST_SECRET])


class ModelSettings(Group):
    """Which models are asked, where, and for how much."""

    model: Words = Field(
        default=("gemini-helium", "gemini-3.8-flash"), min_length=1, description="models, in fallback order"
    )
    second_model: Words = Field(default=(), description="an adversarial second reviewer")
    verify_model: Words = Field(default=(), description="the model that scores candidates")
    thinking: Thinking = Field(default="medium", description="minimal, low, medium, high or xhigh")
    token_budget: Count = Field(default=1_000_000, gt=0, description="the most input tokens for one review")
    vertex_project: str = Field(default="", description="call Gemini on Vertex in this Google Cloud project")
    openai_base_url: Url = Field(default="", description="the address of an OpenAI-compatible server")
    trace_file: str = Field(default="", description="add every model call to this file, as JSON Lines")
    gemini_base_url: Url = ""
    vertex_base_url: Url = ""
    anthropic_base_url: Url = ""

    @property
    def budget_each(self) -> int:
        """The tokens that one reviewer may spend. Two read the same prompts, so each has half."""
        return self.token_budget // (2 if self.second_model else 1)


class FolderRule(Group):
    """What holds for the files that match, in place of the repository's usual settings."""

    model_config = ConfigDict(extra="forbid")

    match: Globs = Field(min_length=1, description="one pattern or a list, as in .gitignore")
    threshold: int | None = Field(default=None, ge=1, le=100, description="the lowest score that blocks")
    note_threshold: int | None = Field(default=None, ge=1, le=100, description="the lowest score for a note")
    approve: bool | None = Field(default=None, description="false leaves approval to a person")
    instructions: Text | None = Field(default=None, description="added to the reviewer's instructions")


class ReviewPolicy(Group):
    """What is read, and what it is held to."""

    depth: Depth = Field(default="standard", description="quick, standard or thorough")
    threshold: int = Field(default=80, ge=1, le=100, description="the lowest score that blocks")
    note_threshold: int = Field(default=70, ge=1, le=100, description="the lowest score for an inline note")
    exclude: Globs = Field(default=(), description="files not to read, as .gitignore patterns")
    instructions: Text = Field(default="", description="extra instructions for the reviewer")
    spec: Globs = Field(default=(), description="design and task documents; 'issues' adds the closed issues")
    plans: Globs = Field(default=(), description="changed files to review as plans")
    paths: tuple[FolderRule, ...] = ()  # only the settings file has these

    def rule_for(self, path: str, key: str) -> FolderRule | None:
        """The last rule that matches the file and sets the key."""
        for rule in reversed(self.paths):
            if getattr(rule, key) is not None and matcher(rule.match)(path):
                return rule
        return None

    def at(self, path: str) -> Self:
        """This policy with the thresholds that hold for one file."""
        own = {}
        for key in ("threshold", "note_threshold"):
            if rule := self.rule_for(path, key):
                own[key] = getattr(rule, key)
        return self.model_copy(update=own) if own else self

    def folder_instructions(self, paths: Iterable[str]) -> list[tuple[tuple[str, ...], str]]:
        """The patterns and the instructions of the rules that hold for any of the files."""
        holding = {self.rule_for(path, "instructions") for path in paths}
        return [
            (rule.match, rule.instructions) for rule in self.paths if rule in holding and rule.instructions
        ]

    @property
    def has_notes(self) -> bool:
        return self.note_threshold < self.threshold


class PostingPolicy(Group):
    """What the bot may do on a pull request."""

    approve: bool = Field(default=True, description="approve a clean pull request")
    approve_max_lines: Count | None = Field(
        default=None, ge=0, description="a change of more lines gets a comment in place of an approval"
    )
    summary: bool = Field(default=True, description="say in the first review what the change does")
    may_override: People = Field(
        default=(WRITERS,), description="who may set findings aside: writers, not-author, or a list of logins"
    )
    block: bool = Field(default=True, description="request changes when there are findings")
    dry_run: bool = Field(default=False, description="write nothing to GitHub")
    review_drafts: bool = False


class GitHubAddresses(Group):
    github_api_url: Url = ""
    github_graphql_url: Url = ""
    github_server_url: Url = ""


class RunSettings(Group):
    pr_number: str = ""
    timeout: Count = Field(default=900, gt=0, description="seconds for the whole run")
    sarif_file: str = Field(default="", description="also write the findings to this file as SARIF")
