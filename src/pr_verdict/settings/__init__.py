"""Every input, shared by the Action and the command line, in groups that each serve one part."""

from pr_verdict.settings.groups import (
    GitHubAddresses,
    Keys,
    ModelSettings,
    PostingPolicy,
    ReviewPolicy,
    RunSettings,
)
from pr_verdict.settings.reading import FIELDS, Settings

__all__ = [
    "FIELDS",
    "GitHubAddresses",
    "Keys",
    "ModelSettings",
    "PostingPolicy",
    "ReviewPolicy",
    "RunSettings",
    "Settings",
]
