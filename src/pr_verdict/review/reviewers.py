"""The models that take part in a review, and their roles."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from pr_verdict.deadline import Deadline
from pr_verdict.models.chain import ModelChain
from pr_verdict.models.protocol import Model
from pr_verdict.models.usage import Meter
from pr_verdict.settings import Keys, ModelSettings

PARALLEL_CALLS = 16
TIME_MARGIN = 1.5  # the next call may be slower than any so far


@dataclass(frozen=True)
class Reviewers:
    settings: ModelSettings
    finders: tuple[Model, ...]
    verifiers: tuple[Model, ...]
    meter: Meter
    deadline: Deadline

    @classmethod
    def named_in(cls, settings: ModelSettings, keys: Keys, deadline: Deadline) -> Self:
        """Raises `MissingKeyError` at once when a named model has no key."""
        meter = Meter(settings.token_budget)

        def chain(names: Sequence[str]) -> ModelChain:
            return ModelChain(names, settings, keys, deadline, meter)

        finder = chain(settings.model)
        verifier = chain(settings.verify_model) if settings.verify_model else finder
        second = [chain(settings.second_model)] if settings.second_model else []
        return cls(settings, (finder, *second), (verifier, *second), meter, deadline)

    def can_afford(self, calls: int, tokens_each: int) -> bool:
        """Whether so many more calls, one after another, fit the time and the token budget."""
        has_time = self.deadline.remaining() > calls * self.meter.slowest_call * TIME_MARGIN
        return has_time and self.meter.has_room_for(calls * tokens_each * len(self.verifiers))

    def warm(self) -> None:
        """Imports the SDKs ahead of the first call, while the caller waits on something else."""
        for model in (*self.finders, *self.verifiers):
            if isinstance(model, ModelChain):
                model.warm()
