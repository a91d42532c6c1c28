"""The settings that a repository keeps on its base branch, and how they combine with a run's inputs."""

from typing import TypeVar

from pydantic import ConfigDict, Field, create_model

from pr_verdict.settings.groups import FolderRule, Group, PostingPolicy, ReviewPolicy

SETTINGS_PATH = ".github/pr-verdict.yml"
REVIEW_KEYS = ("depth", "threshold", "note_threshold", "exclude", "instructions", "spec", "plans")
POSTING_KEYS = ("approve", "approve_max_lines", "block", "summary", "may_override")

Policy = TypeVar("Policy", ReviewPolicy, PostingPolicy)


class SettingsFile(Group):
    """Each policy holds only the keys that the file sets."""

    review: ReviewPolicy = Field(default_factory=ReviewPolicy)
    posting: PostingPolicy = Field(default_factory=PostingPolicy)

    def review_policy(self, inputs: ReviewPolicy) -> ReviewPolicy:
        # The file's patterns come first, so that none with a `!` can bring back what an input excludes.
        exclude = (*self.review.exclude, *inputs.exclude)
        return _under(inputs, self.review).model_copy(update={"exclude": exclude})

    def posting_policy(self, inputs: PostingPolicy) -> PostingPolicy:
        return _under(inputs, self.posting)


def _under(inputs: Policy, from_file: Policy) -> Policy:
    """An input that is given beats the file's key."""
    keys = from_file.model_fields_set - inputs.model_fields_set
    return inputs.model_copy(update={key: getattr(from_file, key) for key in keys})


def file_type() -> type[Group]:
    """The file as it is written: one flat mapping, made from the settings' own fields."""
    fields = {key: ReviewPolicy.model_fields[key] for key in REVIEW_KEYS}
    fields |= {key: PostingPolicy.model_fields[key] for key in POSTING_KEYS}
    paths = Field(default=(), description="rules by folder; the last match wins, key by key")
    return create_model(  # type: ignore[call-overload,no-any-return]
        "pr-verdict settings",
        __config__=ConfigDict(extra="forbid"),
        **{key: (field.annotation, field) for key, field in fields.items()},
        paths=(tuple[FolderRule, ...], paths),
    )
