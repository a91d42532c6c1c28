"""The models that the user named, asked in turn until one gives a complete, valid reply."""

import logging
from collections.abc import Callable, Sequence
from copy import copy
from typing import Literal, Self

from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, ModelError, TooLargeError
from pr_verdict.models.failures import Failure, Kind
from pr_verdict.models.protocol import Answer, Item, Prompt
from pr_verdict.models.route import Route, routes_for
from pr_verdict.models.trace import Trace
from pr_verdict.models.usage import Meter
from pr_verdict.settings import Keys, ModelSettings

log = logging.getLogger(__name__)


def family(name: str) -> Literal["gemini", "claude", "other"]:
    """Whose model this is, even behind an OpenAI-compatible gateway."""
    if "claude" in name.lower() or name.startswith("anthropic/"):
        return "claude"
    return "gemini" if "gemini" in name.lower() else "other"


class ModelChain:
    """Implements `Model`. Raises `InputError` if a name cannot be used with these settings."""

    def __init__(
        self, names: Sequence[str], settings: ModelSettings, keys: Keys, deadline: Deadline, meter: Meter
    ) -> None:
        if not names:
            raise InputError("No model is named. Give at least one in model.")
        self._routes = routes_for(names, settings, keys)
        self._redact = keys.redact
        self._deadline = deadline
        self._meter = meter
        self._trace = Trace(settings.trace_file, keys.redact)
        self._has_answered = False

    def sibling(self, deadline: Deadline, meter: Meter) -> Self:
        """A chain with its own time and budget. It shares the routes, so one refusal holds back both."""
        other = copy(self)
        other._deadline, other._meter = deadline, meter
        return other

    def warm(self) -> None:
        """Does the slow imports early, without touching the network. `ask` meets any error again."""
        first = self._routes[0]
        try:
            first.service.provider()
        except Failure as failure:
            log.debug("%s is not ready: %s", first.name, failure.describe(self._redact))

    def ask(
        self, prompt: Prompt, item: type[Item], check: Callable[[list[Item]], None] | None = None
    ) -> Answer[Item]:
        # tenacity is slow to import
        from pr_verdict.models.retry import Attempts, Query
        from pr_verdict.models.rounds import WAITING_SHARE, Rounds

        sendable = Prompt(self._sendable(prompt.system), self._sendable(prompt.user))
        question = Query(sendable, item, check, self._redact)
        routes = sorted(self._routes, key=lambda route: route.struggling)
        models = [Attempts(route, question, self._deadline, self._meter, self._trace) for route in routes]
        rounds = Rounds(models, self._deadline)
        sparing = self._deadline.within(self._deadline.remaining() * WAITING_SHARE)
        answer = rounds.run(lambda seconds: self._rest(question.role, seconds, sparing))
        if not answer:
            raise self._error(rounds.failed)
        self._has_answered = True
        self._meter.roster.join(question.role, self)
        notes = [f"{route.name} was unavailable ({why.cause})" for route, why in rounds.failed.items()]
        self._meter.answered(answer.model, notes)
        return answer

    def _rest(self, role: str, seconds: float, sparing: Deadline) -> bool:
        """Waits before another round. False if the time is up, or another reviewer does the work."""
        # One call that keeps failing must leave time to verify what the others found.
        deadline = sparing if self._has_answered else self._deadline
        if seconds >= deadline.remaining():
            return False
        return not self._meter.roster.wait_for_cover(role, self, seconds)

    def _sendable(self, text: str) -> str:
        """Without secrets, or the lone surrogates that undecodable file names leave and JSON cannot carry."""
        return self._redact(text).encode(errors="replace").decode()

    def _error(self, failed: dict[Route, Failure]) -> ModelError:
        names_by_cause: dict[str, list[str]] = {}
        for route, failure in failed.items():
            names_by_cause.setdefault(failure.describe(self._redact), []).append(route.name)
        causes = "; ".join(f"{', '.join(names)}: {cause}" for cause, names in names_by_cause.items())
        cures = ". ".join(dict.fromkeys(failure.cure for failure in failed.values()))
        too_large = any(failure.kind in (Kind.TOO_LONG, Kind.CUT_OFF) for failure in failed.values())
        message = self._redact(f"No model answered. {causes}. {cures}.")
        return TooLargeError(message) if too_large else ModelError(message)
