"""A review for a person at a terminal."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from pr_verdict.findings import RuledFinding
from pr_verdict.report.report import OpenFinding, Report, by_cause, label
from pr_verdict.review.decide import Verdict
from pr_verdict.text import first_few, inert, shorten, squeeze

WIDTH = 110  # longer lines of prose are hard to read
PATHS_NAMED = 10
QUOTE_LENGTH = 1_200


def show(report: Report) -> None:
    console = Console(highlight=False)
    for part in _parts(report):
        console.print(part, width=min(console.width, WIDTH), crop=False)


def _parts(report: Report) -> Iterator[RenderableType]:
    review = report.review
    yield _text(report.headline, f"bold {_colour(report)}")
    for shown in report.open:
        yield from _finding(shown, report)
    if report.notes:
        yield _text("\nNotes, which do not block", "bold yellow")
    for shown in report.notes:
        yield from _finding(shown, report)
    yield from _lesser("Smaller points", review.placed.folded, with_claim=True)
    yield from _lesser("Not kept", review.placed.dropped, with_claim=False)
    if review.plans and not review.unread:
        yield from _plan(report)
    yield Text()
    for tracked in report.set_aside:
        why = f": {squeeze(tracked.why)}" if tracked.why else "."
        yield _text(f"{tracked.id} was {tracked.state} by {tracked.by}{why}", "dim")
    for cause, paths in by_cause(review.unread).items():
        yield _text(f"Not reviewed: {first_few(paths, PATHS_NAMED)}. {cause}", "yellow")
    for caveat in (*report.caveats, *review.caveats):
        yield _text(caveat, "yellow")
    for why in () if report.is_local else report.decision.withheld:
        yield _text(f"Not approved: {why}.", "yellow")
    for why, paths in by_cause(review.skipped).items():
        yield _text(f"Not read ({why}): {first_few(paths, PATHS_NAMED)}", "dim")
    yield _address(report.closing_line) if report.posted_at else _text(report.closing_line, "dim")


def _lesser(title: str, findings: Sequence[RuledFinding], *, with_claim: bool) -> Iterator[RenderableType]:
    if findings:
        yield _text(f"\n{title}", "bold")
    for ruled in findings:
        finding = ruled.finding
        claim = finding.description if with_claim else ""
        why = f"{ruled.disposition.replace('_', ' ')}. {ruled.explanation}"
        if with_claim and ruled.disposition == "confirmed":
            why = ""
        yield _indented(
            squeeze(f"{finding.severity} {finding.place.short} {finding.title}: {claim} {why}"), "dim"
        )
        yield from _opinions(ruled)


def _colour(report: Report) -> str:
    if report.decision.verdict is Verdict.INCOMPLETE:
        return "yellow"
    return "red" if report.blockers else "green"


def _plan(report: Report) -> Iterator[RenderableType]:
    checks = []
    for name, has_passed in report.plan_checks.items():
        checks.append(Text(f"{name} pass", "green") if has_passed else Text(f"{name} FAIL", "red"))
    yield Text("\n") + Text(" · ").join(checks)
    yield _text(f"The plan is {'' if report.is_plan_ready else 'not '}ready for development.", "bold")


def _finding(shown: OpenFinding, report: Report) -> Iterator[RenderableType]:
    finding = shown.finding
    yield _text("\n" + ": ".join(filter(None, (shown.id, finding.title))), "bold")
    yield _text(finding.place.short, "cyan") + _text(f" · {label(finding)}", "dim")
    yield _indented(squeeze(finding.description))
    if source := finding.source:
        where = f"{source.path}:{source.line}" if source.path else source.url or "commit"
        yield _indented(f"{where}: {squeeze(finding.evidence)}", "italic")
    if finding.ungrounded_reason:
        yield _indented(f"This does not block, since {finding.ungrounded_reason}.", "yellow")
    if finding.suggestion:
        yield _indented(_marked("- ", finding.quote), "red")
        yield _indented(_marked("+ ", finding.suggestion), "green")
    elif finding.quote:
        yield _indented(_marked("│ ", finding.quote), "dim")
    if answer := report.last_answers.get(shown.id):
        yield _indented(f"The bot last said: {squeeze(answer)}", "italic")
    if thread := report.threads.get(shown.id):
        yield _address(f"  {thread}")
    if shown.ruled:
        yield from _opinions(shown.ruled)


def _opinions(ruled: RuledFinding) -> Iterator[RenderableType]:
    if len(ruled.opinions) < 2:
        return
    if ruled.raised_by:
        yield _indented(f"Raised by {', '.join(ruled.raised_by)}", "dim")
    for opinion in ruled.opinions:
        view = f"{opinion.model}: {opinion.disposition.replace('_', ' ')}, {opinion.severity}."
        yield _indented(f"{view} {squeeze(opinion.explanation)}", "dim")


def _address(text: str) -> Group:
    """Never wrapped, so that it can be copied."""
    return Group(Text(inert(text), "dim", no_wrap=True, overflow="ignore"))


def _marked(mark: str, code: str) -> str:
    return textwrap.indent(shorten(code, QUOTE_LENGTH), mark, lambda _: True)


def _indented(text: str, style: str = "") -> Padding:
    return Padding(_text(text, style), (0, 0, 0, 2), expand=False)


def _text(text: str, style: str = "") -> Text:
    return Text(inert(text), style)
