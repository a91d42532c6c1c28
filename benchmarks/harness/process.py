"""Runs a command and meters it with its descendants. Linux only, since it reads /proc."""

import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SAMPLE_SECONDS = 0.025  # more often, and the meter would take the processor from what it measures
HANG_SECONDS = 1200  # above the product's own deadline


@dataclass(frozen=True)
class Process:
    code: int
    log: str
    start: float  # on the monotonic clock
    wall: float
    cpu: float  # user and system seconds, with every descendant that was waited for
    memory: int  # the most bytes resident in the whole tree at one sample


def meter(command: Sequence[object], env: Mapping[str, str], cwd: Path, stdin: str = "") -> Process:
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as log:
        given.write(stdin.encode())
        given.seek(0)
        start, ended, samples = time.monotonic(), threading.Event(), [0]
        child = subprocess.Popen(map(str, command), env=env, cwd=cwd, stdin=given, stdout=log, stderr=log)

        def watch() -> None:
            tree = _Tree(child.pid)
            while not ended.wait(SAMPLE_SECONDS):
                samples.append(tree.resident())
                if time.monotonic() - start > HANG_SECONDS:
                    child.kill()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        ended.set()
        watcher.join()
        log.seek(0)
        text = log.read().decode(errors="replace")
    return Process(child.returncode, text, start, wall, usage.ru_utime + usage.ru_stime, max(samples))


class _Tree:
    """Memory is sampled, since `ru_maxrss` is one process's alone and starts at the size of its spawner."""

    def __init__(self, root: int) -> None:
        self._parents = {root: 0}
        self._seen: set[int] = set()

    def resident(self) -> int:
        running = _running()
        for pid in sorted(running - self._seen):
            with suppress(FileNotFoundError, ProcessLookupError):
                parent = int(_read(pid, "stat").rpartition(b")")[2].split()[1])
                if parent in self._parents:
                    self._parents[pid] = parent
        earlier, self._seen = self._seen, running
        commands, total = {}, 0
        for pid, parent in self._parents.items():
            if pid in running:
                with suppress(FileNotFoundError, ProcessLookupError):
                    commands[pid] = _read(pid, "cmdline")
                    resident = int(_read(pid, "statm").split()[1]) * os.sysconf("SC_PAGE_SIZE")
                    if commands[pid] != commands.get(parent):
                        total += resident
                    elif pid in earlier:  # a fork, and not a child that is about to execute
                        total += resident - _shared_with_parent(pid)
        return total


def _shared_with_parent(pid: int) -> int:
    kilobytes = re.search(rb"Shared_Dirty: +(\d+)", _read(pid, "smaps_rollup"))
    return int(kilobytes[1]) * 1024 if kilobytes else 0


def _running() -> set[int]:
    return {int(entry.name) for entry in os.scandir("/proc") if entry.name.isdigit()}


def _read(pid: int, name: str) -> bytes:
    return Path(f"/proc/{pid}/{name}").read_bytes()
