"""Keeps results in the exchange folder, so that a run repeats only the work that new replies bear on."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from benchmarks.quality.exchange import Exchange, NoReplyError, write_whole

Result = TypeVar("Result")


class _Entry(BaseModel):
    read: dict[str, str]
    waiting: dict[str, str]
    result: Any


def cached(exchange: Exchange, key: str, kind: type[Result], work: Callable[[Exchange], Result]) -> Result:
    """The result of `work`, or its `NoReplyError`. It runs again only if a reply that it read has changed."""
    adapter = TypeAdapter(kind)
    file = exchange.folder / "cache" / f"{key[:32]}.json"
    entry = _load(file, exchange)
    if entry is None:
        own = Exchange(exchange.folder)
        result = None
        with suppress(NoReplyError):
            result = adapter.dump_python(work(own), mode="json")
        entry = _Entry(read=own.read, waiting=own.waiting, result=result)
        write_whole(file, entry.model_dump_json())
    if entry.waiting:
        exchange.waiting.update(entry.waiting)
        raise NoReplyError
    return adapter.validate_python(entry.result)


def _load(file: Path, exchange: Exchange) -> _Entry | None:
    try:
        entry = _Entry.model_validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    is_current = all(exchange.state(reply) == state for reply, state in entry.read.items())
    return entry if is_current else None
