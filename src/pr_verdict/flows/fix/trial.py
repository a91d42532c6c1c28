"""One fix while it is under test. It is on record until then, so that even a killed run can be undone."""

import logging
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from pr_verdict.errors import InputError, tolerating
from pr_verdict.flows.files import write_whole
from pr_verdict.flows.fix.splice import SavedText

log = logging.getLogger(__name__)

CLOCK_STEP_SECONDS = 0.05


@dataclass(frozen=True)
class Rewrite:
    name: bytes  # the path within the work tree, which need not be UTF-8
    before: bytes
    after: bytes

    @property
    def path(self) -> str:
        return os.fsdecode(self.name)


@dataclass(frozen=True)
class Trial:
    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    finding_id: str
    rewrites: Sequence[Rewrite]
    head: str  # the commit that was checked out
    originals: str  # the name of the folder with a copy of each file from before the run


class Bench:
    """Puts trials into the work tree, and takes them out."""

    def __init__(self, root: Path, own_folder: Path) -> None:
        self._root = root
        self._own_folder = own_folder
        self._record = own_folder / "under-test.json"
        self._versions: dict[tuple[Path, int, int], int] = {}

    def begin(self, trial: Trial) -> None:
        write_whole(self._record, TypeAdapter(Trial).dump_json(trial))
        for rewrite in trial.rewrites:
            self._write(self._root / rewrite.path, rewrite.after)

    def keep(self) -> None:
        """Ends the trial, and leaves the files as they are."""
        self._record.unlink(missing_ok=True)

    def take_back(self, trial: Trial) -> None:
        """Edits made meanwhile, by the user or by the tests, stay."""
        stuck = [rewrite.path for rewrite in trial.rewrites if not self._undo(rewrite)]
        self._record.unlink(missing_ok=True)
        if stuck:
            raise InputError(
                f"The lines of the unproved fix for {trial.finding_id} were edited, so it could not be taken "
                f"back. {self.where_to_compare(trial, stuck)}"
            )

    def where_to_compare(self, trial: Trial, paths: Sequence[str]) -> str:
        folder = self._own_folder / "originals" / trial.originals
        return f"Compare with the original: {', '.join(str(folder / path) for path in paths)}."

    def is_overwritten(self, trial: Trial) -> bool:
        """Whether an editor has saved its older copy of a file over the fix."""
        return any(self._read(rewrite) == rewrite.before for rewrite in trial.rewrites)

    def left_behind(self) -> Trial | None:
        """The trial of a run that was killed, if some of it may still be in the work tree."""
        try:
            trial = TypeAdapter(Trial).validate_json(self._record.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        return trial if any(map(self._has_traces, trial.rewrites)) else None

    def can_take_back(self, trial: Trial) -> bool:
        with tolerating(ValueError):
            for rewrite in trial.rewrites:
                _without(rewrite, self._read(rewrite))
            return True
        return False

    def _has_traces(self, rewrite: Rewrite) -> bool:
        now = self._read(rewrite)
        with tolerating(ValueError):
            return _without(rewrite, now) != now
        added = set(rewrite.after.splitlines()) - set(rewrite.before.splitlines())
        return not added.isdisjoint(now.splitlines())

    def _read(self, rewrite: Rewrite) -> bytes:
        """Empty if the file is gone."""
        with tolerating(OSError):
            return (self._root / rewrite.path).read_bytes()
        return b""

    def _undo(self, rewrite: Rewrite) -> bool:
        now = self._read(rewrite)
        try:
            restored = _without(rewrite, now)
        except ValueError as error:
            log.debug("Cannot take the fix out of %s: %s", rewrite.path, error)
            return False
        if restored != now:
            self._write(self._root / rewrite.path, restored)
        return True

    def _write(self, path: Path, data: bytes) -> None:
        self._is_mistakable(path)
        write_whole(path, data)
        while self._is_mistakable(path):
            time.sleep(CLOCK_STEP_SECONDS)
            path.touch()

    def _is_mistakable(self, path: Path) -> bool:
        """Notes this version. Python's bytecode cache confuses two of one size from the same second."""
        status, content = path.stat(), hash(path.read_bytes())
        return self._versions.setdefault((path, int(status.st_mtime), status.st_size), content) != content


def _without(rewrite: Rewrite, now: bytes) -> bytes:
    """A file's present content without the fix. Raises `ValueError` if the fixed lines have been edited."""
    if now in (rewrite.before, rewrite.after):
        return rewrite.before
    before, after, text = SavedText.of(rewrite.before), SavedText.of(rewrite.after), SavedText.of(now)
    matcher = SequenceMatcher(None, before.lines, after.lines, autojunk=False)
    for kind, old_start, old_stop, start, stop in reversed(matcher.get_opcodes()):
        if kind == "equal":
            continue
        # Lines that were only deleted leave no trace but their neighbours.
        above = min(start, 1) if kind == "delete" else 0
        below = min(len(after.lines) - stop, 1) if kind == "delete" else 0
        old = before.lines[old_start - above : old_stop + below]
        text = text.without(after, range(start - above, stop + below), old)
    return text.encode()
