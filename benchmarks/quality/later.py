"""What the commits after a change did to the code that a finding is about."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.quality.functions import function_around
from benchmarks.quality.patches import Hunk, git, hunks
from benchmarks.quality.repairs import REPAIR, repairs_like
from pr_verdict.errors import GitError

Span = tuple[int, int]  # the first and last line

NEARBY_LINES = 3
MOST_FOLLOWED = 500  # commits to one file
MOST_SHOWN = 8
MOST_MENTIONS = 3
MOST_FOLLOW_UPS = 3  # to the finding's file, and as many to any file of the change
MESSAGE_CHARACTERS = 1_200
PATCH_CHARACTERS = 3_500


class Commit(NamedTuple):
    id: str
    day: str
    message: str
    patch: str
    is_direct: bool = False  # it touches the very lines, and not only their function


class Later(NamedTuple):
    edits: list[Commit]  # to the lines, oldest first
    left_out: int
    followed_until: str  # a date
    mentions: list[Commit]  # other commits, whose messages name the change or its code


def later_history(clone: Path, head: str, path: str, start: int, end: int, words: Sequence[str]) -> Later:
    """Lines `start` to `end` of the file at `head` and their function, followed along the default branch."""
    edits: list[Commit] = []
    last_followed = "HEAD"
    if path and git(clone, "ls-tree", head, "--", path):
        lines = git(clone, "cat-file", "-p", f"{head}:{path}").split("\n")
        own = (start - NEARBY_LINES, end + NEARBY_LINES) if start else (1, len(lines))
        first, _ = function_around(lines, start or 1)
        _, last = function_around(lines, end or 1)
        edits, last_followed = _follow(clone, head, path, own, (min(first, own[0]), max(last, own[1])))
    likeliest = sorted(edits, key=lambda commit: (not commit.is_direct, not REPAIR.search(commit.message)))
    shown = [commit for commit in edits if commit in likeliest[:MOST_SHOWN]]
    mentions = _mentions(clone, head, words, {commit.id for commit in shown})
    return Later(shown, len(edits) - len(shown), _day(clone, last_followed), mentions)


def follow_ups(clone: Path, head: str, path: str, changed_paths: Sequence[str]) -> list[Commit]:
    """The next commits to the files. A repair often comes soon, but lies outside the finding's function."""
    found: dict[str, Commit] = {}
    for paths in ([path], changed_paths) if path else (changed_paths,):
        later = git(clone, "rev-list", "--no-merges", "--reverse", f"{head}..HEAD", "--", *paths)
        for commit in later.split()[:MOST_FOLLOW_UPS]:
            found.setdefault(commit, _commit(clone, commit, _patch(clone, commit, paths)))
    return list(found.values())


def likely_repairs(clone: Path, head: str, text: str) -> list[Commit]:
    return [_commit(clone, commit, _patch(clone, commit)) for commit in repairs_like(clone, head, text)]


def _follow(clone: Path, head: str, path: str, own: Span, function: Span) -> tuple[list[Commit], str]:
    """The commits that touch the function, and the last commit that was looked at."""
    edits = []
    previous = head
    commits = _commits_to(clone, head, path)
    for _ in range(MOST_FOLLOWED):
        if not commits:
            return edits, "HEAD"
        commit = commits.pop(0)
        new_path = _path_after(clone, commit, path)
        if not new_path:
            return [*edits, _commit(clone, commit, f"It deletes {path}.")], commit
        # Against the last version seen and not the parent, so that the lines stay right across merges.
        versions = f"{previous}:{path}", f"{commit}:{new_path}"
        changed = hunks(git(clone, "diff", "-U0", *versions))
        if any(hunk.touches(*function) for hunk in changed):
            readable = hunks(git(clone, "diff", "-U5", *versions))
            patch = "".join(hunk.text for hunk in readable if hunk.touches(*function))
            is_direct = any(hunk.touches(*own) for hunk in changed)
            edits.append(_commit(clone, commit, patch)._replace(is_direct=is_direct))
        own = _moved(changed, *own)
        function = _moved(changed, *function)
        if function[1] < function[0]:  # it is gone
            return edits, commit
        if new_path != path:
            commits = _commits_to(clone, commit, new_path)
        previous, path = commit, new_path
    return edits, previous


def _commits_to(clone: Path, after: str, path: str) -> list[str]:
    descendants = set(git(clone, "rev-list", "--ancestry-path", f"{after}..HEAD").split())
    commits = git(clone, "rev-list", "--first-parent", "--reverse", f"{after}..HEAD", "--", path).split()
    return [commit for commit in commits if commit in descendants]


def _path_after(clone: Path, commit: str, path: str) -> str:
    """Empty if the commit deletes the file."""
    if git(clone, "ls-tree", commit, "--", path):
        return path
    fields = git(clone, "diff", "-M", "--diff-filter=R", "--name-status", "-z", f"{commit}^", commit).split(
        "\0"
    )
    return dict(zip(fields[1::3], fields[2::3], strict=True)).get(path, "")


def _moved(changed: Sequence[Hunk], start: int, end: int) -> Span:
    """Where the lines are after the hunks. An end that lies in a hunk takes in all that replaces it."""
    new_start, new_end = start, end
    for hunk in changed:
        shift = hunk.new_stop - hunk.old_stop
        if hunk.old_start <= start:
            new_start = start + shift if hunk.old_stop <= start else hunk.new_start
        if hunk.old_start <= end:
            new_end = end + shift if hunk.old_stop <= end else hunk.new_stop - 1
    return new_start, new_end


def _mentions(clone: Path, head: str, words: Sequence[str], shown: set[str]) -> list[Commit]:
    """A defect is sometimes repaired in another file."""
    if not words:
        return []
    patterns = [f"--grep={word}" for word in words]
    commits = git(
        clone, "rev-list", "--no-merges", "--reverse", "--fixed-strings", *patterns, f"{head}..HEAD"
    )
    others = [commit for commit in commits.split() if commit not in shown]
    return [_commit(clone, commit, _patch(clone, commit)) for commit in others[:MOST_MENTIONS]]


def _patch(clone: Path, commit: str, paths: Sequence[str] = ()) -> str:
    try:
        return git(clone, "show", "--format=", commit, "--", *paths)
    except GitError:
        return "The clone lacks one of its files."


def _commit(clone: Path, commit: str, patch: str) -> Commit:
    # A merge's own message says little, so those of the commits that it brings follow it.
    message = git(clone, "log", "--max-count=10", "--format=%B", f"{commit}^..{commit}").strip()
    return Commit(
        commit, _day(clone, commit), _cut(message, MESSAGE_CHARACTERS), _cut(patch, PATCH_CHARACTERS)
    )


def _day(clone: Path, commit: str) -> str:
    return git(clone, "log", "-1", "--format=%cs", commit).strip()


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n[cut short]"
