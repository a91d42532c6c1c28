"""Tries one review's fixes on the work tree, one at a time, and takes back any that is not proved."""

import os
import shutil
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.errors import InputError
from pr_verdict.flows.fix.checkout import Checkout
from pr_verdict.flows.fix.splice import SavedText
from pr_verdict.flows.fix.trial import Bench, Rewrite, Trial
from pr_verdict.review.edits import Edit
from pr_verdict.text import split_lines


class CannotApplyError(Exception):
    """A fix does not fit its files as they now are. It is not in them."""


class Editor:
    def __init__(
        self, checkout: Checkout, bench: Bench, originals: Path, change_set: ChangeSet, edits: Sequence[Edit]
    ) -> None:
        """`edits` are all that may be tried. `originals` gets a copy of each file before its first edit."""
        self._checkout = checkout
        self._bench = bench
        self._originals = originals
        paths = {file.path for file in change_set.files if file.new} & {edit.place.path for edit in edits}
        texts = change_set.change.repo.files(change_set.change.head, paths)
        self._expected = {path: split_lines(file.unmasked) for path, file in texts.items()}
        self._applied: list[tuple[str, Edit]] = []  # each after its finding's id

    def obstacle(self, edits: Sequence[Edit]) -> str:
        try:
            self._rewrites(edits)
        except CannotApplyError as error:
            return str(error)
        return ""

    def attempt(self, finding_id: str, edits: Sequence[Edit], run_tests: Callable[[], str]) -> str:
        """Keeps the fix only if `run_tests` returns no failure. Returns that failure."""
        trial = Trial(finding_id, self._rewrites(edits), self._checkout.head, self._originals.name)
        for rewrite in trial.rewrites:
            self._keep_original(rewrite.path)
        try:
            self._bench.begin(trial)
            if failure := run_tests():
                self._bench.take_back(trial)
                return failure
            if self._bench.is_overwritten(trial):
                raise CannotApplyError("An older copy of its file was saved over it while the tests ran.")
        except BaseException:  # also for an interrupt that lands while the fix is being taken back
            self._bench.take_back(trial)
            raise
        self._bench.keep()
        self._applied += [(finding_id, edit) for edit in edits]
        self._expected |= {rewrite.path: SavedText.of(rewrite.after).bare_lines for rewrite in trial.rewrites}
        return ""

    def _rewrites(self, edits: Sequence[Edit]) -> list[Rewrite]:
        for finding_id, applied in self._applied:
            if any(applied.place.overlaps(edit.place) for edit in edits):
                raise CannotApplyError(f"The fix for {finding_id} changed the same lines.")
        paths = dict.fromkeys(edit.place.path for edit in edits)
        rewrites = [
            self._rewrite(path, [each for each in edits if each.place.path == path]) for path in paths
        ]
        for one, other in combinations(paths, 2):
            if (self._checkout.root / one).samefile(self._checkout.root / other):
                raise CannotApplyError("Two of its files are hard links to one, so an edit would be lost.")
        return rewrites

    def _rewrite(self, name: str, edits: Sequence[Edit]) -> Rewrite:
        path = self._checkout.root / name
        if name not in self._expected:
            raise CannotApplyError("Its file is not in the change.")
        if path.resolve() != path or not path.is_file() or not os.access(path, os.R_OK | os.W_OK):
            raise CannotApplyError("Its file is not a regular, writable file.")
        try:
            text = SavedText.of(before := path.read_bytes())
            if text.bare_lines != self._expected[name]:
                raise CannotApplyError("Its file has changed since the review.")
            # From the bottom up, so that no edit moves the lines of the next.
            for edit in sorted(edits, key=lambda edit: -edit.place.start):
                text = text.with_lines(self._span_now(edit), edit.new)
            return Rewrite(os.fsencode(name), before, text.encode())
        except UnicodeError:
            raise CannotApplyError("Its fix cannot be written in the file's encoding.") from None
        except ValueError as error:
            raise CannotApplyError(f"Its file cannot be edited safely: {error}.") from None

    def _span_now(self, edit: Edit) -> range:
        """The indexes of an edit's lines, after the fixes that were applied above them."""
        place, shift = edit.place, 0
        for _, other in self._applied:
            if other.place.path == place.path and other.place.end < place.start:
                shift += len(other.new) - (other.place.end - other.place.start + 1)
        return range(place.start - 1 + shift, place.end + shift)

    def _keep_original(self, name: str) -> None:
        copy = self._originals / name
        try:
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self._checkout.root / name, copy)
        except OSError as error:
            raise InputError(f"Cannot copy {name} to {copy}: {error.strerror}. It was not edited.") from None
