"""How many of the lines that a later fix changed are in the finder's prompts, and at what size."""

import re
import time
from collections.abc import Sequence
from statistics import mean, median
from typing import NamedTuple

from benchmarks.quality.cases import Case, Clones, Lines, plain_diff
from benchmarks.quality.modes import finder_input
from benchmarks.quality.table import table
from pr_verdict.repo.change import Change
from pr_verdict.repo.diff import changed_files
from pr_verdict.text import split_lines

OURS = "The finder's prompts"

# The headers of a prompt and of git's own diff.
_FILE = re.compile(r"(?:=== |\+\+\+ b/)(.*?)(?: \((?:new|renamed|mode|encoding)\b.*)?\t?")
_POSITION = re.compile(r"@ (\d+)|@@ -[\d,]+ \+(\d+)[\d,]* @@.*")


class Shown(NamedTuple):
    share: float
    characters: int


class Measured(NamedTuple):
    case: Case
    shown: dict[str, Shown]
    seconds: float


def measure(case: Case, clones: Clones) -> Measured:
    with clones.open(case) as change:
        started = time.perf_counter()
        prompts, _ = finder_input(change)
        seconds = time.perf_counter() - started
        texts = {
            "`git diff`": plain_diff(change),
            "`git diff -U30`": plain_diff(change, "-U30"),
            "Whole changed files": _whole_files(change),
            OURS: "".join(prompt.system + prompt.user for prompt in prompts),
        }
        wanted = case.evidence_lines
        files = change.repo.read(change.head, {path for path, _ in wanted})
    head = {path: split_lines(text) for path, text in files.items()}
    shown = {
        name: Shown(len(wanted & lines_in(text, head)) / len(wanted), len(text))
        for name, text in texts.items()
    }
    return Measured(case, shown, seconds)


def lines_in(text: str, head: dict[str, list[str]]) -> Lines:
    """The lines of these files that a text holds word for word, under their own path and number."""
    found: Lines = set()
    path, number, in_diff = "", 0, False
    for line in split_lines(text):
        if header := _FILE.fullmatch(line):
            path, number = header[1], 0
        elif position := _POSITION.fullmatch(line):
            number, in_diff = int(position[1] or position[2]), not position[1]
        elif number and not (in_diff and line.startswith(("-", "\\"))):
            if head.get(path, [])[number - 1 : number] == [line[in_diff:]]:
                found.add((path, number))
            number += 1
    return found


def _whole_files(change: Change) -> str:
    paths = [file.path for file in changed_files(change.repo, change.base, change.head)]
    files = change.repo.read(change.head, paths)
    return "".join(f"=== {path}\n@ 1\n{text}\n" for path, text in files.items() if "\0" not in text)


def report(results: Sequence[Measured]) -> str:
    overall = [
        [
            name,
            f"{mean(result.shown[name].share for result in results):.1%}",
            f"{mean(result.shown[name].characters for result in results):,.0f}",
        ]
        for name in results[0].shown
    ]
    repos = sorted({result.case.repo for result in results})
    by_repo = [_repo_row(repo, [result for result in results if result.case.repo == repo]) for repo in repos]
    return "\n".join(
        [
            table([f"{len(results)} cases", "Evidence shown", "Mean characters"], overall),
            table(["Repository", "Cases", "Evidence shown", "Median seconds to gather", "Longest"], by_repo),
        ]
    )


def _repo_row(repo: str, results: Sequence[Measured]) -> list[object]:
    seconds = [result.seconds for result in results]
    shown = mean(result.shown[OURS].share for result in results)
    return [repo, len(results), f"{shown:.1%}", f"{median(seconds):.2f}", f"{max(seconds):.2f}"]
