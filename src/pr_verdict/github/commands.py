"""`/verdict` commands, as people type them."""

import re
from dataclasses import dataclass

from pr_verdict.text import squeeze

COMMAND = re.compile(r"\s*/verdict(?![\w-])[\s:]*(\w*)[\s:,.!]*(.*)", re.IGNORECASE | re.DOTALL)
LEADING_IDS = re.compile(
    r"(?:[#`*]*F\d+\b[`*]*(?:\s*,\s*|\s+and\s+(?=\W*F\d)|\s*))+[-–—:.\s]*", re.IGNORECASE
)
USAGE = (
    "The commands are `/verdict review`, `/verdict full`, `/verdict ask QUESTION`, "
    "`/verdict override REASON` and `/verdict dismiss ID REASON`. "
    "In a finding's own thread, `dismiss` needs no id."
)


@dataclass(frozen=True)
class Command:
    name: str
    ids: tuple[str, ...]
    reason: str


def parse_command(body: str) -> Command | None:
    """Only at the start of a comment, so that quoting or mentioning a command does nothing."""
    match = COMMAND.match(body)
    if not match:
        return None
    name, rest = match[1].lower(), match[2]
    ids = LEADING_IDS.match(rest) if name == "dismiss" else None
    if not ids:
        return Command(name, (), squeeze(rest))
    return Command(name, tuple(re.findall(r"F\d+", ids[0].upper())), squeeze(rest[ids.end() :]))
