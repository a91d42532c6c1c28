"""What each service's adapter takes and gives: one attempt, with no retry."""

from dataclasses import dataclass, field
from typing import Protocol

from pr_verdict.models.failures import Failure
from pr_verdict.models.protocol import Prompt
from pr_verdict.models.schema import Schema


@dataclass(frozen=True)
class Request:
    model: str  # without its provider's prefix
    key: str = field(repr=False)
    prompt: Prompt
    schema: Schema
    thinking: str | None  # None leaves it to the model
    seconds: float


@dataclass(frozen=True)
class Tokens:
    input: int  # cached ones included
    output: int  # thinking included
    cached: int = 0


@dataclass(frozen=True)
class Completion:
    """An attempt that is paid for, whether or not its text can be used."""

    text: str
    model: str
    tokens: Tokens | None  # None when the service did not say
    failure: Failure | None  # None when the model finished of its own accord


class Provider(Protocol):
    """Built without touching the network, and shared between threads."""

    def send(self, request: Request) -> Completion:
        """Raises `Failure` when no reply came."""
        ...
