"""What the flows on a pull request share: their clients, and the form of their result."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.github.client import Client
from pr_verdict.github.lookups import can_write
from pr_verdict.github.writer import Writer
from pr_verdict.report.report import Report
from pr_verdict.review.decide import Verdict
from pr_verdict.settings import Settings


@dataclass(frozen=True)
class Session:
    settings: Settings
    client: Client
    deadline: Deadline
    progress: Callable[[str], None]
    run_url: str = ""
    lacks_secrets: bool = False  # GitHub withholds them from this run
    bad_input: InputError | None = None  # stops a review, but neither a withdrawal nor an override
    started: float = field(default_factory=time.time)
    _access: dict[str, bool] = field(default_factory=dict)

    def writer(self, number: int) -> Writer:
        return Writer(self.client, number, dry_run=self.settings.posting.dry_run)

    def can_write(self, login: str) -> bool:
        if login not in self._access:
            self._access[login] = can_write(self.client, login)
        return self._access[login]


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    message: str
    fails: bool = False
    report: Report | None = None
    review_url: str = ""
    warnings: tuple[str, ...] = ()


def skipped(why: str) -> Outcome:
    return Outcome(Verdict.SKIPPED, why)
