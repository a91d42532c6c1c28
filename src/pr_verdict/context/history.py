"""The history that bears on a change: the recent log, and the commits whose work it undoes."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from pr_verdict.context.related.places import importance
from pr_verdict.repo.change import Change
from pr_verdict.repo.diff import FileChange
from pr_verdict.repo.log import Commit, Log, Patch, Span
from pr_verdict.text import line_spans, shorten

__all__ = ["Commit", "History", "Origin", "read_history"]

HISTORY_SECONDS = 5  # a backstop; the counts below are what normally bound the work
WORKERS = 3
MAX_FILES = 24  # each costs two git processes
MAX_SPANS = 200  # blamed in one file
PATCHES = 600  # old changes compared with this one, shared among the files
MOST_PATCHES_PER_FILE = 200

RECENT_COMMITS = 8
RECENT_ANYWHERE = 2  # of those, whatever files they touched
MAX_SUBJECT = 200
MAX_BODY = 900
BASE_BUDGET = 2500  # characters of messages; it grows with the root of the diff's size
BUDGET_PER_ROOT = 10
ORIGIN_OVERHEAD = 50  # the id, date and lines that a prompt shows with each message
SPANS_SHOWN = 6

FIX_WEIGHT = 3
UNDOING_WEIGHT = 4  # for undoing all of a commit's work on a file, beside under 1 for touching its lines
SHORTEST_TELLING_LINE = 8  # a shorter one, such as a brace, recurs by chance
UNDONE_SHARE = 0.4  # of a commit's lines in a file; where blame does not name it, less is chance

_FIX = re.compile(
    r"\b((bug|hot)?fix\w*|bugs?|regress\w*|revert\w*|crash\w*|leaks?|races?|deadlock|panics?|overflow|security"
    r"|vulnerab\w*|cve|avoid|prevent|correct\w*|broken?|workaround|don't|do not)\b",
    re.IGNORECASE,
)
_TRAILER = re.compile(
    r"^([\w-]+-by|change-id|cc|git-svn-id): .*$|^\(cherry picked from .*$|^-{5,}$", re.I | re.M
)


@dataclass(frozen=True)
class Origin:
    """A commit that wrote lines which the change removes, or removed lines which it brings back."""

    commit: Commit
    path: str
    lines: tuple[Span, ...]  # before the change; for lines brought back, the line above them
    restores: bool = False  # it wrote none of the changed lines, but removed some that now come back


@dataclass(frozen=True)
class History:
    recent: tuple[Commit, ...] = ()
    origins: tuple[Origin, ...] = ()
    cut: date | None = None  # where the visible history ends; None when it is complete


class _Trace(NamedTuple):
    commit: str
    path: str
    lines: tuple[Span, ...]
    restores: bool
    weight: float


def read_history(change: Change, files: Sequence[FileChange]) -> History:
    if change.history_fetch:
        wait([change.history_fetch], change.repo.git.deadline.remaining())
    log = Log(change.repo, change.base, change.repo.git.deadline.for_optional_step(HISTORY_SECONDS))
    edited = [file for file in files if file.old and file.hunks]
    edited = sorted(edited, key=lambda file: (-importance(file.path), not _removed(file)))[:MAX_FILES]
    depth = min(MOST_PATCHES_PER_FILE, PATCHES // max(len(edited), 1))
    with ThreadPoolExecutor(WORKERS) as pool:
        latest = pool.submit(log.latest, RECENT_COMMITS)
        blamed = pool.map(lambda file: _blame(log, file), edited)
        patches = list(pool.map(lambda file: log.patches(file.old_path, depth), edited))
        traces = [trace for found in zip(edited, blamed, patches, strict=True) for trace in _traces(*found)]
    touching = [patch.commit for found in patches for patch in found[:RECENT_COMMITS]]
    commits = log.commits([*latest.result(), *touching, *(trace.commit for trace in traces)])
    budget = BASE_BUDGET + BUDGET_PER_ROOT * math.isqrt(sum(file.size for file in files))
    return History(
        _recent(commits, latest.result(), set(touching)), _origins(commits, traces, budget), log.cut
    )


def _removed(file: FileChange) -> list[int]:
    return [line.old for line in file.lines if line.kind == "-" and line.old]


def _blame(log: Log, file: FileChange) -> dict[str, list[Span]]:
    spans = line_spans(_removed(file))[:MAX_SPANS]
    return log.blame(file.old_path, spans) if spans else {}


def _telling(lines: Iterable[str], but_not: Iterable[str]) -> set[str]:
    """The lines that are really gone, or really new: not those that only moved."""
    kept = Counter(map(str.strip, lines)) - Counter(map(str.strip, but_not))
    return {line for line in kept if len(line) >= SHORTEST_TELLING_LINE}


def _traces(file: FileChange, blamed: dict[str, list[Span]], patches: Sequence[Patch]) -> list[_Trace]:
    """Blame alone misses a fix that only deleted lines, and one whose lines were since moved or indented."""
    lines = file.lines
    minus, plus = ([line.text for line in lines if line.kind == sign] for sign in "-+")
    gone, new = _telling(minus, plus), _telling(plus, minus)
    scale = importance(file.path)
    traces = {
        commit: _Trace(commit, file.path, tuple(spans), False, scale * _size_weight(spans))
        for commit, spans in blamed.items()
    }
    for patch in patches:
        if gone.isdisjoint(map(str.strip, patch.added)) and new.isdisjoint(map(str.strip, patch.removed)):
            continue
        wrote, deleted = _telling(patch.added, patch.removed), _telling(patch.removed, patch.added)
        erased, restored = wrote & gone, deleted & new
        undone = (len(erased) + len(restored)) / max(len(wrote) + len(deleted), 1)
        weight = scale * UNDOING_WEIGHT * undone
        if trace := traces.get(patch.commit):
            traces[patch.commit] = trace._replace(weight=trace.weight + weight)
        elif undone >= UNDONE_SHARE:
            spans = _old_lines(file, erased or restored)
            traces[patch.commit] = _Trace(patch.commit, file.path, spans, not erased, weight)
    return list(traces.values())


def _size_weight(spans: Sequence[Span]) -> float:
    """From a half for one line, towards 1."""
    return 1 - 1 / (1 + sum(last - first + 1 for first, last in spans))


def _old_lines(file: FileChange, changed: set[str]) -> tuple[Span, ...]:
    numbers = []
    for hunk in file.hunks:
        old = max(hunk.old_start, 1)
        for line in hunk.lines:
            old = line.old or old
            if line.kind != " " and line.text.strip() in changed:
                numbers.append(old)
    return tuple(line_spans(numbers))


def _recent(commits: dict[str, Commit], latest: Sequence[str], touching: set[str]) -> tuple[Commit, ...]:
    favoured = [*latest[:RECENT_ANYWHERE], *(commit for commit in commits if commit in touching), *latest]
    chosen = list(dict.fromkeys(favoured))[:RECENT_COMMITS]
    return tuple(replace(_trimmed(commit), body="") for commit in commits.values() if commit.id in chosen)


def _origins(commits: dict[str, Commit], traces: Sequence[_Trace], budget: int) -> tuple[Origin, ...]:
    """The weightiest first. A commit has an origin for each file, and its message is paid for once."""

    def rank(trace: _Trace) -> float:
        return -trace.weight * (FIX_WEIGHT if _FIX.search(commits[trace.commit].subject) else 1)

    origins = []
    paid: dict[str, Commit] = {}
    for trace in sorted((trace for trace in traces if trace.commit in commits), key=rank):
        commit = paid.get(trace.commit) or _trimmed(commits[trace.commit])
        cost = ORIGIN_OVERHEAD + len(trace.path)
        if commit.id not in paid:
            if cost + len(commit.subject) + len(commit.body) > budget:
                commit = replace(commit, body="")
            cost += len(commit.subject) + len(commit.body)
        if cost > budget:
            break
        budget -= cost
        paid[commit.id] = commit
        origins.append(Origin(commit, trace.path, trace.lines[:SPANS_SHOWN], trace.restores))
    return tuple(origins)


def _trimmed(commit: Commit) -> Commit:
    body = re.sub(r"\n\s*\n", "\n", _TRAILER.sub("", commit.body.replace("\r", ""))).strip()
    return replace(commit, subject=shorten(commit.subject, MAX_SUBJECT), body=shorten(body, MAX_BODY))
