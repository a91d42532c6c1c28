"""From two commits to numbered lines, and from there to groups, with nothing lost."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pr_verdict.deadline import Deadline
from pr_verdict.repo.diff import changed_files
from pr_verdict.repo.hunks import with_hunks
from pr_verdict.repo.kinds import is_binary
from pr_verdict.repo.repository import Repository
from pr_verdict.review.groups import halve, into_groups, size_of
from pr_verdict.text import decode

LINES = [
    "a",
    "b",
    "",
    " ",
    "é",
    "x\ry",
    "z\r",
    "\f",
    "--- a/x",
    "+++ b/x",
    "@@ -1 +1 @@",
    "\\ No newline",
    "w" * 90,
]
FILE = st.lists(st.sampled_from([*LINES, "diff --git a/0 b/0"]), max_size=30).map("\n".join)
PATH = st.text('ab "\\\n\té-*', min_size=1, max_size=4)


@pytest.fixture(scope="module")
def repo():
    with Repository(Deadline(600)) as repository:
        yield repository


def diff(repo, old, new):
    base, head = (repo.write({path: text.encode() for path, text in files.items()}) for files in (old, new))
    return with_hunks(repo, changed_files(repo, base, head))


def lines_of(text):
    return text.removesuffix("\n").split("\n") if text else []


def changed_text(files):
    return "".join(line.text for f in files for hunk in f.hunks for line in hunk.lines if line.kind in "+-")


@settings(max_examples=150)
@given(st.dictionaries(PATH, st.tuples(FILE, FILE), min_size=1, max_size=3))
def test_each_line_has_its_true_number_and_the_rest_is_unchanged(repo, files):
    changes = diff(repo, *({path: sides[side] for path, sides in files.items()} for side in (0, 1)))
    assert {change.path for change in changes} == {path for path, (old, new) in files.items() if old != new}
    for change in changes:
        old, new = map(lines_of, files[change.path])
        lines = [line for hunk in change.hunks for line in hunk.lines]
        assert all(old[line.old - 1] == line.text for line in lines if line.old)
        assert all(new[line.new - 1] == line.text for line in lines if line.new)
        removed = {line.old for line in lines if line.kind == "-"}
        added = {line.new for line in lines if line.kind == "+"}
        kept = [text for number, text in enumerate(old, 1) if number not in removed]
        assert kept == [text for number, text in enumerate(new, 1) if number not in added]


@settings(max_examples=100)
@given(st.lists(st.tuples(FILE, FILE), min_size=1, max_size=4), st.integers(40, 900))
def test_groups_keep_every_changed_character_within_their_limit(repo, pairs, limit):
    files = diff(repo, *({str(index): pair[side] for index, pair in enumerate(pairs)} for side in (0, 1)))
    groups = into_groups(files, limit)
    assert "".join(map(changed_text, groups)) == changed_text(files)
    parts = [part for group in groups for part in group]
    assert all(part.size <= limit for part in parts)
    assert len(groups) <= math.ceil(size_of(parts) / limit)
    assert all(size_of(group[1:-1]) <= limit for group in groups)
    assert all("".join(map(changed_text, halve(group) or [group])) == changed_text(group) for group in groups)


@settings(max_examples=500)
@given(st.text().filter(lambda text: not text.startswith("\ufeff")), st.binary())
def test_utf_8_is_never_misread_and_any_bytes_decode(text, data):
    assert decode(text.encode()) == (text, "utf-8")
    decoded = decode(data)
    assert decoded.encoding == "utf-16" or decoded.text.count("\n") == data.count(b"\n")


@pytest.mark.parametrize(
    ("path", "data", "expected"),
    [
        ("a.py", b"x = 1\0\n", False),
        ("a.py", "x = 1\n".encode("utf-16-le"), False),
        ("run", b"#!/bin/sh\n" + bytes(range(256)), False),
        ("notes.txt", "text".encode("utf-16"), False),
        ("drawing.png", b"import os\n", False),
        ("clip.ts", bytes(range(256)) * 4, True),
        ("zeros.dat", bytes(100), True),
    ],
)
def test_only_true_binaries_are_binary(path, data, expected):
    assert is_binary(path, data) == expected
