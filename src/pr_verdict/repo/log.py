"""Log and blame, within the history that the repository really holds."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple

from pr_verdict.credentials import masked
from pr_verdict.deadline import Deadline
from pr_verdict.errors import GitError
from pr_verdict.repo.repository import Repository
from pr_verdict.text import decode

log = logging.getLogger(__name__)

MAX_COMMITS = 10_000  # years in all but the busiest repositories; every walk stops there
LAST_TIMESTAMP = 253_402_300_799  # the end of the year 9999
PART_OF_HISTORY = "Part of the history could not be read, so the undoing of an earlier fix may be missed."

Span = tuple[int, int]  # the first line and the last

_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ (\d+) (\d+)\n((?:.*\n)*?)filename ", re.MULTILINE)


@dataclass(frozen=True)
class Commit:
    id: str
    date: date
    subject: str
    body: str


class Patch(NamedTuple):
    """What one commit did to one file."""

    commit: str
    removed: list[str]
    added: list[str]


class Log:
    """The history up to `tip`. What is missing, or comes too late, is left out and noted as a loss."""

    def __init__(self, repo: Repository, tip: str, deadline: Deadline) -> None:
        self._repo = repo
        self._tip = tip
        self._deadline = deadline
        shallow = repo.directory / "shallow"
        # Git credits a shallow boundary with every line that is older than it.
        self._boundaries = set(shallow.read_text().split()) if shallow.exists() else set()
        rows = self._run("rev-list", "--timestamp", f"--max-count={MAX_COMMITS}", tip).decode().split()
        times = dict(zip(rows[1::2], map(int, rows[::2]), strict=False))
        ends = [time for commit, time in times.items() if commit in self._boundaries]
        self._window = []
        if len(times) == MAX_COMMITS:
            ends.append(int(rows[-2]))
            self._window = [f"--max-age={rows[-2]}"]
        self.cut = _day(max(ends)) if ends else None  # where the visible history ends, if it is not whole

    def latest(self, count: int) -> list[str]:
        return self._run("rev-list", "--no-merges", f"--max-count={count}", self._tip).decode().split()

    def patches(self, path: str, count: int) -> list[Patch]:
        """The file's last changes, newest first."""
        options = ["--no-merges", f"--max-count={count}", "--format=%x00%H", "-p", "-U0", "--no-renames"]
        output = self._run("log", *options, *self._window, self._tip, "--", path).decode(errors="replace")
        patches = []
        for entry in f"\n{output}".split("\n\0")[1:]:
            commit, lines = entry.partition("\n")[0], entry.partition("\n@@")[2].split("\n")
            if commit not in self._boundaries:
                removed, added = ([line[1:] for line in lines if line[:1] == sign] for sign in "-+")
                patches.append(Patch(commit, removed, added))
        return patches

    def blame(self, path: str, spans: Sequence[Span]) -> dict[str, list[Span]]:
        """For each commit, the lines among `spans` that it wrote."""
        ranges = [f"-L{first},{last}" for first, last in spans]
        output = self._run("blame", "--incremental", "--root", *ranges, *self._window, self._tip, "--", path)
        written: dict[str, list[Span]] = {}
        unknown = set(self._boundaries)
        for commit, first, count, about in _BLAMED.findall(output):
            written.setdefault(commit.decode(), []).append((int(first), int(first) + int(count) - 1))
            if b"boundary" in about.split(b"\n"):
                unknown.add(commit.decode())
        return {commit: sorted(lines) for commit, lines in written.items() if commit not in unknown}

    def commits(self, ids: Iterable[str]) -> dict[str, Commit]:
        """Newest first. It has the whole run's time, so that a slow blame does not cost what was found."""
        wanted = "".join(f"{commit}\n" for commit in ids).encode()
        if not wanted:
            return {}
        options = ["--no-walk", "--stdin", "-z", "--format=%H%n%ct%n%s%n%b"]
        output = self._run("log", *options, stdin=wanted, deadline=self._repo.git.deadline)
        found = {}
        for entry in output.split(b"\0")[:-1]:
            commit, time, subject, body = masked(decode(entry).text).split("\n", 3)
            found[commit] = Commit(commit, _day(int(time or 0)), subject, body.strip())
        return found

    def _run(self, *arguments: str, stdin: bytes = b"", deadline: Deadline | None = None) -> bytes:
        deadline = deadline or self._deadline
        if not deadline.remaining():
            log.debug("No time is left for git %s", arguments[0])
            self._repo.losses.add(PART_OF_HISTORY)
            return b""
        try:
            return self._repo.git.run(*arguments, stdin=stdin, deadline=deadline)
        except GitError as error:
            log.debug("Going on without part of the history: %s", error)
            self._repo.losses.add(PART_OF_HISTORY)
            return error.output  # git dies at a missing object, but what it printed until then is sound


def _day(timestamp: int) -> date:
    return datetime.fromtimestamp(min(timestamp, LAST_TIMESTAMP), UTC).date()
