"""Reads the settings file from git: the base's, which applies, and the head's, which would apply next."""

from collections.abc import Collection

from pr_verdict.repo.change import Change
from pr_verdict.settings.file import SETTINGS_PATH, SettingsFile
from pr_verdict.settings.parsing import BrokenSettingsError, parse_settings

MISNAMED = SETTINGS_PATH.replace(".yml", ".yaml")


def read_settings_file(change: Change, changed_paths: Collection[str]) -> SettingsFile:
    """A broken file stops every review but that of a change which only repairs it."""
    try:
        return _read(change, change.base_tip)
    except BrokenSettingsError:
        if set(changed_paths) == {SETTINGS_PATH} and not problem_at_head(change):
            return SettingsFile()
        raise


def problem_at_head(change: Change) -> BrokenSettingsError | None:
    try:
        _read(change, change.head)
    except BrokenSettingsError as error:
        return error
    return None


def misnamed(change: Change) -> list[str]:
    tree = change.repo.tree(change.base_tip)
    if MISNAMED in tree and SETTINGS_PATH not in tree:
        return [f"`{MISNAMED}` was not read. Rename it to `{SETTINGS_PATH}`."]
    return []


def _read(change: Change, commit: str) -> SettingsFile:
    if SETTINGS_PATH not in change.repo.tree(commit):
        return SettingsFile()
    return parse_settings(change.repo.read_all(commit, [SETTINGS_PATH])[SETTINGS_PATH])
