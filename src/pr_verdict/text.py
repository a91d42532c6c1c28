"""Bytes to text, and text to lines and digests, the same way everywhere."""

import codecs
import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import chardet

# Left out are those in which plain ASCII can spell other text, such as UTF-7, and so could hide code;
# and Greek, Thai and Baltic, for which a lone Western accent is often mistaken.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "cp932", "euc-jp", "gb18030", "big5", "cp949", "koi8-r"),
    *("cp1250", "cp1251", "cp1252", "cp1254", "cp1255", "cp1256"),
)
# Control characters, those that reorder text, and what stands for a byte that is not UTF-8.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Where an Actions runner would see a command: `::` after leading space, `##[` anywhere.
COMMAND_START = re.compile(r"(?<=(?<!\S):)(?=:)|(?<=##)(?=\[)")


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes) -> Decoded:
    # Source is nearly all ASCII, which says nothing of its encoding and would drown out the lines that do.
    sample = b"" if data.isascii() else b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    guess = chardet.detect(sample, max_bytes=len(data) + 1, include_encodings=ENCODINGS, compat_names=False)
    encoding = codecs.lookup(guess["encoding"] or "utf-8").name
    return Decoded(data.decode(encoding, errors="backslashreplace"), encoding)


def split_lines(text: str) -> list[str]:
    """Lines as git counts them, without their endings. `str.splitlines` also splits on form feeds."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def line_spans(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive line numbers."""
    runs = groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(pairs) for _, pairs in runs)]


def squeeze(text: str) -> str:
    return " ".join(text.split())


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def inert(text: str) -> str:
    """Text that neither a terminal nor an Actions runner will take as a command."""
    return COMMAND_START.sub("\u200b", printable(text))


def to_json(value: object, indent: int | None = 2) -> str:
    # `##[` can only be inside a string, where the escape reads back the same and no runner obeys it.
    return json.dumps(value, indent=indent).replace("##[", "#\\u0023[")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


def abridge(text: str, limit: int) -> str:
    """Keeps both ends, since people make their point before or after what they paste."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n…\n{text[-(limit // 2) :]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.3f}"


def first_few(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def digest(*parts: object) -> str:
    """128 bits, so that an author cannot craft a second change with the digest of a reviewed one."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()
