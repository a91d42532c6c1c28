"""What a run has spent, and whether it may spend more."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache

from pr_verdict.errors import ModelError
from pr_verdict.models.provider import Tokens
from pr_verdict.models.roles import Roster

log = logging.getLogger(__name__)

# Google's own client reckons a third of a token for an ASCII character and 1.5 for any other.
ASCII_CHARACTERS_A_TOKEN = 3
TOKENS_AN_OTHER_CHARACTER = 1.5
SENDING_SECONDS = 0.2  # by then a request has left


def estimate_tokens(text: str) -> int:
    """An estimate that errs on the high side."""
    plain = len(text) if text.isascii() else len(text.encode("ascii", "ignore"))
    return -(-plain // ASCII_CHARACTERS_A_TOKEN) + round((len(text) - plain) * TOKENS_AN_OTHER_CHARACTER)


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0  # thinking included
    cost: float | None = 0.0  # US dollars at list prices; None if that of any call is unknown
    models: tuple[str, ...] = ()
    fallbacks: tuple[str, ...] = ()

    def plus(self, aside: "Usage") -> "Usage":
        """Adds what a call beside the review has spent. The models named stay those that judged."""
        return replace(
            self,
            calls=self.calls + aside.calls,
            input_tokens=self.input_tokens + aside.input_tokens,
            output_tokens=self.output_tokens + aside.output_tokens,
            cost=None if self.cost is None or aside.cost is None else self.cost + aside.cost,
        )


@dataclass(frozen=True)
class Charge:
    """One reply, usable or not."""

    seller: str
    model: str
    tokens: Tokens | None

    def cost(self) -> float | None:
        if self.tokens is None:
            return None
        import genai_prices

        usage = genai_prices.Usage(
            input_tokens=self.tokens.input,
            output_tokens=self.tokens.output,
            cache_read_tokens=self.tokens.cached,
        )
        try:
            if "://" in self.seller:
                return float(
                    genai_prices.calc_price(usage, self.model, provider_api_url=self.seller).total_price
                )
            return float(genai_prices.calc_price(usage, self.model, provider_id=self.seller).total_price)
        except (LookupError, ValueError) as error:  # not on the list, or counts that contradict each other
            log.debug("Found no price for %s: %s", self.model, error)
            return None


@cache
def _load_prices_soon() -> None:
    """The price list is slow to load, and a run has nothing else to do while its first call is under way."""
    timer = threading.Timer(SENDING_SECONDS, Charge("google", "gemini", Tokens(0, 0)).cost)
    timer.daemon = True
    timer.start()


class Meter:
    """Shared by every chain and thread of a run. `budget` is in input tokens."""

    def __init__(self, budget: int | None = None) -> None:
        self._budget = budget
        self._lock = threading.Lock()
        self._committed = 0  # spent, or held for calls under way
        self._charges: list[Charge] = []
        self._models: set[str] = set()
        self._fallbacks: set[str] = set()
        self.slowest_call = 0.0  # seconds
        self.roster = Roster()

    @contextmanager
    def holding(self, estimate: int) -> Iterator[None]:
        """Sets tokens aside during a call, so that parallel calls cannot pass the budget together."""
        with self._lock:
            if self._budget is not None and self._committed + estimate > self._budget:
                raise ModelError(
                    f"A call of about {estimate:,} tokens, after {self._committed:,}, would pass "
                    f"token_budget ({self._budget:,}). Raise token_budget, or exclude files."
                )
            self._committed += estimate
        _load_prices_soon()
        started = time.monotonic()
        try:
            yield
        finally:
            with self._lock:
                self._committed -= estimate
                self.slowest_call = max(self.slowest_call, time.monotonic() - started)

    def has_room_for(self, tokens: int) -> bool:
        return self._budget is None or self._committed + tokens <= self._budget

    def charge(self, charge: Charge, estimate: int) -> None:
        with self._lock:
            self._charges.append(charge)
            self._committed += charge.tokens.input if charge.tokens else estimate

    def answered(self, model: str, fallbacks: list[str]) -> None:
        with self._lock:
            self._models.add(model)
            self._fallbacks.update(fallbacks)

    def total(self) -> Usage:
        """Names are sorted, so that the order in which threads finish does not show."""
        with self._lock:
            charges, models, fallbacks = list(self._charges), sorted(self._models), sorted(self._fallbacks)
        counted = [charge.tokens for charge in charges if charge.tokens]
        costs = [cost for charge in charges if (cost := charge.cost()) is not None]
        return Usage(
            calls=len(charges),
            input_tokens=sum(tokens.input for tokens in counted),
            output_tokens=sum(tokens.output for tokens in counted),
            cost=sum(costs, 0.0) if len(costs) == len(charges) else None,
            models=tuple(models),
            fallbacks=tuple(fallbacks),
        )
