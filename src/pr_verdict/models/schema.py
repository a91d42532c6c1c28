"""The schema that goes to a model, and the reading of what comes back."""

import re
import threading
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from pr_verdict.models.protocol import Item

Schema = dict[str, Any]

# Only Gemini is known to take an array at the top; the others get it under this key.
WRAPPER = "items"
# What every service accepts. Lengths, patterns and counts get a 400 from one or another, so they
# are left to validation.
PORTABLE_KEYWORDS = ("type", "enum", "minimum", "maximum")

# Some gateways put the whole reply in one Markdown code fence.
_FENCED = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+\w*+(.*)\1", re.DOTALL)

# Pydantic builds a deferred class on first use, which is not safe from two threads at once.
_BUILDING = threading.Lock()


def array_schema(item: type[BaseModel], *, wrapped: bool, bounds: bool) -> Schema:
    """Every property is required, since Gemini writes required ones first and in their order."""
    with _BUILDING:
        source = item.model_json_schema()
    keywords = PORTABLE_KEYWORDS if bounds else ("type", "enum")
    array = {"type": "array", "items": _plain(source, source.get("$defs", {}), keywords)}
    return _object({WRAPPER: array}) if wrapped else array


def _plain(node: Schema, definitions: Schema, keywords: tuple[str, ...]) -> Schema:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    if "properties" in node:
        return _object({name: _plain(p, definitions, keywords) for name, p in node["properties"].items()})
    plain = {keyword: node[keyword] for keyword in keywords if keyword in node}
    if "const" in node:
        plain["enum"] = [node["const"]]
    if "items" in node:
        plain["items"] = _plain(node["items"], definitions, keywords)
    if "anyOf" in node:
        plain["anyOf"] = [_plain(choice, definitions, keywords) for choice in node["anyOf"]]
    return plain


def _object(properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def read_array(text: str, item: type[Item], *, wrapped: bool) -> list[Item]:
    """Raises `ValueError` unless the whole text is the array and every item is valid."""
    if not text.strip():
        raise ValueError("it was empty")
    fenced = _FENCED.fullmatch(text.strip())
    value = from_json(fenced[2] if fenced else text, allow_inf_nan=False)
    if wrapped:
        # Findings under any other key would be lost, and the reply would read as clean.
        value = value[WRAPPER] if isinstance(value, dict) and list(value) == [WRAPPER] else None
    if not isinstance(value, list):
        raise ValueError("it was not the array that was asked for")
    return [_read_item(number, entry, item) for number, entry in enumerate(value, 1)]


def _read_item(number: int, entry: object, item: type[Item]) -> Item:
    try:
        return item.model_validate(entry)
    except ValidationError as error:
        problem = error.errors()[0]
        where = " ".join(map(str, ["item", number, *problem["loc"]]))
        raise ValueError(f"{where}: {problem['msg']}") from None
