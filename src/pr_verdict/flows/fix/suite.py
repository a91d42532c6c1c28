"""Runs the user's test command, without our keys and for a limited time."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pr_verdict.errors import tolerating
from pr_verdict.flows.fix.interrupts import uninterrupted
from pr_verdict.settings.secrets import SECRET_VARIABLES, secrets_in

TAIL_BYTES = 2_000  # test runners end with their summary
GRACE_SECONDS = 2  # to clean up after SIGTERM


@dataclass(frozen=True)
class FailedTests:
    cause: str
    output: str


@dataclass(frozen=True)
class Suite:
    command: str
    directory: Path
    seconds: float
    environ: Mapping[str, str]

    def run(self) -> FailedTests | None:
        # A file and not a pipe, which a server left running by the tests would hold open.
        with tempfile.TemporaryFile() as output:
            process = None
            try:
                with uninterrupted():  # or the tests could be running with nobody to stop them
                    process = self._start(output)
                code = process.wait(self.seconds)
                cause = f"exit code {code}" if code else ""
            except subprocess.TimeoutExpired:
                cause = f"still running after {self.seconds:g} s"
            finally:
                if process and process.returncode is None:
                    _stop(process)
            output.seek(max(0, output.seek(0, os.SEEK_END) - TAIL_BYTES))
            return FailedTests(cause, output.read().decode(errors="replace").strip()) if cause else None

    def _start(self, output: IO[bytes]) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.command,
            shell=True,
            cwd=self.directory,
            env=_without_keys(self.environ),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )


def _without_keys(environ: Mapping[str, str]) -> dict[str, str]:
    """The tests run code that a model wrote. A copy of a key under another name goes too."""
    names, keys = {name for usual in SECRET_VARIABLES.values() for name in usual}, secrets_in(environ)
    return {n: value for n, value in environ.items() if n not in names and not any(k in value for k in keys)}


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        with tolerating(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(GRACE_SECONDS)
    finally:
        with tolerating(ProcessLookupError, PermissionError):  # macOS says the latter of an empty group
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
