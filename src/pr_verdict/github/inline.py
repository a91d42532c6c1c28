"""Turns a new finding into an inline comment, where GitHub will take one, and reads its fix back."""

import re

from pr_verdict.findings import Finding, Place
from pr_verdict.github.markers import ThreadMarker, signed, stored
from pr_verdict.github.markers.fitting import QUOTE_KEPT
from pr_verdict.github.pull import Comment
from pr_verdict.repo.diff import FileChange
from pr_verdict.report.comments import inline_comment
from pr_verdict.text import printable
from pr_verdict.tracking.finding import TrackedFinding

SUGGESTION = re.compile(r"^(`{3,})suggestion\n(.*)\n\1$", re.MULTILINE | re.DOTALL)


def comment_for(tracked: TrackedFinding, file: FileChange | None, site: str) -> dict[str, object] | None:
    place = tracked.finding.place
    if not file or not (lines := _anchor(place, file)):
        return None
    first, last = lines
    side = "LEFT" if place.removed else "RIGHT"
    is_whole = lines == (place.start, place.end)
    can_apply = is_whole and file.new_encoding == "utf-8" and not _spans_removal(file, lines)
    text = inline_comment(
        tracked.id, tracked.finding, site, with_suggestion=can_apply, is_note=tracked.is_slight
    )
    comment: dict[str, object] = {
        "path": place.path,
        "body": signed(text, ThreadMarker("finding", tracked.key, stored(tracked))),
        "line": last,
        "side": side,
    }
    if first < last:
        comment |= {"start_line": first, "start_side": side}
    return comment


def suggestion_in(comment: Comment, finding: Finding) -> str:
    """The fix that a finding's first comment offers, if the finding is still about the very same lines."""
    fenced = SUGGESTION.search(comment.body.replace("\r\n", "\n"))
    if not (fenced and comment.marker and comment.marker.finding):
        return ""
    then = comment.marker.finding.finding
    is_whole_quote = len(then.quote) < QUOTE_KEPT
    has_same_length = then.place.end - then.place.start == finding.place.end - finding.place.start
    has_only_moved = is_whole_quote and has_same_length and then.quote == finding.quote
    return fenced[2] if then.place == finding.place or has_only_moved else ""


def _anchor(place: Place, file: FileChange) -> tuple[int, int] | None:
    """The lines of the place that one hunk shows. GitHub refuses any others."""
    if not place.commit or not file.git_shows_lines or printable(place.path) != place.path:
        return None
    for hunk in file.hunks:
        numbers = (line.old if place.removed else line.new for line in hunk.lines)
        if shown := [number for number in numbers if number and place.start <= number <= place.end]:
            return shown[0], shown[-1]
    return None


def _spans_removal(file: FileChange, lines: tuple[int, int]) -> bool:
    """GitHub posts a suggestion whose range covers deleted lines, but cannot apply it."""
    for hunk in file.hunks:
        inside = [index for index, line in enumerate(hunk.lines) if line.new in lines]
        if inside and any(line.kind == "-" for line in hunk.lines[inside[0] : inside[-1]]):
            return True
    return False
