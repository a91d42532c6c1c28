"""Tries one review's fixes on the work tree, one at a time, and takes back any that is not proved."""

import os
import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.errors import InputError
from pr_verdict.findings import Finding
from pr_verdict.flows.files import write_whole
from pr_verdict.flows.fix.splice import Text
from pr_verdict.text import split_lines

CLOCK_STEP_SECONDS = 0.05


class CannotApplyError(Exception):
    """A fix does not fit its file as that now is. The file is untouched."""


class Editor:
    def __init__(
        self, root: Path, originals: Path, change_set: ChangeSet, findings: Sequence[Finding]
    ) -> None:
        """`originals` is the folder that gets a copy of each file before its first edit."""
        self._root, self._originals = root, originals
        paths = {file.path for file in change_set.files if file.new} & {f.place.path for f in findings}
        texts = change_set.change.repo.files(change_set.change.head, paths)
        self._reviewed = {path: split_lines(file.unmasked) for path, file in texts.items()}
        self._expected = dict(self._reviewed)
        self._applied: dict[str, Finding] = {}  # by id
        self._versions: dict[tuple[Path, int, int], int] = {}

    def obstacle(self, finding: Finding) -> str:
        try:
            self._draft(finding)
        except CannotApplyError as error:
            return str(error)
        return ""

    def old_lines(self, finding: Finding) -> list[str]:
        return self._reviewed[finding.place.path][finding.place.start - 1 : finding.place.end]

    def attempt(self, finding_id: str, finding: Finding, run_tests: Callable[[], str]) -> str:
        """Keeps the fix only if `run_tests` returns no failure. Returns that failure."""
        before, after, span = self._draft(finding)
        name = finding.place.path
        self._keep_original(name)
        try:
            self._write(self._root / name, after)
            if failure := run_tests():
                self._take_back(name, before, after, span)
                return failure
        except BaseException:  # also for an interrupt that lands while the fix is being taken back
            self._take_back(name, before, after, span)
            raise
        self._applied[finding_id] = finding
        self._expected[name] = after.bare_lines
        return ""

    def _draft(self, finding: Finding) -> tuple[Text, Text, range]:
        """The file before and after the fix, and the indexes of the lines that it replaces."""
        place, path = finding.place, self._root / finding.place.path
        if place.path not in self._reviewed:
            raise CannotApplyError("Its file is not in the change.")
        if path.resolve() != path or not path.is_file() or not os.access(path, os.R_OK | os.W_OK):
            raise CannotApplyError("Its file is not a regular, writable file.")
        if overlapped := [name for name, other in self._applied.items() if other.place.overlaps(place)]:
            raise CannotApplyError(f"The fix for {overlapped[0]} changed the same lines.")
        shift = 0
        for other in self._applied.values():
            if other.place.path == place.path and other.place.end < place.start:
                shift += other.suggestion.count("\n") - (other.place.end - other.place.start)
        span = range(place.start - 1 + shift, place.end + shift)
        try:
            before = Text.of(path.read_bytes())
            if before.bare_lines != self._expected[place.path]:
                raise CannotApplyError("Its file has changed since the review.")
            after = before.with_lines(span, finding.suggestion.split("\n"))
            after.encode()
        except UnicodeError:
            raise CannotApplyError("Its fix cannot be written in the file's encoding.") from None
        except ValueError as error:
            raise CannotApplyError(f"Its file cannot be edited safely: {error}.") from None
        return before, after, span

    def _keep_original(self, name: str) -> None:
        copy = self._originals / name
        try:
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._root / name, copy)
        except OSError as error:
            raise InputError(f"Cannot copy {name} to {copy}: {error.strerror}. It was not edited.") from None

    def _take_back(self, name: str, before: Text, after: Text, span: range) -> None:
        """Edits made meanwhile, by the user or by the tests, stay."""
        path, written = self._root / name, range(span.start, span.stop + len(after.lines) - len(before.lines))
        try:
            data = path.read_bytes()
            if data == after.encode():
                self._write(path, before)
            elif data != before.encode():
                self._write(path, Text.of(data).without(after, written, before.lines[span.start : span.stop]))
        except (OSError, ValueError):
            raise InputError(
                f"{name} changed while the tests ran, so its unproved fix could not be taken back. "
                f"Check line {span.start + 1} against the original, {self._originals / name}."
            ) from None

    def _write(self, path: Path, text: Text) -> None:
        self._is_mistakable(path)
        write_whole(path, text.encode())
        while self._is_mistakable(path):
            time.sleep(CLOCK_STEP_SECONDS)
            path.touch()

    def _is_mistakable(self, path: Path) -> bool:
        """Notes this version. Python's bytecode cache confuses two of one size from the same second."""
        status, content = path.stat(), hash(path.read_bytes())
        return self._versions.setdefault((path, int(status.st_mtime), status.st_size), content) != content
