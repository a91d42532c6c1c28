"""Which lines of a change take comments, and where a line goes after a push."""

import os
import re
from functools import cached_property

from standins.repos import GitError, git_bytes

HUNK = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
SUGGESTION = re.compile(r"^(`{3,})suggestion[ \t]*\r?\n(.*?)^\1`*[ \t]*\r?$", re.MULTILINE | re.DOTALL)
STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}


class Diff:
    def __init__(self, repo, base, head):
        self._git = lambda *options: git_bytes(repo.path, "diff", "-M", base, head, *options)
        self._hunks = {}

    @cached_property
    def files(self):
        """`{path: (status, earlier path)}`"""
        fields = iter(os.fsdecode(self._git("--name-status", "-z")).split("\0")[:-1])
        files = {}
        for status in fields:
            old = next(fields)
            files[next(fields) if status[0] == "R" else old] = (STATUSES[status[0]], old)
        return files

    @cached_property
    def counts(self):
        """`{path: (additions, deletions)}`"""
        rows = re.findall(rb"([\d-]+)\t([\d-]+)\t(?:\0[^\0]*\0)?([^\0]*)\0", self._git("--numstat", "-z"))
        return {os.fsdecode(path): tuple(int(n.replace(b"-", b"0")) for n in ns) for *ns, path in rows}

    def hunks(self, path, context=3):
        """The lines of each hunk on each side. GitHub joins hunks that are one line apart."""
        if (path, context) not in self._hunks:
            options = [f"-U{context}", f"--inter-hunk-context={min(context, 1)}"]
            patch = self._git(*options, "--", path, self.files[path][1])
            self._hunks[path, context] = [
                {"LEFT": _span(*numbers[:2]), "RIGHT": _span(*numbers[2:])} for numbers in HUNK.findall(patch)
            ]
        return self._hunks[path, context]

    def hunk_of(self, path, side, line):
        return next((hunk for hunk in self.hunks(path) if line in hunk[side]), None)

    def follow(self, path, first, last):
        """Where the last of these lines of the base is in the head, or None if any of them changed."""
        if any(old == path and status in ("removed", "renamed") for status, old in self.files.values()):
            return None
        shift = 0
        for hunk in self.hunks(path, context=0) if path in self.files else []:
            old = hunk["LEFT"]
            if old.stop <= first:
                shift += len(hunk["RIGHT"]) - len(old)
            elif old.start <= last:
                return None
        return last + shift


def _span(start, count):
    size = int(count or 1)
    first = int(start) + (size == 0)  # an empty side is numbered by the line before it
    return range(first, first + size)


def merge_base(repo, base, head):
    try:
        return repo.git("merge-base", base, head)
    except GitError:
        return None


def anchor_error(diff, comment, *, old_wording):
    """Why GitHub would refuse this inline comment, or None."""
    path, line, start = comment.get("path"), comment.get("line"), comment.get("start_line")
    side = comment.get("side", "RIGHT")
    if path not in diff.files:
        return "Pull request review thread path is invalid" if old_wording else "Path could not be resolved"
    last = diff.hunk_of(path, side, line)
    first = last if start is None else diff.hunk_of(path, comment.get("start_side", side), start)
    if old_wording:
        return _old_error(first, last, start, line)
    if not (first and last):
        return "Line could not be resolved"
    return "Start position could not be resolved" if start and start > line else None


def _old_error(first, last, start, line):
    subject = "Pull request review thread"
    if not last:
        return f"{subject} line must be part of the diff and {subject} diff hunk can't be blank"
    if first is not last:
        return f"{subject} start line must be part of the same hunk as the line."
    return f"{subject} start line must precede the end line." if start and start >= line else None


def apply_suggestion(content, first, last, body):
    """The file's bytes with the lines replaced by the comment's one suggestion, in their line ending."""
    [(_, suggestion)] = SUGGESTION.findall(body)
    lines = re.findall(rb"[^\n]*\n|[^\n]+", content)
    ending = b"\r\n" if lines[first - 1].endswith(b"\r\n") else b"\n"
    new = re.sub(rb"\r?\n", ending, suggestion.encode())
    if not lines[last - 1].endswith(b"\n"):
        new = new.removesuffix(ending)
    return b"".join([*lines[: first - 1], new, *lines[last:]])
