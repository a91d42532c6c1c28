"""What must hold after a review. Nothing here uses the product's own diff."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from benchmarks.harness.changes import Change, File
from benchmarks.replay.passages import Passage
from pr_verdict.credentials import MASK
from standins.github.anchors import SUGGESTION
from standins.github.pulls import PullRequest
from standins.github.records import Thread
from standins.models import Call
from standins.repos import GitError
from standins.reviewer import diff_of, is_verifying


def unread_files(change: Change, calls: Iterable[Call], summary: str, tally: Counter[str]) -> Iterator[str]:
    """Each changed line must be in a finder's diff, under its file, with its sign and as often."""
    shown: dict[str, list[str]] = {}
    for call in calls:
        for path, lines in {} if is_verifying(call) else diff_of(call.prompt).items():
            shown.setdefault(path, []).extend(lines)
    listing = "\n".join(re.findall(r"^(?:\*\*Not reviewed:|Not read \().*", summary, re.MULTILINE))
    # Algorithms differ in which of two equal lines they call changed, and either answer is the whole change.
    for file, other in zip(change.files(), change.files("--histogram"), strict=True):
        if re.search(f"` ?{re.escape(file.path)} ?`", listing):
            tally["files listed as not read"] += 1
        elif file.path not in shown:
            yield f"{file.path} is in no prompt, and is not listed as not read"
        elif file.path.endswith(".ipynb"):
            yield from _missing_source(change, file, shown[file.path], tally)
        elif (missing := _missing(file, shown[file.path])) and _missing(other, shown[file.path]):
            yield f"{len(missing)} lines of {file.path} are in no prompt, such as {missing[0][:120]!r}"
        else:
            tally["changed lines found in prompts"] += len(file.changed)


def _missing_source(change: Change, file: File, shown: Sequence[str], tally: Counter[str]) -> Iterator[str]:
    """Each line of source that a notebook gains."""
    new = _cell_lines(change, file.path, change.head) - _cell_lines(change, file.old_path, change.base)
    added = [line[1:] for line in shown if line.startswith("+")]
    tally["lines of notebook source looked for"] += len(new)
    for line in new - set(added):
        if line.strip() and not _is_masked(line, added):
            yield f"a line of {file.path} is in no prompt: {line[:120]!r}"


def _cell_lines(change: Change, path: str, commit: str) -> set[str]:
    try:
        cells = json.loads(change.read(path, commit))["cells"]
    except (GitError, ValueError):
        return set()
    return {line for cell in cells for line in re.split(r"\r?\n", "".join(cell["source"]))}


def _is_masked(line: str, shown: Sequence[str]) -> bool:
    """Whether the line is there with a mask in place of one or more of its words."""
    for each in shown:
        if MASK.search(each) and re.fullmatch(".+".join(map(re.escape, MASK.split(each)[::3])), line):
            return True
    return False


def _missing(file: File, shown: Sequence[str]) -> list[str]:
    # Where git's output is not UTF-8, only its ASCII can be compared.
    noise = re.compile(r"[^\x01-\x0c\x0e-\x7f]" if "\ufffd" in file.patch else "[\r␍\0␀\ufeff]")
    lines = [noise.sub("", line) for line in shown]
    missing = Counter(noise.sub("", line.mark + line.text) for line in file.changed) - Counter(lines)
    longest = max(map(len, lines), default=0)
    unmasked = [line for line in missing if not _is_masked(line, lines)]
    return [line for line in unmasked if len(line) <= longest or not _is_in_pieces(line, lines)]


def _is_in_pieces(line: str, shown: Sequence[str]) -> bool:
    """A line too long for one call is sent in pieces, and parallel calls arrive in any order."""
    pieces = sorted((each[1:] for each in shown if each[1:] and each[0] == line[0]), key=len, reverse=True)
    rest = line[1:]
    while rest and (piece := next((piece for piece in pieces if rest.startswith(piece)), None)):
        pieces.remove(piece)
        rest = rest.removeprefix(piece)
    return not rest


def refused_posts(pull: PullRequest) -> Iterator[str]:
    for request in pull.github.writes:
        if request.reply.status >= 400:
            yield f"{request} was refused: {request.reply.body}"
    if len(pull.summaries) != 1:
        yield f"{len(pull.summaries)} reviews were posted"


def misplaced(change: Change, pull: PullRequest, passage: Passage, tally: Counter[str]) -> Iterator[str]:
    threads = [thread for thread in pull.threads if f"{passage.title}**" in thread.body]
    if len(threads) != 1:
        yield f"{passage} has {len(threads)} inline comments"
        return
    [thread] = threads
    span = (thread.start_line or thread.line, thread.line)
    if (thread.path, thread.side, span) == (passage.file.path, passage.side, passage.span):
        tally[f"comments on their lines: {passage.kind}"] += 1
        yield from _bad_suggestion(change, pull, passage, thread, tally)
    elif thread.path == passage.file.path and _squeezed(passage.quote) in _text(change, passage, thread):
        # The product may prefer a copy of the quote that the change adds, but not over the added one named.
        offer = ", with a suggestion" if SUGGESTION.search(thread.body) else ""
        tally[f"comments on another copy of the quote: {passage.kind}{offer}"] += 1
        if passage.kind in ("added", "multi-line"):
            yield f"{passage} has its comment on another copy, at {thread.side} {span}"
    else:
        yield f"{passage} has its comment on other code, at {thread.path} {thread.side} {span}"


def _bad_suggestion(
    change: Change, pull: PullRequest, passage: Passage, thread: Thread, tally: Counter[str]
) -> Iterator[str]:
    if not (suggestion := SUGGESTION.search(thread.body)):
        tally[f"comments with no suggestion: {passage.kind}"] += 1
    elif passage.side == "LEFT":
        yield f"{passage} has a suggestion, which GitHub cannot apply to removed lines"
    else:
        lines = _lines(change.read(thread.path))
        lines.insert(thread.line, passage.addition.encode())
        tally["suggestions applied"] += 1
        if _lines(pull.apply_suggestion(thread)) != lines:
            yield f"{passage} has a suggestion that gives other code: {suggestion[2]!r}"


def _text(change: Change, passage: Passage, thread: Thread) -> str:
    source = (passage.file.old_path, change.base) if thread.side == "LEFT" else (thread.path, change.head)
    lines = _lines(change.read(*source))[(thread.start_line or thread.line) - 1 : thread.line]
    return _squeezed(b"".join(lines).decode(errors="replace"))


def _lines(content: bytes) -> list[bytes]:
    return re.split(rb"\r?\n", content)


def _squeezed(text: str) -> str:
    return "".join(text.split())
