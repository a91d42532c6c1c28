"""Fits a review to `token_budget`. A larger change gets as much as fits, hand-written code first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pr_verdict.context.change_set import VERIFIER_TOKENS, ChangeSet
from pr_verdict.models.usage import ASCII_CHARACTERS_A_TOKEN, Usage, estimate_tokens
from pr_verdict.repo.diff import FileChange
from pr_verdict.repo.kinds import language_of
from pr_verdict.review.context import ReviewContext, gather, is_bulk
from pr_verdict.review.find import Task, plan_tasks
from pr_verdict.review.groups import into_groups, into_parts, rejoined, size_of, within
from pr_verdict.review.request import ReviewRequest
from pr_verdict.settings import ModelSettings
from pr_verdict.text import first_few

MARGIN = 0.9  # each new try aims this far under the budget, so that one more is seldom needed
PART_SIZE = 20_000  # characters of a file that can be read only in part
PATHS_NAMED = 5
OVER_BUDGET = "Raise it, exclude files, or split the change."


@dataclass(frozen=True)
class Work:
    context: ReviewContext
    tasks: Sequence[Task]
    unread: Mapping[str, str]  # path: why the budget left it out, whole or in part


def plan_work(
    change_set: ChangeSet, request: ReviewRequest, models: ModelSettings, files: Sequence[FileChange]
) -> Work:
    if request.candidates is not None:
        return Work(gather(change_set, request, models, files), [], {})
    whole = sum(map(size_of, into_groups(files)))
    room = models.token_budget * ASCII_CHARACTERS_A_TOKEN
    chosen = files if whole <= room else _as_much_as_fits(change_set, files, room)
    estimate = whole // ASCII_CHARACTERS_A_TOKEN
    while True:
        context = gather(change_set, request, models, chosen)
        tasks = plan_tasks(context)
        needed = _tokens_needed(context, tasks)
        estimate = max(estimate, needed)
        if needed <= models.token_budget or not chosen:
            break
        room = int(min(room, size_of(chosen)) * MARGIN * models.token_budget / needed)
        chosen = _as_much_as_fits(change_set, files, room)

    cause = (
        f"The whole review needs about {estimate:,} input tokens, "
        f"and token_budget is {models.token_budget:,}. {OVER_BUDGET}"
    )
    read = {file.path: file.hunks for file in chosen}
    return Work(context, tasks, {file.path: cause for file in files if read.get(file.path) != file.hunks})


def cost_of_bulk(work: Work, usage: Usage) -> list[str]:
    """Tells the team what unmarked bundles and generated sources cost, and how to stop paying."""
    change_set = work.context.change_set
    paths: list[str] = []
    share = total = 0
    for task in work.tasks:
        bulk = [file.path for file in task.chunk.files if is_bulk(change_set, file)]
        paths += bulk
        total += len(task.prompt.user)
        share += len(task.prompt.user) if bulk else 0
    if not paths:
        return []
    tokens = f"{usage.input_tokens * share // total:,} tokens"
    cost = f"{tokens} (${usage.cost * share / total:.2f})" if usage.cost else tokens
    names = first_few([f"`{path}`" for path in dict.fromkeys(paths)], PATHS_NAMED)
    return [
        f"Reading what looks generated took about {cost}: {names}. To skip a file, list it in `exclude`, "
        "or mark it `linguist-generated` in the base branch's `.gitattributes`."
    ]


def _as_much_as_fits(change_set: ChangeSet, files: Sequence[FileChange], room: int) -> list[FileChange]:
    """Code comes before other text, and small files before large. A bundle is read whole or not paid for."""
    written = [file for file in files if not is_bulk(change_set, file)]
    written.sort(key=lambda file: (not file.new, not language_of(file.path), file.size))
    bulk = sorted((file for file in files if is_bulk(change_set, file)), key=lambda file: file.size)
    whole = within(written, room)
    chosen = {file.path: file for file in whole}
    parts = [part for file in written if file.path not in chosen for part in into_parts(file, PART_SIZE)]
    for file in rejoined(within([*parts, *bulk], room - size_of(whole))):
        chosen[file.path] = file
    return [chosen[file.path] for file in files if file.path in chosen]


def _tokens_needed(context: ReviewContext, tasks: Sequence[Task]) -> int:
    calls = [estimate_tokens(task.prompt.system) + estimate_tokens(task.prompt.user) for task in tasks]
    is_quick = context.change_set.policy.depth == "quick"
    verifying = 0 if is_quick else min(VERIFIER_TOKENS, max(calls, default=0))
    return (sum(calls) + verifying) * (2 if context.has_second_reviewer else 1)
