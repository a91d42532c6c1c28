"""Reviews merged changes side by side, each with its own time and token budget."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from pr_verdict.context.change_set import TOO_LARGE
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, VerdictError
from pr_verdict.flows.backtest.estimate import prompt_sizes
from pr_verdict.flows.backtest.store import Store
from pr_verdict.flows.local import OpenedChange, open_local
from pr_verdict.models.chain import ModelChain
from pr_verdict.models.protocol import Model
from pr_verdict.models.usage import Meter
from pr_verdict.repo.local import open_change, open_git
from pr_verdict.repo.merged import MergedChange
from pr_verdict.review.budget import OVER_BUDGET
from pr_verdict.review.pipeline import review
from pr_verdict.review.replay import Replay
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.settings import Settings

log = logging.getLogger(__name__)

Result = TypeVar("Result")

# A review mostly waits for the model. Many more would run out of time in the queue under a rate limit.
CHANGES_AT_ONCE = 6


@dataclass(frozen=True)
class Backtester:
    directory: Path
    settings: Settings
    reviewers: Reviewers  # never asked themselves: every review shares what their chains learn
    store: Store

    def measure(self, change: MergedChange) -> list[int] | None:
        """The sizes of the finder's prompts, or None if the change cannot be opened. Its review says why."""
        try:
            with self._open(change, Deadline(self.settings.run.timeout)) as opened:
                return prompt_sizes(opened, self.settings.models)
        except Exception:
            log.debug("%s is left out of the estimate", change.short_id, exc_info=True)
            return None

    def replay(self, change: MergedChange) -> Replay:
        """One change's failure is its result, and does not stop the others."""
        reviewers = _siblings(self.reviewers, Deadline(self.settings.run.timeout))
        try:
            with self._open(change, reviewers.deadline) as opened:
                replay = Replay.of(review(opened.change_set, opened.request, reviewers))
                self._keep(change, replay)
                return replay
        except VerdictError as error:
            failure = str(error)
        except Exception as error:
            log.debug("The review of %s crashed", change.short_id, exc_info=True)
            failure = f"It crashed with {type(error).__name__}: {error}. Run with --verbose to see where."
        return Replay(reviewers.meter.total(), failure=self.settings.keys.redact(failure))

    def _open(self, change: MergedChange, deadline: Deadline) -> AbstractContextManager[OpenedChange]:
        git = open_git(self.directory, deadline)
        return open_local(open_change(git, change.parent, change.commit), self.settings)

    def _keep(self, change: MergedChange, replay: Replay) -> None:
        """What a fault cut short is tried again by the next run. What is too large would only be again."""
        if not all(why == TOO_LARGE or why.endswith(OVER_BUDGET) for why in replay.unread.values()):
            return
        try:
            self.store.save(change, replay)
        except InputError as error:
            log.warning("The next run will review %s again. %s", change.short_id, error)


def side_by_side(
    work: Callable[[MergedChange], Result], changes: Sequence[MergedChange]
) -> Iterator[tuple[MergedChange, Result]]:
    """Yields each result as it comes."""
    pool = ThreadPoolExecutor(CHANGES_AT_ONCE)
    try:
        futures = {pool.submit(work, change): change for change in changes}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C starts no more, and waits for no model


def _siblings(reviewers: Reviewers, deadline: Deadline) -> Reviewers:
    meter = Meter(reviewers.settings.token_budget)
    own: dict[Model, Model] = {}  # one chain may be both finder and verifier, and stays one
    for model in (*reviewers.finders, *reviewers.verifiers):
        own[model] = model.sibling(deadline, meter) if isinstance(model, ModelChain) else model
    finders = tuple(own[model] for model in reviewers.finders)
    verifiers = tuple(own[model] for model in reviewers.verifiers)
    return replace(reviewers, finders=finders, verifiers=verifiers, meter=meter, deadline=deadline)
