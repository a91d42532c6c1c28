"""The one clock that every wait in a run is measured against."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")

OPTIONAL_SHARE = 0.25  # of the time left, for a step that a review can do without


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.length = seconds
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def expire(self) -> None:
        """Ends the step early: no further request is made under it."""
        self._end = time.monotonic()

    def within(self, seconds: float) -> "Deadline":
        """A deadline for one step, which never outlasts this one."""
        return Deadline(min(seconds, self.remaining()))

    def for_optional_step(self, seconds: float) -> "Deadline":
        """A deadline for a step that must leave time for the review, however short the timeout."""
        return Deadline(min(seconds, self.remaining() * OPTIONAL_SHARE))


def call_within(seconds: float, request: Callable[[], Result]) -> Result:
    """Raises `TimeoutError` when the time is up. An HTTP timeout bounds each read, not the whole request."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(request())
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            future.set_exception(error)

    # A daemon thread can be left behind at any time.
    threading.Thread(target=run, name="request", daemon=True).start()
    return future.result(seconds)
