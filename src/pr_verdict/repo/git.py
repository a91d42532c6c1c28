"""Runs git with no prompt, no secret in its arguments and no life beyond the deadline."""

import logging
import os
import signal
import subprocess
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from pr_verdict.deadline import Deadline
from pr_verdict.errors import GitError, tolerating
from pr_verdict.text import shorten, squeeze

log = logging.getLogger(__name__)

# Other GIT_ variables could point git at another repository, or trace a token into the log.
KEPT_GIT_VARIABLES = (
    "GIT_SSL_",
    "GIT_EXEC_PATH",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
)
STOP_SECONDS = 0.5  # for git to drop its locks, before it is killed


def config_variables(config: Mapping[str, str]) -> dict[str, str]:
    """Configuration as variables, which other users of the machine cannot see as they can arguments."""
    variables = {"GIT_CONFIG_COUNT": str(len(config))}
    for index, (key, value) in enumerate(config.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


class Git:
    def __init__(self, directory: Path, deadline: Deadline, env: Mapping[str, str] | None = None) -> None:
        self.directory = directory
        self.deadline = deadline
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("GIT_", "INPUT_")) or name.startswith(KEPT_GIT_VARIABLES)
        }
        self._env = inherited | {"GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1", **(env or {})}
        self._running: set[subprocess.Popen[bytes]] = set()

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        deadline: Deadline | None = None,
        env: Mapping[str, str] | None = None,
        ok: Collection[int] = (0,),
    ) -> bytes:
        started = time.monotonic()
        try:
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=self.directory,
                env=self._env | dict(env or {}),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise GitError(f"Could not run git ({error}). Check that it is installed and on PATH.") from None
        self._running.add(process)
        try:
            output, complaint = process.communicate(stdin, (deadline or self.deadline).remaining())
        except subprocess.TimeoutExpired:
            _stop(process)
            _reap(process)
            log.debug("git %s ran out of time after %.2f s", arguments[0], time.monotonic() - started)
            raise GitError(f"git {arguments[0]} ran out of time. Run again, or raise timeout.") from None
        self._running.discard(process)
        log.debug(
            "git %s: exit %s after %.2f s", arguments[0], process.returncode, time.monotonic() - started
        )
        if process.returncode not in ok:
            cause = shorten(squeeze(complaint.decode(errors="replace")), 400)
            raise GitError(f"git {arguments[0]} failed: {cause}", output)
        return output

    def text(self, *arguments: str, env: Mapping[str, str] | None = None, ok: Collection[int] = (0,)) -> str:
        """The output of a command that prints one value, such as an id or a path."""
        return os.fsdecode(self.run(*arguments, env=env, ok=ok)).removesuffix("\n")

    def path(self, name: str) -> Path:
        """Where a file of git's own is, such as `index`, also in a linked work tree."""
        return self.directory / self.text("rev-parse", "--git-path", name)

    def has_work_tree(self) -> bool:
        return self.text("rev-parse", "--is-inside-work-tree") == "true"

    def stop(self) -> None:
        for process in list(self._running):
            _stop(process)


def _stop(process: subprocess.Popen[bytes], ending: signal.Signals = signal.SIGTERM) -> None:
    """Ends the whole group, since git's helpers hold the pipes open. SIGTERM lets git drop its locks."""
    if process.poll() is None:
        with tolerating(ProcessLookupError):
            os.killpg(process.pid, ending)


def _reap(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(timeout=STOP_SECONDS)
    except subprocess.TimeoutExpired:
        _stop(process, signal.SIGKILL)
