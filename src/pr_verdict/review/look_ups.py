"""Fetches the code that a model names, from the head, from the base, or from a diff that it was not shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.context.related import Excerpt
from pr_verdict.context.related.code_search import LinesOfFile
from pr_verdict.models.protocol import Prompt
from pr_verdict.models.usage import estimate_tokens
from pr_verdict.repo.diff import FileChange
from pr_verdict.review.groups import into_hunks, rejoined, within
from pr_verdict.review.reviewers import Reviewers

BASE = "base:"
LOOK_UP_ROUNDS = 2
NAMES_A_REPLY = 8
NAME_LENGTH = 200
ASKED_BUDGET = 24_000  # characters of what a model asks to see


@dataclass(frozen=True)
class LookedUp:
    code: Sequence[Excerpt] = ()
    base_code: Sequence[Excerpt] = ()  # as it was before the change
    diffs: Sequence[FileChange] = ()


def requested(names: Sequence[str]) -> list[str]:
    """What is taken of the look-ups in a model's reply."""
    return [name[:NAME_LENGTH] for name in names[:NAMES_A_REPLY]]


def can_look_up(prompt: Prompt, reviewers: Reviewers) -> bool:
    """Whether the time and the token budget allow this call, and one more with what it asks for."""
    return reviewers.can_afford(2, estimate_tokens(prompt.system + prompt.user + " " * ASKED_BUDGET))


def look_up(
    change_set: ChangeSet,
    names: Sequence[str],
    around: Sequence[LinesOfFile],
    shown: Sequence[FileChange],
    budget: int,
) -> LookedUp:
    """Shares the budget among the three kinds of answer by how many requests each has."""
    names = list(dict.fromkeys(name.strip() for name in names))
    at_base = [name.removeprefix(BASE) for name in names if name.startswith(BASE)]
    at_head = [name for name in names if not name.startswith(BASE)]
    unseen = _unseen_diffs(change_set, at_head, shown)
    share = budget // max(1, len(names) + len(around) + len(unseen))

    diffs = [part for file in unseen for part in within(into_hunks([file]), 2 * share)]
    base_code = change_set.search_base.look_up(at_base, [], [], share * len(at_base)) if at_base else []
    rest = budget - share * (len(at_base) + len(unseen))
    code = change_set.search.look_up(at_head, around, [*shown, *diffs], rest)
    return LookedUp(code, base_code, rejoined(diffs))


def _unseen_diffs(
    change_set: ChangeSet, names: Sequence[str], shown: Sequence[FileChange]
) -> list[FileChange]:
    """The changed files that are asked for by their path alone, and whose diff the prompt lacks."""
    shown_paths = {file.path for file in shown}
    paths = [name for name in names if name in change_set.paths and name not in shown_paths]
    own = [change_set.by_path[path] for path in paths if path in change_set.by_path]
    return [*own, *change_set.generated_diffs(paths)]
