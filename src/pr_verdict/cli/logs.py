"""Shows the log on standard error: warnings always, and every step with `--verbose` or `RUNNER_DEBUG`."""

import logging
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pr_verdict import __version__
from pr_verdict.settings.secrets import OWN_KEY, mask, secrets_in
from pr_verdict.text import inert

# Only our own log is shown. Those of the SDKs hold headers and whole requests.
LOGGER = logging.getLogger("pr_verdict")
# Keeps a thread that outlives the run from Python's last resort, which masks nothing.
LOGGER.addHandler(logging.NullHandler())
LOGIN_IN_URL = re.compile(r"(?<=://)[^/\s]+(?=@)")


class _Handler(logging.Handler):
    def __init__(self, is_verbose: bool, environ: Mapping[str, str]) -> None:
        self._is_for_runner = not is_verbose and environ.get("RUNNER_DEBUG") == "1"
        self._secrets = secrets_in(environ)
        super().__init__(logging.DEBUG if is_verbose or self._is_for_runner else logging.WARNING)

    def emit(self, record: logging.LogRecord) -> None:
        text = LOGIN_IN_URL.sub(OWN_KEY, mask(self.format(record), self._secrets))
        for line in inert(text).split("\n"):
            # Looked up each time, since the spinner replaces the stream while it turns.
            print(self._shown(line, record), file=sys.stderr, flush=True)

    def _shown(self, line: str, record: logging.LogRecord) -> str:
        if record.levelno >= logging.WARNING:
            return f"pr-verdict: {line}"
        source = record.name.removeprefix(f"{LOGGER.name}.")
        step = f"{record.relativeCreated / 1000:.2f}s {source}: {line}"
        return f"::debug::{step.replace('%', '%25')}" if self._is_for_runner else step


@contextmanager
def logging_to_stderr(is_verbose: bool, environ: Mapping[str, str]) -> Iterator[None]:
    handler = _Handler(is_verbose, environ)
    LOGGER.setLevel(logging.DEBUG)
    LOGGER.propagate = False  # a handler that a library put on the root would mask nothing
    LOGGER.addHandler(handler)
    LOGGER.debug("Version %s, on Python %s", __version__, sys.version.split()[0])
    try:
        yield
    finally:
        LOGGER.removeHandler(handler)
