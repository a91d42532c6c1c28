"""Asking one model: attempts, pauses and keys, within a share of the deadline."""

import math
import random
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Generic

import tenacity

from pr_verdict.deadline import Deadline
from pr_verdict.models import failures
from pr_verdict.models.failures import Failure, Kind
from pr_verdict.models.protocol import Answer, Item, Prompt
from pr_verdict.models.provider import Reply, Request
from pr_verdict.models.route import Route
from pr_verdict.models.schema import array_schema, read_array
from pr_verdict.models.usage import Charge, Meter, estimate_tokens

# The most tries, and the longest pause in seconds. An overloaded model gets less when another waits.
PATIENCE_WITH_FALLBACK = (3, 30.0)
PATIENCE_ALONE = (6, math.inf)
TRIES_WHEN_MALFORMED = 2
# What a fallback is left, of the time that remains: after a hang, and after a queue at a rate limit.
SHARE_AFTER_HANG = 0.5
SHARE_AFTER_QUEUE = 0.2
# Pauses double from the first. That is shorter when time is, so that every try still fits.
FIRST_PAUSE_SECONDS = 2.0
FIRST_PAUSE_SHARE = 1 / 300
MOST_DOUBLINGS = 5
# Added to each pause, so that parallel runs do not come back together.
JITTER = 0.1


@dataclass(frozen=True)
class Question(Generic[Item]):
    prompt: Prompt
    item: type[Item]
    check: Callable[[list[Item]], None] | None
    redact: Callable[[str], str]


class Attempts(Generic[Item]):
    """One question put to one model, until it answers or another try would be useless."""

    def __init__(
        self, route: Route, question: Question[Item], deadline: Deadline, meter: Meter, *, has_fallback: bool
    ) -> None:
        self._route, self._question, self._deadline, self._meter = route, question, deadline, meter
        self._has_fallback = has_fallback
        self._patience = deadline.within(self._seconds(leaving=SHARE_AFTER_QUEUE))
        self._first_pause = min(FIRST_PAUSE_SECONDS, deadline.remaining() * FIRST_PAUSE_SHARE)
        self._seen: Counter[Kind] = Counter()
        self._pause = 0.0
        self._rate_limit: Failure | None = None

    def run(self) -> Answer[Item]:
        """Raises the last `Failure`."""
        retrying = tenacity.Retrying(retry=tenacity.retry_if_result(self._worth_another), wait=self._wait)
        outcome: Answer[Item] | Failure = retrying(self._attempt)
        if isinstance(outcome, Failure):
            # When a queue has used up the time, the cure is the queue's.
            is_late = outcome.kind is Kind.TIMEOUT and not self._deadline.remaining()
            raise (self._rate_limit or outcome) if is_late else outcome
        return outcome

    def _attempt(self) -> Answer[Item] | Failure:
        """Returns the failure of a request. With no key left to try, the keyring raises instead."""
        route = self._route
        key = route.keyring.take(route.model, self._patience)
        thinking, failure = route.thinking, None
        try:
            return self._answer(self._send(key, thinking))
        except Failure as error:
            failure = error
            self._seen[error.kind] += 1
            self._rate_limit = error if error.kind is Kind.RATE_LIMIT else self._rate_limit
            backoff = self._first_pause * 2 ** min(self._seen[error.kind] - 1, MOST_DOUBLINGS)
            self._pause = (error.delay or backoff) * random.uniform(1, 1 + JITTER)
            if error.kind is Kind.THINKING and not route.refused_thinking(thinking):
                error.kind = Kind.REFUSED
            return error
        finally:
            route.keyring.give_back(route.model, key, failure, self._pause)

    def _worth_another(self, outcome: Answer[Item] | Failure) -> bool:
        if not isinstance(outcome, Failure):
            return False
        seen = self._seen[outcome.kind]
        if outcome.kind is Kind.TRANSIENT:
            tries, longest = PATIENCE_WITH_FALLBACK if self._has_fallback else PATIENCE_ALONE
            return seen < tries and self._pause < min(longest, self._patience.remaining())
        if outcome.kind is Kind.MALFORMED:
            return seen < TRIES_WHEN_MALFORMED
        return outcome.kind in (Kind.RATE_LIMIT, Kind.KEY, Kind.QUOTA, Kind.THINKING)

    def _wait(self, state: tenacity.RetryCallState) -> float:
        """A rate limit is waited out in the keyring, where another key may come free sooner."""
        return self._pause if state.outcome and state.outcome.result().kind is Kind.TRANSIENT else 0.0

    def _seconds(self, leaving: float) -> float:
        return self._deadline.remaining() * (1 - leaving if self._has_fallback else 1)

    def _send(self, key: str, thinking: str | None) -> Reply:
        service, prompt = self._route.service, self._question.prompt
        schema = array_schema(self._question.item, wrapped=service.wraps_array, bounds=service.takes_bounds)
        provider = service.provider()
        request = Request(self._route.model, key, prompt, schema, thinking, self._seconds(SHARE_AFTER_HANG))
        estimate = estimate_tokens(prompt.system) + estimate_tokens(prompt.user)
        with self._meter.holding(estimate):
            reply = _within(request.seconds, lambda: provider.send(request))
            self._meter.charge(Charge(service.seller, reply.model, reply.tokens), estimate)
        return reply

    def _answer(self, reply: Reply) -> Answer[Item]:
        if reply.failure:
            raise reply.failure
        service, question = self._route.service, self._question
        try:
            items = read_array(question.redact(reply.text), question.item, wrapped=service.wraps_array)
            if question.check:
                question.check(items)
        except ValueError as error:
            raise failures.malformed(str(error)) from None
        return Answer(items, question.redact(service.prefix + reply.model))


def _within(seconds: float, send: Callable[[], Reply]) -> Reply:
    """An HTTP timeout bounds each read, not the call. A daemon thread can be left behind at any time."""
    future: Future[Reply] = Future()

    def run() -> None:
        try:
            future.set_result(send())
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            future.set_exception(error)

    if seconds <= 0:
        raise failures.timed_out()
    threading.Thread(target=run, name="model call", daemon=True).start()
    try:
        return future.result(seconds)
    except TimeoutError:
        raise failures.timed_out() from None
