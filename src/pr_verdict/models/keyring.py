"""Which of a service's keys a call may use now, and whose turn it is under a rate limit."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

from pr_verdict.deadline import Deadline
from pr_verdict.models import failures
from pr_verdict.models.failures import Failure, Kind

# A refusal comes back within this time, so a call still running after it was let in.
TURN_SECONDS = 1.0


@dataclass
class _Slot:
    """Quotas are counted by key and model, so each pair has its own state."""

    dead: Failure | None = None
    limit: Failure | None = None  # the latest rate limit
    opens: float = 0.0
    turn_ends: float = 0.0


class Keyring:
    """What one call learns here spares every later and parallel call the same refusal."""

    def __init__(self, keys: Sequence[str], models: Sequence[str]) -> None:
        self._slots = {model: {key: _Slot() for key in keys} for model in models}
        self._changed = threading.Condition()

    def usable(self, model: str) -> bool:
        with self._changed:
            return not all(slot.dead for slot in self._slots[model].values())

    def take(self, model: str, deadline: Deadline) -> str:
        """The first key that is free, after any wait. Raises `Failure` if none will be in time."""
        with self._changed:
            while True:
                now = time.monotonic()
                key, slot = self._soonest(model, now)
                if max(0.0, slot.opens - now) >= deadline.remaining():
                    raise _copy(slot.limit) if slot.limit else failures.no_time_left()
                wait = max(slot.opens, slot.turn_ends) - now
                if wait <= 0:
                    # Once limited, calls go one at a time, so one refusal stops the whole queue.
                    slot.turn_ends = now + TURN_SECONDS if slot.limit else 0.0
                    return key
                self._changed.wait(min(wait, deadline.remaining()))

    def give_back(self, model: str, key: str, failure: Failure | None, pause: float) -> None:
        """`pause` is how long to leave the key alone, if `failure` is a rate limit."""
        with self._changed:
            slot = self._slots[model][key]
            slot.turn_ends = 0.0
            if failure and failure.kind is Kind.RATE_LIMIT:
                slot.limit, slot.opens = failure, max(slot.opens, time.monotonic() + pause)
            elif failure:
                for lost in self._lost(model, key, failure.kind):
                    lost.dead = failure
            self._changed.notify_all()

    def _soonest(self, model: str, now: float) -> tuple[str, _Slot]:
        slots = self._slots[model]
        causes = [slot.dead for slot in slots.values() if slot.dead]
        if len(causes) == len(slots):
            raise _copy(causes[-1])
        alive = ((key, slot) for key, slot in slots.items() if not slot.dead)
        return min(alive, key=lambda pair: max(pair[1].opens, now))

    def _lost(self, model: str, key: str, kind: Kind) -> list[_Slot]:
        return {
            Kind.KEY: [slots[key] for slots in self._slots.values()],
            Kind.QUOTA: [self._slots[model][key]],
            Kind.MODEL: list(self._slots[model].values()),
        }.get(kind, [])


def _copy(failure: Failure) -> Failure:
    """Each thread raises its own, since an exception carries its traceback."""
    return Failure(failure.kind, failure.cause, failure.cure, failure.detail, failure.delay)
