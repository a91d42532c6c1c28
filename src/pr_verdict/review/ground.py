"""Checks each candidate against git: its quote gives the lines, and its evidence must exist."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.context.documents import Document
from pr_verdict.credentials import mask_all, masked
from pr_verdict.findings import Finding, Place, Source
from pr_verdict.repo.kinds import is_code
from pr_verdict.review.context import ReviewContext
from pr_verdict.review.locate import Located, Locator
from pr_verdict.review.quotes import Haystack, line_of_words
from pr_verdict.review.replies import Candidate, parse_location
from pr_verdict.review.suggestions import fit, may_rewrite

QUOTE_NOT_FOUND = "its quote is not in the code"
EVIDENCE_NOT_FOUND = {
    "CLAUDE.md": "the rule that it cites is in no guideline for this file",
    "git history": "the commit that it cites was not shown",
    "code comments": "the comment that it cites is not in the code",
    "spec": "the requirement that it cites is not in the spec",
}
WRITTEN_RULES = ("CLAUDE.md", "spec")  # these can be taken away; a commit or a comment was true once


class Grounder:
    def __init__(self, context: ReviewContext) -> None:
        self._context = context
        self._change_set = context.change_set
        self._locator = Locator(context.change_set)

    def ground(self, candidate: Candidate) -> Finding:
        finding = self._placed(_as_stated(candidate))
        if finding.reason not in EVIDENCE_NOT_FOUND:
            return finding
        source = self._source(finding)
        if not source:
            return replace(finding, ungrounded_reason=EVIDENCE_NOT_FOUND[finding.reason])
        if finding.type == "MISSING_IMPL":  # what is missing has no code to quote
            return replace(finding, source=source, ungrounded_reason="")
        return replace(finding, source=source)

    def _placed(self, stated: Finding) -> Finding:
        """The finding at git's lines, and with git's text for its quote."""
        place = replace(stated.place, path=self._locator.resolve(stated.place.path))
        if found := self._find(stated.quote, place):
            return _at(stated, found[0])
        if removal := self._removed_since_last_review(stated.quote, place):
            return _at(replace(stated, suggestion=""), removal[0])
        file = self._change_set.by_path.get(place.path)
        whole_file = self._locator.whole_file(place.path)
        # A new mode or a move has no lines, and a model may point at none.
        if file and whole_file and not (file.hunks and stated.quote.strip()):
            return replace(stated, place=whole_file, quote="", suggestion="")
        return replace(stated, place=place, suggestion="", ungrounded_reason=QUOTE_NOT_FOUND)

    def _find(self, quote: str, place: Place) -> list[Located]:
        locator = self._locator
        if not quote.strip():
            return locator.lines_at(place)
        return locator.exact(quote, place) or locator.elsewhere(quote, place) or locator.near(quote, place)

    def _removed_since_last_review(self, quote: str, place: Place) -> list[Located]:
        """Lines that one push added and the next took out are on neither side. Finds where they stood."""
        update = self._context.request.update
        for edit in update.edits if update else ():
            for hunk in edit.hunks if edit.path == place.path else ():
                removed = [line.text for line in hunk.lines if line.kind == "-"]
                kept = [line.new for line in hunk.lines if line.new]
                if kept and Haystack(removed).matches(quote):
                    return self._locator.lines_at(Place(place.path, kept[0], kept[-1]))
        return []

    def _source(self, finding: Finding) -> Source | None:
        if finding.reason in WRITTEN_RULES:
            return cited_rule(finding, self._change_set)
        if finding.reason == "git history":
            return self._cited_commit(finding)
        return _cited_in(finding, self._code_shown(finding.place.path))

    def _cited_commit(self, finding: Finding) -> Source | None:
        history = self._context.history
        shown = [*history.recent, *(origin.commit for origin in history.origins)]
        for name in re.findall(r"\b[0-9a-f]{7,64}\b", (finding.evidence or finding.description).lower()):
            for commit in shown:
                if commit.id.startswith(name):
                    return Source(commit.id)
        return None

    def _code_shown(self, path: str) -> Iterator[Document]:
        """The files whose comments a finding about `path` can cite."""
        change = self._change_set.change
        chunks = [chunk for chunk in self._context.chunks if any(file.path == path for file in chunk.files)]
        shown = []
        for chunk in chunks or self._context.chunks:
            shown += [file.path for file in (*chunk.files, *chunk.passed)]
            shown += [excerpt.path for excerpt in chunk.code]
        file = self._change_set.by_path.get(path)
        old_path = file.old_path if file else path
        for commit, paths in ((change.head, [path]), (change.base, [old_path]), (change.head, shown)):
            for name, text in change.repo.read(commit, paths).items():
                yield Document(name, text, Source(commit, name))


def cited_rule(finding: Finding, change_set: ChangeSet) -> Source | None:
    """Where the guideline or the requirement that a finding cites stands."""
    if finding.reason == "spec":
        return _cited_in(finding, change_set.specs)
    documents = []
    for rules in change_set.guidelines.governing([finding.place.path]):
        documents.append(Document(rules.path, rules.text, Source(change_set.change.base_tip, rules.path)))
    return _cited_in(finding, documents)


def _cited_in(finding: Finding, documents: Iterable[Document]) -> Source | None:
    for document in documents:
        if line := line_of_words(finding.evidence or finding.description, document.text):
            return replace(document.source, line=line)
    return None


def _as_stated(candidate: Candidate) -> Finding:
    place = parse_location(candidate.location)
    # Our models see only masks, but another tool's findings may quote a credential.
    texts = candidate.model_dump(include={"quote", "description", "title", "evidence", "suggestion"})
    safe = mask_all(texts, is_code=is_code(place.path))
    candidate = candidate.model_copy(update=safe)
    return Finding(
        title=candidate.heading,
        description=candidate.description.strip(),
        place=place,
        severity=candidate.severity,
        reason=candidate.reason,
        priority=candidate.priority,
        quote=candidate.quote,
        evidence=candidate.evidence.strip(),
        look_up=tuple(map(masked, candidate.look_up)),
        suggestion="" if candidate.reason == "plan" else candidate.suggestion,  # a plan is never rewritten
        domain=candidate.domain.lower(),
        type=candidate.type.upper() if candidate.reason == "spec" else "",
        check=candidate.check.lower(),
    )


def _at(stated: Finding, located: Located) -> Finding:
    can_apply = may_rewrite(located, stated.suggestion)
    suggestion = fit(stated.suggestion, located.lines, located.match) if can_apply else ""
    return replace(stated, place=located.place, quote=located.text, suggestion=suggestion)
