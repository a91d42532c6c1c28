"""What the flows on a pull request share: their clients, and the form of their result."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.github.client import Client
from pr_verdict.github.events import Said
from pr_verdict.github.lookups import CAN_WRITE, file_text, permission_of
from pr_verdict.github.pull import Pull
from pr_verdict.github.writer import Writer
from pr_verdict.github.writes import PostComment, ReplyInThread
from pr_verdict.report.report import Report
from pr_verdict.review.decide import Verdict
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.settings import Settings
from pr_verdict.settings.file import SETTINGS_PATH, SettingsFile
from pr_verdict.settings.parsing import parse_settings

PUBLISHING_SHARE = 0.1  # of the timeout is kept from the models, so that what they did find is posted
PUBLISHING_SECONDS = 45
NO_SECRETS = (
    "A fork's or Dependabot's run has no secrets. Someone with write access can comment /verdict review."
)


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
    _access: dict[str, str] = field(default_factory=dict)
    _settings_texts: dict[str, str] = field(default_factory=dict)  # by commit

    def writer(self, number: int) -> Writer:
        return Writer(self.client, number, dry_run=self.settings.posting.dry_run)

    def reply_to(self, said: Said, body: str) -> None:
        reply = ReplyInThread(said.replies_to or said.id, body) if said.in_thread else PostComment(body)
        self.writer(said.number).carry_out([reply])

    def reviewers(self) -> Reviewers:
        """Raises `MissingKeyError`."""
        reserve = min(PUBLISHING_SECONDS, self.settings.run.timeout * PUBLISHING_SHARE)
        deadline = self.deadline.within(self.deadline.remaining() - reserve)
        return Reviewers.named_in(self.settings.models, self.settings.keys, deadline)

    def can_write(self, login: str) -> bool:
        return self._permission(login) in CAN_WRITE

    def is_admin(self, login: str) -> bool:
        return self._permission(login) == "admin"

    def settings_file(self, pull: Pull) -> SettingsFile:
        """Through the API, since an override must work when git does not. Raises `BrokenSettingsError`."""
        if pull.base_tip not in self._settings_texts:
            self._settings_texts[pull.base_tip] = file_text(self.client, SETTINGS_PATH, pull.base_tip)
        return parse_settings(self._settings_texts[pull.base_tip])

    def _permission(self, login: str) -> str:
        if login not in self._access:
            self._access[login] = permission_of(self.client, login)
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
