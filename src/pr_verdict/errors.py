"""Failures that a user can act on. Each message is one line: the cause, then the cure."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)


class VerdictError(Exception):
    """Base of every error that the entry points turn into an exit code."""


class InputError(VerdictError):
    """A setting, argument or file that the user gave is unusable."""


class GitError(VerdictError):
    """A git command failed or ran out of time. `output` is what it printed until it failed."""

    def __init__(self, message: str, output: bytes = b"") -> None:
        super().__init__(message)
        self.output = output


class GitHubError(VerdictError):
    """GitHub refused a request or did not answer. `status` is 0 when no answer came."""

    def __init__(self, message: str, status: int = 0, reason: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason


class ModelError(VerdictError):
    """No model gave a complete, valid reply."""


class TooLargeError(ModelError):
    """The prompt or its reply did not fit. A smaller prompt may succeed."""


class MissingKeyError(InputError):
    """A model that the user named has no credentials."""


class SettingError(InputError):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name} {problem}")
        self.name = name


@contextmanager
def tolerating(*kinds: type[Exception]) -> Iterator[None]:
    """Like `contextlib.suppress`, but the log shows what was passed over."""
    try:
        yield
    except kinds as error:
        log.debug("Going on after %s: %s", type(error).__name__, error)
