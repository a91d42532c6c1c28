"""Writes a marker into a post, and reads it back in any format that a release has written."""

import base64
import json
import logging
import re
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from pr_verdict.github.markers import format1
from pr_verdict.github.markers.content import ReviewMarker, ThreadMarker

log = logging.getLogger(__name__)

Marker = TypeVar("Marker", ReviewMarker, ThreadMarker)

FORMAT = 2
# At the very start, where no quoted text can stand, even in another workflow's post from the same account.
SIGNATURE = "<!-- pr-verdict -->\n"
MARKER = re.compile(r"<!-- pr-verdict:([12]) ([A-Za-z0-9+/=]+) -->")


def encoded(content: ReviewMarker | ThreadMarker) -> str:
    # Not pydantic's JSON, which refuses the surrogates in a path that is not UTF-8.
    data = _adapters()[type(content)].dump_python(content, exclude_defaults=True)
    packed = zlib.compress(json.dumps(data, separators=(",", ":")).encode(), 9)
    return f"<!-- pr-verdict:{FORMAT} {base64.b64encode(packed).decode()} -->"


def signed(markdown: str, content: ReviewMarker | ThreadMarker) -> str:
    return f"{SIGNATURE}{markdown}\n\n{encoded(content)}"


def is_signed(body: str) -> bool:
    return body.lstrip().startswith(SIGNATURE.strip())


def was_signed(body: str) -> bool:
    """For a post that someone has edited: whether any trace of the bot is left in it."""
    return "<!-- pr-verdict" in body


def read_review_marker(body: str) -> ReviewMarker | None:
    return _read(body, ReviewMarker, format1.review_marker)


def read_thread_marker(body: str) -> ThreadMarker | None:
    return _read(body, ThreadMarker, format1.thread_marker)


def _read(body: str, kind: type[Marker], from_format_1: Callable[[object], Marker]) -> Marker | None:
    """Only the last line counts, since the lines above it may quote anything."""
    match = MARKER.fullmatch(body.rstrip().rpartition("\n")[2])
    if not match or not is_signed(body):
        return None
    try:
        data = json.loads(zlib.decompress(base64.b64decode(match[2])))
        content: Marker = from_format_1(data) if match[1] == "1" else _adapters()[kind].validate_python(data)
    except (ValueError, zlib.error) as error:
        # Only the error's name is shown: its words may quote what the marker holds.
        log.debug("A marker cannot be read (%s)", type(error).__name__)
        return None
    return content


@cache
def _adapters() -> dict[type, TypeAdapter[Any]]:
    """Built on first use, since most commands never need them."""
    return {ReviewMarker: TypeAdapter(ReviewMarker), ThreadMarker: TypeAdapter(ThreadMarker)}
