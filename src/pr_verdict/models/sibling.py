"""A chain for one of several reviews that run side by side."""

from pr_verdict.deadline import Deadline
from pr_verdict.models.chain import ModelChain
from pr_verdict.models.usage import Meter


class SiblingChain(ModelChain):
    """Has its own time and budget. It shares the other's routes, so one refusal holds back every review."""

    def __init__(self, other: ModelChain, deadline: Deadline, meter: Meter) -> None:
        vars(self).update(vars(other))
        self._deadline = deadline
        self._meter = meter
