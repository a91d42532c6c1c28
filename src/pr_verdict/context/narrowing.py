"""Narrows a change to the files that `--path` names. The rest can still be shown as related code."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.errors import InputError
from pr_verdict.settings.globs import matcher

OUTSIDE = "outside --path"
SPECIAL = re.compile(r"[\\*?\[\] ]")


def as_pattern(given: str, root: Path, here: Path) -> str:
    """A path that exists means that very file or folder, as it does to git. Anything else is a pattern."""
    path = Path(os.path.normpath(here / given))
    is_a_path = (bool(given) and os.path.lexists(path)) or given.startswith(("./", "../"))
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if not is_a_path or not path.is_relative_to(root):
        return given
    if path == root:
        return "*"
    name = path.relative_to(root).as_posix()
    return "/" + (SPECIAL.sub(r"\\\g<0>", name) if os.path.lexists(path) else name)


def narrowed(change_set: ChangeSet, patterns: Sequence[str]) -> ChangeSet:
    if not patterns:
        return change_set
    change = change_set.change
    known = [*change_set.paths, *change.untracked, *change.repo.tree(change.head)]
    for pattern in patterns:
        # A typing mistake must not pass for a clean review.
        if not any(map(matcher([pattern.removeprefix("!")]), known)):
            raise InputError(f"--path {pattern!r} matches no file. Give a path or a .gitignore pattern.")
    is_in = matcher([pattern for pattern in patterns if not pattern.startswith("!")] or ["*"])
    is_out = matcher([pattern[1:] for pattern in patterns if pattern.startswith("!")])

    def is_wanted(path: str) -> bool:
        return is_in(path) and not is_out(path)

    files = tuple(file for file in change_set.files if is_wanted(file.path) or is_wanted(file.old_path))
    unread = {path: why for path, why in change_set.unread.items() if is_wanted(path)}
    outside = {*change_set.by_path, *change_set.unread} - {*unread, *(file.path for file in files)}
    skipped = {**change_set.skipped, **dict.fromkeys(sorted(outside), OUTSIDE)}
    return replace(change_set, files=files, unread=unread, skipped=skipped)
