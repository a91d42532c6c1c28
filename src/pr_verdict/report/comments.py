"""One finding in Markdown: in a list, and as an inline comment."""

import os
import textwrap
from urllib.parse import quote

from pr_verdict.findings import Finding, Place, RuledFinding, Source
from pr_verdict.report.escape import block, code, prose
from pr_verdict.report.report import OpenFinding, Report, label
from pr_verdict.review.placement import is_contested
from pr_verdict.text import printable, shorten

# Characters. A model that runs on must not crowd out the other findings.
DESCRIPTION_LENGTH = 1_500
FOLDED_LENGTH = 600
EVIDENCE_LENGTH = 300
QUOTE_LENGTH = 800
SUGGESTION_LENGTH = 10_000


def inline_comment(name: str, finding: Finding, site: str, *, with_suggestion: bool, is_note: bool) -> str:
    kind = f"A note, which does not block · {label(finding)}" if is_note else label(finding)
    parts = [f"{_heading(name, finding)}\\\n{kind}", *_argument(finding, site)]
    if with_suggestion and _is_whole(finding.suggestion):
        parts.append(block(finding.suggestion, "suggestion"))
    return "\n\n".join(parts)


def listed(shown: OpenFinding, report: Report) -> str:
    """In full, for a finding that has no inline comment."""
    finding = shown.finding
    parts = [
        f"{_heading(shown.id, finding)}\\\n{_where(shown, report)} · {label(finding)}",
        *_argument(finding, report.site),
    ]
    if finding.quote.strip():
        parts.append(block(shorten(textwrap.dedent(finding.quote), QUOTE_LENGTH)))
    if _is_whole(finding.suggestion):
        parts += ["Suggested in its place:", block(textwrap.dedent(finding.suggestion))]
    return "- " + "\n\n".join(parts).replace("\n", "\n  ")


def listed_briefly(shown: OpenFinding, report: Report) -> str:
    return f"- {_heading(shown.id, shown.finding)} · {_where(shown, report)}"


def folded(ruled: RuledFinding, report: Report) -> str:
    """A finding too slight for a comment of its own, or one on which the finder and the verifier differ."""
    row = f"{listed_briefly(OpenFinding(ruled.finding), report)} · "
    said = prose(shorten(ruled.finding.description, FOLDED_LENGTH))
    if not is_contested(ruled):
        return f"{row}{label(ruled.finding)}\\\n  {said}"
    objection = prose(shorten(ruled.explanation, FOLDED_LENGTH))
    finder = f"The finder, at {ruled.finder_severity}: {said}"
    return f"{row}contested\\\n  {finder}\\\n  The verifier, at {ruled.finding.severity}: {objection}"


def link_to(place: Place, site: str) -> str:
    source = Source(place.commit, place.path, place.start)
    return _linked(code(shorten(place.short, 300)), site, source, place.end)


def _heading(name: str, finding: Finding) -> str:
    title = prose(finding.title) or "Untitled"
    return f"**{name}: {title}**" if name else f"**{title}**"


def _where(shown: OpenFinding, report: Report) -> str:
    place = shown.finding.place
    where = link_to(place, report.site)
    if place.removed:
        where += " (removed lines)"
    if shown.id in report.threads:
        where += f" · [thread]({report.threads[shown.id]})"
    return where


def _argument(finding: Finding, site: str) -> list[str]:
    parts = [prose(shorten(finding.description, DESCRIPTION_LENGTH))]
    source, words = finding.source, prose(shorten(finding.evidence.strip('"“”'), EVIDENCE_LENGTH))
    if source and source.path:
        parts.append(f"{_linked(code(f'{source.path}:{source.line}'), site, source)} says: “{words}”")
    elif source and source.url:
        parts.append(f"[The issue]({source.url}) says: “{words}”")
    elif source:
        parts.append(f"See commit {_linked(code(source.commit[:10]), site, source)}.")
    if finding.ungrounded_reason:
        parts.append(f"This does not block, since {prose(finding.ungrounded_reason)}.")
    return [part for part in parts if part]


def _linked(text: str, site: str, source: Source, end: int = 0) -> str:
    if not site or not source.commit:
        return text
    if not source.path:
        return f"[{text}]({site}/commit/{source.commit})"
    plain = "?plain=1" if source.path.lower().endswith((".md", ".rst")) else ""  # or lines have no anchors
    lines = (f"#L{source.line}" if source.line else "") + (f"-L{end}" if end > source.line else "")
    return f"[{text}]({site}/blob/{source.commit}/{quote(os.fsencode(source.path))}{plain}{lines})"


def _is_whole(suggestion: str) -> bool:
    """A suggestion that had to be cut or escaped would no longer apply as the model meant it."""
    return 0 < len(suggestion) <= SUGGESTION_LENGTH and printable(suggestion) == suggestion
