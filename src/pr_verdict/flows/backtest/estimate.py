"""What a backtest will cost, before any model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pr_verdict.context.change_set import VERIFIER_TOKENS
from pr_verdict.context.history import History
from pr_verdict.context.related import related_budget
from pr_verdict.flows.local import OpenedChange
from pr_verdict.models.provider import Tokens
from pr_verdict.models.route import routes_for
from pr_verdict.models.usage import ASCII_CHARACTERS_A_TOKEN, Charge, estimate_tokens
from pr_verdict.review.context import Chunk, ReviewContext
from pr_verdict.review.find import plan_tasks
from pr_verdict.review.groups import into_groups, size_of
from pr_verdict.settings import ModelSettings, Settings

# Assumed, for one call: nobody knows beforehand how long a model will think.
LEAST_OUTPUT, MOST_OUTPUT = 500, 6_000
LEAST_INPUT_SHARE = 0.6  # `estimate_tokens` errs on the high side, and related code may not fill its budget
VERIFIER_CALLS = 2  # for a change with findings: a ruling, and one more after look-ups


@dataclass(frozen=True)
class Estimate:
    calls: int  # of the finders
    tokens: int  # in their prompts
    dollars: tuple[float, float] | None  # if no change has a finding, and if all do; None without a price


def prompt_sizes(opened: OpenedChange, models: ModelSettings) -> list[int]:
    """The tokens in each of a finder's prompts for the change.

    Related code is taken to fill its budget. Gathering it would cost as much time as the review's own work.
    """
    files = opened.change_set.files
    if not files:
        return []
    chunks = [Chunk(group) for group in into_groups(files)]
    bare = ReviewContext(
        change_set=opened.change_set,
        request=opened.request,
        has_second_reviewer=bool(models.second_model),
        chunks=chunks,
        rest_of_plans=(),
        history=History(),
        today=date.today(),
    )
    related = related_budget(size_of(files)) // len(chunks) // ASCII_CHARACTERS_A_TOKEN
    sizes = []
    room = models.budget_each
    for task in plan_tasks(bare):
        size = min(room, estimate_tokens(task.prompt.system + task.prompt.user) + related)
        room -= size
        if size:
            sizes.append(size)
    return sizes


def estimate(sizes_by_change: Sequence[Sequence[int]], settings: Settings) -> Estimate:
    """Of the changes that have a prompt."""
    finding: list[int] = []
    verifying: list[int] = []
    for sizes in sizes_by_change:
        finding += sizes
        verifying += [min(VERIFIER_TOKENS, max(sizes))] * VERIFIER_CALLS

    models = settings.models
    finders = [models.model]
    verifiers = [models.verify_model or models.model]
    if models.second_model:
        finders.append(models.second_model)
        verifiers.append(models.second_model)
    cheap = [Tokens(round(size * LEAST_INPUT_SHARE), LEAST_OUTPUT) for size in finding]
    low = _price(cheap, finders, settings)
    high = _price([Tokens(size, MOST_OUTPUT) for size in finding], finders, settings)
    extra = _price([Tokens(size, MOST_OUTPUT) for size in verifying], verifiers, settings)
    dollars = None if low is None or high is None or extra is None else (low, high + extra)
    return Estimate(len(finding) * len(finders), sum(finding) * len(finders), dollars)


def _price(calls: Sequence[Tokens], chains: Sequence[Sequence[str]], settings: Settings) -> float | None:
    """Of every call to the first model of every chain."""
    total = 0.0
    for names in chains:
        route = routes_for(names, settings.models, settings.keys)[0]
        for tokens in calls:
            cost = Charge(route.service.seller, route.model, tokens).cost()
            if cost is None:
                return None
            total += cost
    return total
