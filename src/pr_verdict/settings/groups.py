"""The groups of settings. A field's description is the help for its command-line flag."""

from pydantic import BaseModel, ConfigDict, Field

from pr_verdict.settings.secrets import SHORTEST_SECRET, mask
from pr_verdict.settings.values import Count, Depth, Globs, Key, KeyList, Thinking, Url, Words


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


class ReviewPolicy(Group):
    """What is read, and what it is held to."""

    depth: Depth = Field(default="standard", description="quick, standard or thorough")
    threshold: int = Field(default=80, ge=1, le=100, description="the lowest score that blocks")
    note_threshold: int = Field(default=70, ge=1, le=100, description="the lowest score for an inline note")
    exclude: Globs = Field(default=(), description="files not to read, as .gitignore patterns")
    instructions: str = Field(default="", description="extra instructions for the reviewer")
    spec: Globs = Field(default=(), description="design and task documents; 'issues' adds the closed issues")
    plans: Globs = Field(default=(), description="changed files to review as plans")

    @property
    def has_notes(self) -> bool:
        return self.note_threshold < self.threshold


class PostingPolicy(Group):
    """What the bot may do on a pull request."""

    approve: bool = Field(default=True, description="approve a clean pull request")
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
