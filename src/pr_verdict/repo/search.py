"""Finds words and patterns in every file of a commit."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from pr_verdict.errors import GitError, tolerating
from pr_verdict.repo.repository import Repository

log = logging.getLogger(__name__)

Occurrences = dict[str, dict[str, list[int]]]  # word, path, lines

SEARCH_SECONDS = 20  # related code helps a review, but is not worth a longer wait
PATTERN_SECONDS = 2  # a model's pattern may backtrack for ever
MAX_WORD = 80  # a longer one is data
WORDS_PER_PATTERN = 750  # PCRE refuses a pattern that compiles to more than 64 KB
NO_RELATED_CODE = "The search for related code failed or ran out of time, so the review may lack callers."

_ROW = re.compile(r"[0-9a-f]+:([^\0]+)\0(\d+)\0(?:\d+\0)?(\w+)\n")
_MATCHING_LINE = re.compile(r"^[0-9a-f]+:([^\0]+)\0(\d+)\0", re.MULTILINE)


def find_words(
    repo: Repository, commit: str, words: Iterable[str], wanted: Callable[[str], bool]
) -> Occurrences:
    """Where each whole ASCII word stands in the wanted text files. A search that fails is noted as a loss."""
    valid = sorted({word for word in words if re.fullmatch(rf"\w{{1,{MAX_WORD}}}", word, re.ASCII)})
    found: Occurrences = {}
    for start in range(0, len(valid), WORDS_PER_PATTERN):
        output = os.fsdecode(_grep(repo, commit, valid[start : start + WORDS_PER_PATTERN]))
        for path, rows in groupby(_ROW.findall(output), lambda row: row[0]):
            if wanted(path):
                for _, line, word in dict.fromkeys(rows):
                    found.setdefault(word, {}).setdefault(path, []).append(int(line))
    return found


def find_pattern(repo: Repository, commit: str, pattern: str, wanted: Callable[[str], bool]) -> list[str]:
    """The wanted text files that hold a regular expression. One that is broken or too slow finds nothing."""
    output = os.fsdecode(_grep_pattern(repo, pattern, "-l", commit, "--"))
    return [path for row in output.split("\0")[:-1] if wanted(path := row.partition(":")[2])]


def lines_matching(repo: Repository, commit: str, pattern: str, paths: Sequence[str]) -> dict[str, list[int]]:
    output = os.fsdecode(_grep_pattern(repo, pattern, "-n", commit, "--", *paths)) if paths else ""
    found: dict[str, list[int]] = {}
    for path, line in _MATCHING_LINE.findall(output):
        found.setdefault(path, []).append(int(line))
    return found


def _grep_pattern(repo: Repository, pattern: str, *options: str) -> bytes:
    deadline = repo.git.deadline.within(PATTERN_SECONDS)
    for dialect in ("-P", "-E"):
        with tolerating(GitError):
            return repo.git.run(
                "grep", "-I", "-z", dialect, "-e", pattern, *options, deadline=deadline, ok=(0, 1)
            )
    return b""


def _grep(repo: Repository, commit: str, words: Sequence[str]) -> bytes:
    deadline = repo.git.deadline.for_optional_step(SEARCH_SECONDS)
    # PCRE is several times as fast, but git may be built without it.
    for pattern in (["-P", "-e", rf"\b{_prefix_tree(words)}\b"], ["-w", "-E", "-e", "|".join(words)]):
        try:
            options = ["-I", "-z", "-n", "-o", *pattern, commit, "--"]
            return repo.git.run("grep", *options, env={"LC_ALL": "C"}, deadline=deadline, ok=(0, 1))
        except GitError as error:
            log.debug("A search for related code failed: %s", error)
    repo.losses.add(NO_RELATED_CODE)
    return b""


def _prefix_tree(words: Sequence[str], depth: int = 3) -> str:
    """Sorted words as one pattern, grouped by their first letters so that few are tried at each place."""
    if depth == 0 or len(words) == 1:
        return f"(?:{'|'.join(words)})"
    branches = groupby(words, lambda word: word[:1])
    return (
        f"(?:{'|'.join(first + _prefix_tree([w[1:] for w in rest], depth - 1) for first, rest in branches)})"
    )
