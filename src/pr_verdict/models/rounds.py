"""Takes one question round a list of models, for as long as one of them may yet answer."""

import logging
from collections.abc import Callable, Sequence
from typing import Generic

from pr_verdict.deadline import Deadline
from pr_verdict.models.failures import Failure, Kind
from pr_verdict.models.protocol import Answer, Item
from pr_verdict.models.retry import Attempts, Patience
from pr_verdict.models.route import Route

log = logging.getLogger(__name__)

# A slow model is not a dead one. It is given up for another only when silent for this share of all the time.
SILENCE_SHARE = 0.6
# Of the time left, what waiting may take while a fallback, or the rest of the review, needs some too.
WAITING_SHARE = 0.8
# A shorter wait is over before anyone wonders why nothing happens.
NOTICEABLE_SECONDS = 10


class Rounds(Generic[Item]):
    def __init__(self, models: Sequence[Attempts[Item]], deadline: Deadline) -> None:
        self.failed: dict[Route, Failure] = {}
        self._waiting = list(models)
        self._deadline = deadline

    def run(self, rest: Callable[[float], bool]) -> Answer[Item] | None:
        """`rest` waits so many seconds before a model is asked again, or returns False to give up."""
        while self._waiting:
            model = min(self._waiting, key=lambda each: each.rest.remaining())
            self._waiting.remove(model)
            if model.route in self.failed and not self._rested(model, rest):
                break
            outcome = model.take_turn(self._patience())
            if not isinstance(outcome, Failure):
                model.route.struggling = False
                self.failed.pop(model.route, None)
                return outcome
            self._note(model, outcome)
        return None

    def _rested(self, model: Attempts[Item], rest: Callable[[float], bool]) -> bool:
        seconds, cause = model.rest.remaining(), self.failed[model.route].cause
        level = logging.WARNING if seconds >= NOTICEABLE_SECONDS else logging.DEBUG
        log.log(level, "%s is unavailable (%s). Next try in %.0f s.", model.route.name, cause, seconds)
        return rest(seconds)

    def _note(self, model: Attempts[Item], failure: Failure) -> None:
        route = model.route
        self.failed[route] = failure
        route.struggling |= failure.may_pass or failure.kind is Kind.TIMEOUT
        if failure.kind is Kind.TOO_LONG and route.service.has_largest_window:
            self._waiting.clear()
        elif failure.may_pass and model.rest.remaining() < self._deadline.remaining():
            self._waiting.append(model)

    def _patience(self) -> Patience:
        deadline = self._deadline
        if not any(other.route.keyring.usable(other.route.model) for other in self._waiting):
            return Patience(deadline, deadline.remaining())
        # After one hang, the same share of all the time would leave a third model none.
        has_hung = any(failure.kind is Kind.TIMEOUT for failure in self.failed.values())
        whole = deadline.remaining() if has_hung else deadline.length
        return Patience(deadline.within(deadline.remaining() * WAITING_SHARE), whole * SILENCE_SHARE)
