"""Reads another tool's findings, so that they can be grounded and scored like our own."""

import json
import sys
from pathlib import Path

from pydantic import ValidationError

from pr_verdict.errors import InputError
from pr_verdict.review.replies import Candidate
from pr_verdict.text import decode

KEYS = "description, location, severity and reason"


def read_candidates(path: str) -> list[Candidate]:
    """From a file, or from standard input for "-"."""
    name = "standard input" if path == "-" else path
    try:
        items = json.loads(decode(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()).text)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON: {error}. Give a flat array of findings.") from None
    if not isinstance(items, list):
        raise InputError(f"{name} is not a JSON array. Give a flat array of objects with {KEYS}.")
    return [_candidate(item, f"{name}, item {number}") for number, item in enumerate(items, 1)]


def _candidate(item: object, where: str) -> Candidate:
    try:
        return Candidate.model_validate(item)
    except ValidationError as error:
        problem = error.errors()[0]
        key = f", {problem['loc'][0]}" if problem["loc"] else ""
        raise InputError(f"{where}{key}: {problem['msg']}. Each item needs {KEYS}.") from None
