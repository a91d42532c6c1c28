"""Traces a finding from the commit that it was raised on to the present one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.findings import Finding, Place
from pr_verdict.repo.diff import FileChange, changed_files
from pr_verdict.repo.hunks import with_hunks
from pr_verdict.review.ground import EVIDENCE_NOT_FOUND, QUOTE_NOT_FOUND, WRITTEN_RULES, cited_rule
from pr_verdict.review.locate import Located, Locator

NEAR = 3  # lines
LINES_CHANGED = "the lines that it was about have been edited or taken out"
LINES_RESTORED = "the change no longer removes the lines that it quotes"


@dataclass(frozen=True)
class Whereabouts:
    finding: Finding  # at its present lines, or at those that took their place
    lost: str = ""  # what git bore out then, and no longer does
    is_beside_an_edit: bool = False  # its lines stand, but the code around them has changed


class Follower:
    def __init__(self, change_set: ChangeSet, findings: Iterable[Finding]) -> None:
        self._change_set = change_set
        self._head = change_set.change.head
        self._locator = Locator(change_set)
        paths: dict[str, set[str]] = {}
        for finding in findings:
            if finding.place.commit and not finding.place.removed:
                paths.setdefault(finding.place.commit, set()).add(finding.place.path)
        # For each commit that can still be read: by old path, what has become of a file since.
        self._since: dict[str, dict[str, FileChange]] = {}
        for commit in change_set.change.repo.sizes(paths):
            self._since[commit] = self._edits_since(commit, paths[commit])

    def follow(self, finding: Finding, *, may_move: bool) -> Whereabouts:
        """With `may_move`, a quote that was cut and pasted takes the finding with it."""
        trace = self._follow_lines(finding, may_move)
        has_rule = finding.reason in WRITTEN_RULES and finding.source
        if has_rule and not cited_rule(trace.finding, self._change_set):
            return replace(trace, lost=EVIDENCE_NOT_FOUND[finding.reason])
        return trace

    def _follow_lines(self, finding: Finding, may_move: bool) -> Whereabouts:
        place = finding.place
        if not place.commit:  # it never had lines
            return Whereabouts(finding)
        if not place.start:
            whole_file = self._locator.whole_file(place.path)
            return (
                Whereabouts(replace(finding, place=whole_file))
                if whole_file
                else Whereabouts(finding, LINES_CHANGED)
            )
        if place.removed:
            return self._follow_removal(finding, may_move)
        if place.commit not in self._since:
            return self._follow_quote(finding, may_move)

        edit = self._since[place.commit].get(place.path)
        mapped, is_untouched = _through(edit, replace(place, commit=self._head))
        matches = [match for match in self._locator.exact(finding.quote, mapped) if not match.place.removed]
        in_place = [match for match in matches if match.place.overlaps(mapped)]
        if is_untouched and (in_place or not finding.quote.strip()):
            is_beside_an_edit = edit is not None and self._is_beside(edit, mapped)
            return Whereabouts(replace(finding, place=mapped), is_beside_an_edit=is_beside_an_edit)
        if may_move and (moved := in_place or self._pasted(finding, matches)):
            return _at(finding, moved[0])
        return Whereabouts(replace(finding, place=mapped, suggestion=""), LINES_CHANGED)

    def _is_beside(self, edit: FileChange, place: Place) -> bool:
        """Whether an edit lies in the function around the lines, or outside any, within a few lines."""
        source = self._change_set.search.sources([place.path]).get(place.path)
        function = source.function_at(place.start) if source else None
        first, last = (function.line, function.end) if function else (place.start - NEAR, place.end + NEAR)
        return any(first <= number <= last for number in edit.edited_numbers)

    def _pasted(self, finding: Finding, in_same_file: list[Located]) -> list[Located]:
        """The copies of the quote that are new since the finding's commit. An older one is other code."""
        commit = finding.place.commit
        copies = in_same_file + self._locator.elsewhere(finding.quote, finding.place)
        paths = {copy.place.path for copy in copies}
        edits = {edit.path: edit for edit in self._edits_since(commit, paths).values()} if copies else {}
        pasted = []
        for copy in copies:
            edit = edits.get(copy.place.path)
            added = [line.new for line in edit.changed_lines if line.new] if edit else []
            if not copy.place.removed and any(copy.place.start <= line <= copy.place.end for line in added):
                pasted.append(copy)
        return pasted

    def _follow_removal(self, finding: Finding, may_move: bool) -> Whereabouts:
        place = replace(finding.place, path=self._locator.resolve(finding.place.path))
        for match in self._locator.exact(finding.quote, place):
            is_elsewhere = match.place.commit == place.commit and not match.place.overlaps(place)
            if match.place.removed and (may_move or not is_elsewhere):
                return _at(finding, match)
        return Whereabouts(finding, LINES_RESTORED)

    def _follow_quote(self, finding: Finding, may_move: bool) -> Whereabouts:
        """For a commit that is gone, where only the quote is left to go by."""
        place = replace(finding.place, path=self._locator.resolve(finding.place.path))
        matches = self._locator.exact(finding.quote, place) or self._locator.elsewhere(finding.quote, place)
        matches = [match for match in matches if not match.place.removed]
        if not matches:
            return Whereabouts(replace(finding, suggestion=""), QUOTE_NOT_FOUND)
        if not may_move:
            return Whereabouts(finding, "the commit that it was raised on is gone")
        is_whole = matches[0].text == finding.quote
        return Whereabouts(replace(finding, place=matches[0].place)) if is_whole else _at(finding, matches[0])

    def _edits_since(self, commit: str, paths: set[str]) -> dict[str, FileChange]:
        if commit == self._head:
            return {}
        repo = self._change_set.change.repo
        files = changed_files(repo, commit, self._head)
        wanted = [file for file in files if file.old_path in paths or file.path in paths]
        return {file.old_path: file for file in with_hunks(repo, wanted, every_line=True)}


def _at(finding: Finding, match: Located) -> Whereabouts:
    return Whereabouts(replace(finding, place=match.place, suggestion=""))


def _through(edit: FileChange | None, place: Place) -> tuple[Place, bool]:
    """Where lines stand after an edit, or what took their place, and whether the edit left them alone."""
    if not edit:
        return place, True
    start, end = _new_line(edit, place.start), _new_line(edit, place.end)
    is_removed = any(line.old and place.start <= line.old <= place.end for line in edit.changed_lines)
    is_untouched = not is_removed and end - start == place.end - place.start
    return replace(place, path=edit.path, start=start, end=max(start, end)), is_untouched


def _new_line(edit: FileChange, number: int) -> int:
    """The new number of an old line. A removed line maps to the first that follows those kept above it."""
    shift = 0
    for hunk in edit.hunks:
        following = max(hunk.new_start, 1)
        for line in hunk.lines:
            if line.old and line.old > number:
                return number + shift
            if line.old == number:
                return line.new or following
            if line.kind == " " and line.new:
                following = line.new + 1
            shift += (line.kind == "+") - (line.kind == "-")
    return number + shift
