"""Stops a run that outlasts its timeout, and speaks for one that was stopped or killed.

Every wait has a deadline, but computing has none, and a regular expression or a parser keeps every other
thread from running. So the work is done in a child process, which the first process watches.
"""

import faulthandler
import logging
import os
import select
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from shutil import rmtree

from pr_verdict.cli.arguments import EXIT_INTERRUPTED
from pr_verdict.errors import VerdictError

log = logging.getLogger(__name__)

GRACE_SECONDS = 2.3  # past the timeout, for a run that is reporting the cause itself
UNWINDING_SECONDS = 0.3  # for a stopped run to end its git commands and restore the terminal
INTERRUPTED_SECONDS = 1  # the same after Ctrl-C, when nothing has to be posted
LONGEST_WAIT_SECONDS = 10**8  # `select` refuses much more
ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
STACKS = "stacks.txt"
SMALLER = "exclude the largest files"


def _raise(error: VerdictError) -> int:
    raise error


@dataclass(frozen=True)
class TimeLimit:
    seconds: float
    on_stop: Callable[[VerdictError], int] = _raise  # reports the error, and gives the exit code


def supervise(limit: TimeLimit) -> int | None:
    """Returns twice: None in the child, which goes on to do the work, and the exit code in the parent."""
    folder = Path(tempfile.mkdtemp(prefix="pr-verdict-"))
    # Nothing is sent. Each end becomes readable when the other's process is gone.
    parents_end, childs_end = socket.socketpair()
    if not (pid := os.fork()):
        parents_end.close()
        _become_worker(childs_end, folder)
        return None
    childs_end.close()
    try:
        return _watch(_Worker(pid, parents_end), limit, folder)
    finally:
        rmtree(folder, ignore_errors=True)


@dataclass(frozen=True)
class _Worker:
    pid: int
    line: socket.socket

    def ends_within(self, seconds: float) -> bool:
        readable, _, _ = select.select([self.line], [], [], min(seconds, LONGEST_WAIT_SECONDS))
        return bool(readable)

    def stop(self, seconds: float) -> int:
        os.kill(self.pid, signal.SIGTERM)
        try:
            self.ends_within(seconds)
        finally:
            os.kill(self.pid, signal.SIGKILL)
        return self.exit_code()

    def exit_code(self) -> int:
        """Negative for the signal that killed it."""
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])


def _watch(worker: _Worker, limit: TimeLimit, folder: Path) -> int:
    try:
        has_ended = worker.ends_within(limit.seconds + GRACE_SECONDS)
    except KeyboardInterrupt:
        worker.stop(INTERRUPTED_SECONDS)
        raise
    if has_ended:
        if (code := worker.exit_code()) >= 0:
            return code
        cause = f"The run was killed by signal {-code}. If it ran out of memory, {SMALLER}."
        return limit.on_stop(VerdictError(cause))

    os.kill(worker.pid, signal.SIGUSR1)
    code = worker.stop(UNWINDING_SECONDS)
    if code >= 0 and code != EXIT_INTERRUPTED:
        return code  # it finished in that last moment
    log.debug("The run was stopped here:\n%s", (folder / STACKS).read_text(errors="replace"))
    cause = f"The run was still working after timeout ({limit.seconds:g} s). Raise timeout, or {SMALLER}."
    return limit.on_stop(VerdictError(cause))


def _become_worker(line: socket.socket, folder: Path) -> None:
    tempfile.tempdir = str(folder)  # so that the parent can remove what a killed run leaves
    faulthandler.register(signal.SIGUSR1, os.open(folder / STACKS, os.O_WRONLY | os.O_CREAT))
    for ending in ENDINGS:
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, _interrupt_once)
    threading.Thread(target=_end_with_parent, args=[line], daemon=True).start()


def _interrupt_once(*_: object) -> None:
    """Ctrl-C comes from the terminal and again from the parent, which must not cut the cleaning up short."""
    for ending in ENDINGS:
        signal.signal(ending, lambda *_: None)
    raise KeyboardInterrupt


def _end_with_parent(line: socket.socket) -> None:
    line.recv(1)
    os._exit(EXIT_INTERRUPTED)
