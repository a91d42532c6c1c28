"""What the user and Claude said to each other, from a Claude Code transcript. Nothing else is taken."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pr_verdict.credentials import masked
from pr_verdict.review.request import Reply
from pr_verdict.text import shorten

log = logging.getLogger(__name__)

# Characters. What was asked matters more than Claude's account of its work.
BUDGET = 30_000
TURN_LENGTH = {"user": 8_000, "assistant": 2_000}
NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
# Claude Code files these under the user's name: command output, editor selections and reminders.
INJECTED = re.compile(
    r"<(system-reminder|task-notification|(?:bash|local-command)-\w+|ide_\w+|[\w-]+-hook)\b.*?(</\1>|\Z)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Transcript:
    turns: Sequence[Reply] = ()
    last_prompt: str = ""  # its id


def read_transcript(path: Path) -> Transcript:
    turns, last_prompt = [], ""
    with path.open("rb") as file:
        # Tool output is most of the file, and need not even be parsed.
        lines = (line for line in file if b'"tool_result"' not in line or b'"answers"' in line)
        for entry in map(_entry, lines):
            if text := _spoken(entry):
                turns.append(Reply(entry["type"], text))
                last_prompt = str(entry.get("uuid", len(turns))) if entry["type"] == "user" else last_prompt
            elif text := _answers(entry):
                turns.append(Reply("user", text))
    return Transcript(_within_budget(turns), last_prompt)


def _entry(line: bytes) -> dict[str, Any]:
    """Empty for a line that is no part of the talk, or that is still being written."""
    try:
        entry = json.loads(line)
    except ValueError:
        log.debug("Leaving out a line of the transcript that is not JSON")
        return {}
    match entry:
        case {"origin": {"kind": kind}} if kind != "human":
            return {}
        case {"type": "user" | "assistant"} if not any(entry.get(flag) for flag in NOT_SAID):
            return dict(entry)
    return {}


def _spoken(entry: dict[str, Any]) -> str:
    match entry:
        case {"toolUseResult": _}:
            texts = []
        case {"message": {"content": str(text)}}:
            texts = [text]
        case {"message": {"content": list(blocks)}}:
            texts = [
                str(b.get("text", "")) for b in blocks if isinstance(b, dict) and b.get("type") == "text"
            ]
        case _:
            texts = []
    return "\n".join(INJECTED.sub("", text) for text in texts).strip()


def _answers(entry: dict[str, Any]) -> str:
    """The user's answers to Claude's multiple-choice questions, which are filed as a tool's result."""
    match entry:
        case {"toolUseResult": {"questions": list(), "answers": dict(answers)}}:
            return "\n".join(f"{question} {answer}" for question, answer in answers.items())
    return ""


def _within_budget(turns: Sequence[Reply]) -> list[Reply]:
    """The opening request, then the user's turns from the latest back, then Claude's."""
    latest_first = sorted(range(len(turns)), key=lambda i: (i > 0, turns[i].author != "user", -i))
    kept, room = {}, BUDGET
    for index in latest_first:
        author = turns[index].author
        text = shorten(masked(turns[index].text), TURN_LENGTH[author])
        room -= len(author) + len(text)
        if room < 0:
            break
        kept[index] = Reply(author, text)
    return [kept[index] for index in sorted(kept)]
