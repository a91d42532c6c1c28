"""The models that the user named, asked in turn until one gives a complete, valid reply."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, ModelError, TooLargeError
from pr_verdict.models.failures import LONGEST_DETAIL, Failure, Kind
from pr_verdict.models.protocol import Answer, Item, Prompt
from pr_verdict.models.provider import Tokens
from pr_verdict.models.route import Route, routes_for
from pr_verdict.models.usage import Charge, Meter
from pr_verdict.settings import Keys, ModelSettings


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

    def warm(self) -> None:
        """Does the slow imports early, without touching the network. `ask` meets any error again."""
        first = self._routes[0]
        with suppress(Failure):
            first.service.provider()
        Charge(first.service.seller, first.model, Tokens(0, 0)).cost()

    def ask(
        self, prompt: Prompt, item: type[Item], check: Callable[[list[Item]], None] | None = None
    ) -> Answer[Item]:
        from pr_verdict.models.retry import Attempts, Question  # tenacity is slow to import

        question = Question(
            Prompt(self._sendable(prompt.system), self._sendable(prompt.user)), item, check, self._redact
        )
        failed: dict[Route, Failure] = {}
        waiting = sorted(self._routes, key=lambda route: route.struggling)
        while waiting:
            route = waiting.pop(0)
            has_fallback = any(other.keyring.usable(other.model) for other in waiting)
            try:
                answer = Attempts(
                    route, question, self._deadline, self._meter, has_fallback=has_fallback
                ).run()
            except Failure as failure:
                failed[route] = failure
                route.struggling |= failure.kind in (Kind.TIMEOUT, Kind.TRANSIENT, Kind.RATE_LIMIT)
                if failure.kind is Kind.TOO_LONG and route.service.has_largest_window:
                    break
            else:
                route.struggling = False
                notes = [f"{other.name} was unavailable ({why.cause})" for other, why in failed.items()]
                self._meter.answered(answer.model, notes)
                return answer
        raise self._error(failed)

    def _sendable(self, text: str) -> str:
        """Without secrets, or the lone surrogates that undecodable file names leave and JSON cannot carry."""
        return self._redact(text).encode(errors="replace").decode()

    def _error(self, failed: dict[Route, Failure]) -> ModelError:
        names_by_cause: dict[str, list[str]] = {}
        for route, failure in failed.items():
            names_by_cause.setdefault(self._describe(failure), []).append(route.name)
        causes = "; ".join(f"{', '.join(names)}: {cause}" for cause, names in names_by_cause.items())
        cures = ". ".join(dict.fromkeys(failure.cure for failure in failed.values()))
        too_large = any(failure.kind in (Kind.TOO_LONG, Kind.CUT_OFF) for failure in failed.values())
        message = self._redact(f"No model answered. {causes}. {cures}.")
        return TooLargeError(message) if too_large else ModelError(message)

    def _describe(self, failure: Failure) -> str:
        # Redacted before it is shortened, since half a key would no longer be recognised.
        detail = " ".join(self._redact(failure.detail).split())[:LONGEST_DETAIL].rstrip(". ")
        return f"{failure.cause} ({detail})" if detail else failure.cause
