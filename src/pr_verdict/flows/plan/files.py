"""Reads a plan from disk: one file, or a folder with plan.md, phase-*.md and research/."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pr_verdict.errors import InputError
from pr_verdict.repo.hunks import MAX_FILE_BYTES
from pr_verdict.repo.kinds import is_binary
from pr_verdict.text import decode

MAIN_FILE = "plan.md"


@dataclass(frozen=True)
class Plan:
    folder: Path  # as the user wrote it; the keys below are relative to it
    reviewed: Mapping[str, str]
    background: Mapping[str, str] = field(default_factory=dict)  # shown to the model, but not judged

    @property
    def paths(self) -> list[Path]:
        return [self.folder / name for name in (*self.reviewed, *self.background)]


def read_plan(path: Path) -> Plan:
    """A file that is one part of a plan folder is judged alone, with the other parts as background."""
    try:
        return _read_folder(path) if path.is_dir() else _read_file(path)
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename or path}: {error.strerror}. Give a plan file, or its folder."
        ) from None


def _read_folder(folder: Path) -> Plan:
    if not (folder / MAIN_FILE).is_file():
        raise InputError(f"{folder} holds no {MAIN_FILE}. Add one, or give the plan's file.")
    texts = _texts(folder, _steps(folder))
    reviewed = {MAIN_FILE: _required(folder / MAIN_FILE)} | texts
    return Plan(folder, reviewed, _texts(folder, _research(folder)))


def _read_file(path: Path) -> Plan:
    folder = path.parent
    is_part = (folder / MAIN_FILE).is_file() and path in _steps(folder)
    others = [part for part in (*_steps(folder), *_research(folder)) if part != path] if is_part else []
    return Plan(folder, {path.name: _required(path)}, _texts(folder, others))


def _steps(folder: Path) -> list[Path]:
    """In the order of their numbers, so that phase 10 follows phase 9."""
    phases = sorted(folder.glob("phase-*.md"), key=lambda p: re.sub(r"\d+", lambda n: n[0].zfill(9), p.name))
    return [folder / MAIN_FILE, *phases]


def _research(folder: Path) -> list[Path]:
    """Without links and hidden files, which can lead to what is no part of the plan."""
    return [
        path
        for path in sorted((folder / "research").rglob("*"))
        if path.is_file()
        and not path.is_symlink()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.stat().st_size <= MAX_FILE_BYTES
    ]


def _texts(folder: Path, paths: list[Path]) -> dict[str, str]:
    return {path.relative_to(folder).as_posix(): text for path in paths if (text := _text(path))}


def _required(path: Path) -> str:
    text = _text(path)
    if text is None:
        raise InputError(f"{path} is not text. Save the plan as Markdown or plain text.")
    if not text.strip():
        raise InputError(f"{path} is empty. Write the plan first.")
    return text


def _text(path: Path) -> str | None:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than {MAX_FILE_BYTES // 1_000_000} MB. Give a shorter plan.")
    return None if is_binary(os.fspath(path), data) else re.sub(r"\r+\n|\r", "\n", decode(data).text)
