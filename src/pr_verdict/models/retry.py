"""Asking one model: its attempts, its keys, and how long it rests between turns."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

import tenacity

from pr_verdict.deadline import Deadline, call_within
from pr_verdict.models import failures
from pr_verdict.models.failures import Failure, Kind
from pr_verdict.models.protocol import Answer, Item, Prompt
from pr_verdict.models.provider import Completion, Request
from pr_verdict.models.roles import role_of
from pr_verdict.models.route import Route
from pr_verdict.models.schema import array_schema, read_array
from pr_verdict.models.trace import Call, Trace
from pr_verdict.models.usage import Charge, Meter, estimate_tokens

# A fault that may be chance is tried again before the next model is, unless the server asks for longer.
LONGEST_PAUSE_SECONDS = 30.0
# Pauses double from the first. That is shorter when time is, so that several tries still fit.
FIRST_PAUSE_SECONDS = 2.0
FIRST_PAUSE_SHARE = 1 / 300
MOST_DOUBLINGS = 4
# Added to each pause, so that parallel runs do not come back together.
JITTER = 0.1
# Enough for a server to restart. After that, a wrong address is likelier than an outage.
TRIES_WITH_NO_SERVER = 4


@dataclass(frozen=True)
class Query(Generic[Item]):
    prompt: Prompt
    item: type[Item]
    check: Callable[[list[Item]], None] | None
    redact: Callable[[str], str]

    @property
    def role(self) -> str:
        return role_of(self.item)


@dataclass(frozen=True)
class Patience:
    """What one turn may take."""

    queue: Deadline  # for waiting between attempts
    silence: float  # seconds, for one attempt


class Attempts(Generic[Item]):
    """One question put to one model, over as many turns as the chain gives it."""

    def __init__(
        self, route: Route, question: Query[Item], deadline: Deadline, meter: Meter, trace: Trace
    ) -> None:
        self.route = route
        self.rest = Deadline(0)  # until its next turn
        self._question = question
        self._deadline = deadline
        self._meter = meter
        self._trace = trace
        self._first_pause = min(FIRST_PAUSE_SECONDS, deadline.remaining() * FIRST_PAUSE_SHARE)
        self._seen: Counter[Kind] = Counter()
        self._pause = 0.0
        self._waited_for: Failure | None = None

    def take_turn(self, patience: Patience) -> Answer[Item] | Failure:
        """Tries until the model answers, or the next model has the better chance."""
        is_worth_another = tenacity.retry_if_result(lambda outcome: self._is_worth_another(outcome, patience))
        retrying = tenacity.Retrying(retry=is_worth_another, wait=self._wait)
        try:
            outcome: Answer[Item] | Failure = retrying(self._attempt, patience)
        except Failure as no_key_left:
            outcome = no_key_left
        if not isinstance(outcome, Failure):
            return outcome
        self.rest = Deadline(_jittered(max(outcome.delay, self._backoff(outcome.kind))))
        if outcome.kind is Kind.TIMEOUT and self._waited_for:
            return failures.timed_out_after(self._waited_for)
        return outcome

    def _attempt(self, patience: Patience) -> Answer[Item] | Failure:
        """Returns the failure of a request. With no key or no time left for one, the keyring raises."""
        route, question = self.route, self._question
        key = route.keyring.take(route.model, patience.queue)
        call = Call(question.role, route.name, route.thinking, question.prompt)
        try:
            call.reply = self._send(key, call.thinking, patience.silence)
            return self._answer(call.reply)
        except Failure as failure:
            call.failure = failure
            self._learn_from(failure, call.thinking)
            return failure
        finally:
            route.keyring.give_back(route.model, key, call.failure, self._pause)
            if call.reply or call.failure:  # otherwise the token budget kept it from starting
                self._trace.record(call)

    def _learn_from(self, failure: Failure, thinking: str | None) -> None:
        self._seen[failure.kind] += 1
        self._pause = _jittered(failure.delay or self._backoff(failure.kind))
        if failure.is_no_server and self._seen[failure.kind] >= TRIES_WITH_NO_SERVER:
            failure.kind = Kind.MODEL
        if failure.may_pass:
            self._waited_for = failure
        if failure.kind is Kind.THINKING and not self.route.refused_thinking(thinking):
            failure.kind = Kind.REFUSED

    def _backoff(self, kind: Kind) -> float:
        doublings = min(max(self._seen[kind] - 1, 0), MOST_DOUBLINGS)
        return self._first_pause * 2.0**doublings

    def _is_worth_another(self, outcome: Answer[Item] | Failure, patience: Patience) -> bool:
        if not isinstance(outcome, Failure):
            return False
        is_first = self._seen[outcome.kind] == 1
        if outcome.kind is Kind.TRANSIENT:
            return is_first and self._pause < min(LONGEST_PAUSE_SECONDS, patience.queue.remaining())
        if outcome.kind is Kind.MALFORMED:
            return is_first
        return outcome.kind in (Kind.RATE_LIMIT, Kind.KEY, Kind.QUOTA, Kind.THINKING)

    def _wait(self, state: tenacity.RetryCallState) -> float:
        """A rate limit is waited out in the keyring, where another key may come free sooner."""
        return self._pause if state.outcome and state.outcome.result().kind is Kind.TRANSIENT else 0.0

    def _send(self, key: str, thinking: str | None, silence: float) -> Completion:
        service, prompt = self.route.service, self._question.prompt
        schema = array_schema(self._question.item, wrapped=service.wraps_array, bounds=service.takes_bounds)
        provider = service.provider()
        seconds = min(silence, self._deadline.remaining())
        if not seconds:
            raise failures.no_time_left()
        request = Request(self.route.model, key, prompt, schema, thinking, seconds)
        estimate = estimate_tokens(prompt.system) + estimate_tokens(prompt.user)
        with self._meter.holding(estimate):
            try:
                reply = call_within(seconds, lambda: provider.send(request))
            except TimeoutError:
                raise failures.timed_out() from None
            self._meter.charge(Charge(service.seller, reply.model, reply.tokens), estimate)
        return reply

    def _answer(self, reply: Completion) -> Answer[Item]:
        if reply.failure:
            raise reply.failure
        service, question = self.route.service, self._question
        try:
            items = read_array(question.redact(reply.text), question.item, wrapped=service.wraps_array)
            if question.check:
                question.check(items)
        except ValueError as error:
            raise failures.malformed(str(error)) from None
        return Answer(items, question.redact(service.prefix + reply.model))


def _jittered(seconds: float) -> float:
    return seconds * random.uniform(1, 1 + JITTER)
