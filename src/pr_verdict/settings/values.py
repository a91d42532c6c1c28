"""The kinds of value that a setting takes, read as people type them."""

import re
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from pr_verdict.errors import InputError
from pr_verdict.settings.globs import matcher

WRITERS, NOT_AUTHOR = "writers", "not-author"
LOGIN = re.compile(r"\w[\w-]*")
LIST_BRACKETS = re.compile(r"^\[(?=\s*[\"'])|(?<=[\"'])\s*\]$")
COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*})")


def expand_braces(glob: str) -> list[str]:
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", glob)
    if not braces:
        return [glob]
    before, after = glob[: braces.start()], glob[braces.end() :]
    expanded = []
    for choice in braces[1].split(","):
        expanded += expand_braces(before + choice.strip() + after)
    return expanded


def _items(text: str) -> list[str]:
    """Splits a list typed by comma or by line, with or without YAML's dashes, brackets and quotes."""
    items = []
    for line in LIST_BRACKETS.sub("", text).splitlines():
        if line.lstrip().startswith("#"):
            continue
        for part in COMMA_OUTSIDE_BRACES.split(line):
            if item := part.strip().removeprefix("- ").strip().strip("\"'"):
                items.append(item)
    return items


def _globs(value: object) -> object:
    """Git's patterns have no `./` and no `{a,b}`, but people type both."""
    items = _items(value) if isinstance(value, str) else value
    if not isinstance(items, list):
        return value
    globs: list[object] = []
    for item in filter(None, items):
        globs += expand_braces(re.sub(r"^\./", "/", item)) if isinstance(item, str) else [item]
    return tuple(globs)


def _valid_globs(globs: tuple[str, ...]) -> tuple[str, ...]:
    try:
        matcher(globs)
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None
    return globs


def _people(value: object) -> object:
    items = " ".join(_items(value.strip("[]"))).split() if isinstance(value, str) else value
    if not isinstance(items, list):
        return value
    names = tuple(str(item).removeprefix("@").lower() for item in items)
    is_word = names in ((WRITERS,), (NOT_AUTHOR,))
    is_near_a_word = any(get_close_matches(name, (WRITERS, NOT_AUTHOR), cutoff=0.9) for name in names)
    if not is_word and (not names or is_near_a_word or not all(map(LOGIN.fullmatch, names))):
        raise ValueError(f"Give {WRITERS}, {NOT_AUTHOR}, or a list of people's logins")
    return names


def _text(value: object) -> object:
    """People write instructions as a list, too."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(f"- {item}" for item in value)
    return value


def _words(value: object) -> object:
    return tuple(re.findall(r"[^\s,\[\]\"']{2,}", value)) if isinstance(value, str) else value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _digits(value: object) -> object:
    return re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", value) if isinstance(value, str) else value


def _no_final_slash(value: object) -> object:
    return value.rstrip("/") if isinstance(value, str) else value


Words = Annotated[tuple[str, ...], BeforeValidator(_words)]
Globs = Annotated[
    tuple[str, ...],
    BeforeValidator(_globs, json_schema_input_type=str | list[str]),
    AfterValidator(_valid_globs),
]
People = Annotated[tuple[str, ...], BeforeValidator(_people, json_schema_input_type=str | list[str])]
Text = Annotated[str, BeforeValidator(_text, json_schema_input_type=str | list[str])]
Count = Annotated[int, BeforeValidator(_digits)]
Url = Annotated[str, BeforeValidator(_no_final_slash), Field(pattern=r"^(https?://\S+)?$")]
Key = Annotated[str, Field(pattern=r"^[!-~]*$")]
KeyList = Annotated[tuple[Key, ...], BeforeValidator(_words)]
Depth = Annotated[Literal["quick", "standard", "thorough"], BeforeValidator(_lower)]
Thinking = Annotated[Literal["minimal", "low", "medium", "high", "xhigh"], BeforeValidator(_lower)]
