"""The kinds of value that a setting takes, read as people type them."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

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
    if not isinstance(value, str):
        return value
    globs = []
    for item in _items(value):
        globs += expand_braces(re.sub(r"^\./", "/", item))
    return tuple(globs)


def _words(value: object) -> object:
    return tuple(re.findall(r"[^\s,\[\]\"']{2,}", value)) if isinstance(value, str) else value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _digits(value: object) -> object:
    return re.sub(r"(?<=\d)[, ](?=\d{3}\b)", "", value) if isinstance(value, str) else value


def _no_final_slash(value: object) -> object:
    return value.rstrip("/") if isinstance(value, str) else value


Words = Annotated[tuple[str, ...], BeforeValidator(_words)]
Globs = Annotated[tuple[str, ...], BeforeValidator(_globs)]
Count = Annotated[int, BeforeValidator(_digits)]
Url = Annotated[str, BeforeValidator(_no_final_slash), Field(pattern=r"^(https?://\S+)?$")]
Key = Annotated[str, Field(pattern=r"^[!-~]*$")]
KeyList = Annotated[tuple[Key, ...], BeforeValidator(_words)]
Depth = Annotated[Literal["quick", "standard", "thorough"], BeforeValidator(_lower)]
Thinking = Annotated[Literal["minimal", "low", "medium", "high", "xhigh"], BeforeValidator(_lower)]
