"""Reads the settings file's text. Whatever is wrong with it is named, with its line."""

import difflib
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pydantic import ValidationError

from pr_verdict.errors import InputError
from pr_verdict.settings.file import POSTING_KEYS, REVIEW_KEYS, SETTINGS_PATH, SettingsFile, file_type
from pr_verdict.settings.groups import FolderRule, PostingPolicy, ReviewPolicy
from pr_verdict.settings.reading import FIELDS
from pr_verdict.text import shorten

if TYPE_CHECKING:
    from yaml import Node

LONGEST_FILE = 100_000  # characters
DEEPEST = 4  # a mapping, `paths`, one rule, and its list of patterns
NOTHING = ("", "~", "null")
KeyPath = tuple[str | int, ...]


class BrokenSettingsError(InputError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"{SETTINGS_PATH}, line {line}: {problem}")
        self.line = line
        self.problem = problem


def parse_settings(text: str) -> SettingsFile:
    if not text.strip():
        return SettingsFile()
    lines: dict[KeyPath, int] = {}
    values = _plain(_compose(text), (), lines)
    if not isinstance(values, dict | None):
        raise BrokenSettingsError(lines.get((), 1), "it is not a mapping. Write one `key: value` a line.")
    try:
        flat = file_type().model_validate(values or {})
    except ValidationError as error:
        raise _explained(error, lines) from None
    given = {key: getattr(flat, key) for key in flat.model_fields_set}
    review = {key: value for key, value in given.items() if key not in POSTING_KEYS}
    posting = {key: value for key, value in given.items() if key in POSTING_KEYS}
    return SettingsFile(review=ReviewPolicy(**review), posting=PostingPolicy(**posting))


def _compose(text: str) -> "Node | None":
    import yaml  # most repositories have no such file

    if len(text) > LONGEST_FILE:
        raise BrokenSettingsError(1, f"it is longer than {LONGEST_FILE:,} characters.")
    try:
        # A web page turns spaces into these, and YAML would take them for part of a key.
        node: Node | None = yaml.compose(text.replace("\xa0", " "), Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cure = "Indent with spaces, and put quotes around a pattern that starts with `*` or `!`."
        raise BrokenSettingsError(
            mark.line + 1 if mark else 1, f"it is not YAML ({error.problem}). {cure}"
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise BrokenSettingsError(1, "it is not YAML text.") from None
    return node


def _plain(node: "Node | None", keys: KeyPath, lines: dict[KeyPath, int]) -> object:
    """Every value stays text, and is read as an input would be. Notes the line of each in `lines`."""
    if node is None:
        return None
    line = lines.setdefault(keys, node.start_mark.line + 1)
    if node.tag.startswith("!"):
        raise BrokenSettingsError(line, "YAML takes a leading `!` for a tag. Put quotes around the pattern.")
    if isinstance(node.value, str):
        return None if node.value.strip() in NOTHING else node.value.strip()
    if len(keys) >= DEEPEST or len(lines) > LONGEST_FILE:  # aliases can loop or multiply
        raise BrokenSettingsError(line, "it is nested too deeply.")
    if node.id == "sequence":  # type: ignore[attr-defined]
        return [_plain(item, (*keys, index), lines) for index, item in enumerate(node.value)]
    mapping = {}
    for key_node, value_node in node.value:
        key, key_line = str(key_node.value), key_node.start_mark.line + 1
        if (*keys, key) in lines:
            raise BrokenSettingsError(key_line, f"`{key}` is given twice. Keep one.")
        lines[*keys, key] = key_line
        value = _plain(value_node, (*keys, key), lines)
        if value is not None or key not in _known(keys):
            mapping[key] = value
    return mapping


def _known(keys: KeyPath) -> Sequence[str]:
    return list(FolderRule.model_fields) if keys else [*REVIEW_KEYS, *POSTING_KEYS, "paths"]


def _explained(error: ValidationError, lines: dict[KeyPath, int]) -> BrokenSettingsError:
    # A misspelt key also leaves the right one missing, and is the better thing to say.
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    place = problem["loc"]
    line = next(lines[place[:length]] for length in range(len(place), -1, -1) if place[:length] in lines)
    key = next(part for part in reversed(place) if isinstance(part, str))
    if problem["type"] == "extra_forbidden":
        return BrokenSettingsError(line, _unknown(key, _known(place[:-1])))
    if problem["type"] == "missing":
        return BrokenSettingsError(line, f"each rule in `paths` needs `{key}`.")
    if key == "paths":
        return BrokenSettingsError(line, "`paths` is a list of rules, each starting with `- match:`.")
    why = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return BrokenSettingsError(line, f"`{key}` cannot be {shorten(repr(problem['input']), 80)}. {why}.")


def _unknown(key: str, known: Iterable[str]) -> str:
    names = list(known)
    if key in FIELDS and "paths" in names:
        return f"`{key}` is not for this file. Pass it as an input."
    nearest = difflib.get_close_matches(re.sub(r"[\s-]", "_", key.lower()), names, n=1)
    cure = f"Did you mean `{nearest[0]}`?" if nearest else f"The keys here are {', '.join(names)}."
    return f"`{shorten(key, 80)}` is not a key. {cure}"
