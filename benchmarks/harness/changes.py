"""The changes that are timed, and their lines as plain git sees them."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality.cases import Clones
from standins.repos import git_bytes

FLASK = {
    "small": ("ce08bc704e24c01582052f5c544fae181d08386f", "2c3160304278d323da8485057770926d1b582579"),
    "medium": ("c757882808a7e4e29636e433463435a7eed5b952", "e0dad454810dd081947d3ca2ff376c5096185698"),
    "large": ("1042d9d23f3c61f4474aea568a359337cf450fab", "1b4ace9ba5e77679bf9d8e409283654f7589907e"),
}
HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
CLONES_HELP = "a folder that holds OWNER/NAME, OWNER+NAME or NAME"


class Line(NamedTuple):
    mark: str  # "+", "-" or " "
    number: int  # in the base for a removed line, otherwise in the head
    text: str


@dataclass
class File:
    path: str
    old_path: str
    hunks: list[list[Line]] = field(default_factory=list)
    patch: str = ""

    @property
    def changed(self) -> list[Line]:
        return [line for hunk in self.hunks for line in hunk if line.mark != " "]


@dataclass(frozen=True)
class Change:
    clone: Path
    base: str
    head: str

    def diff(self, *options: str) -> bytes:
        return git_bytes(self.clone, "diff", "-M", "--no-ext-diff", *options, self.base, self.head)

    def files(self, *options: str) -> list[File]:
        names = iter(os.fsdecode(self.diff("--name-status", "-z")).split("\0")[:-1])
        patches = iter(
            re.split(r"(?:\A|(?<=\n))diff --git .*\n", self.diff(*options).decode(errors="replace"))[1:]
        )
        files = []
        for status in names:
            old = next(names)
            file = File(next(names) if status[0] == "R" else old, old)
            for _ in range(2 if status == "T" else 1):  # a new type is shown as a deletion and an addition
                file.patch += "".join(next(patches).partition("\n@@ ")[1:]).removeprefix("\n")
            file.hunks = _hunks(file.patch)
            files.append(file)
        return files

    def read(self, path: str, commit: str = "") -> bytes:
        return git_bytes(self.clone, "cat-file", "blob", f"{commit or self.head}:{path}")


def _hunks(patch: str) -> list[list[Line]]:
    hunks: list[list[Line]] = []
    old = new = 0
    for row in patch.split("\n"):
        if header := HUNK.match(row):
            old, new = int(header[1]), int(header[2])
            hunks.append([])
        elif row.startswith(("+", "-", " ")):
            hunks[-1].append(Line(row[0], old if row[0] == "-" else new, row[1:]))
            old, new = old + (row[0] != "+"), new + (row[0] != "-")
    return hunks


def find_clone(folder: Path, name: str) -> Path:
    return Clones(folder).path(name).resolve()


def flask(folder: Path, size: str) -> Change:
    return Change(find_clone(folder, "pallets/flask"), *FLASK[size])
