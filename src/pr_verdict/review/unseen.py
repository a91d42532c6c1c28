"""Tells a model of the changed files that it is not shown, so that it never takes one for unchanged."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.repo.diff import FileChange

PATHS_NAMED = 400


@dataclass(frozen=True)
class Unseen:
    paths: Sequence[tuple[str, Sequence[str]]]  # each reason, with the files that it is true of
    more: int  # files past those named
    generated: Sequence[FileChange]  # small diffs of generated and lock files, as context


def unseen_files(change_set: ChangeSet, shown: Collection[str], why_left_out: str) -> Unseen:
    generated = change_set.small_generated_diffs
    reasons = {path: why for path, why in change_set.skipped.items() if why != "untracked"}
    reasons |= dict.fromkeys(change_set.unread, "too large")
    reasons |= {file.path: why_left_out for file in change_set.files}
    for path in (*shown, *(file.path for file in generated)):
        reasons.pop(path, None)
    by_reason: dict[str, list[str]] = {}
    for path, why in list(reasons.items())[:PATHS_NAMED]:
        by_reason.setdefault(why, []).append(path)
    return Unseen(list(by_reason.items()), max(0, len(reasons) - PATHS_NAMED), generated)
