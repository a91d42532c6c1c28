"""The repository's written rules, read from the tip of the base branch."""

from pr_verdict.context.guidelines.reading import read_guidelines
from pr_verdict.context.guidelines.rules import GUIDELINE_PATH, Guidelines

__all__ = ["GUIDELINE_PATH", "Guidelines", "read_guidelines"]
