"""A review in GitHub's Markdown: the body that is posted, and the fuller job summary."""

from collections.abc import Collection, Sequence

from pr_verdict.findings import RuledFinding
from pr_verdict.report.comments import folded, link_to, listed, listed_briefly
from pr_verdict.report.escape import block, cell, code, prose
from pr_verdict.report.report import OpenFinding, Report, by_cause, label
from pr_verdict.review.decide import Verdict
from pr_verdict.text import count, shorten
from pr_verdict.tracking.finding import TrackedFinding

SUMMARY_LENGTH = 240_000  # characters; the runner drops a summary over 1 MiB, and one can take four bytes
CLOSING_START = "<sub>"
BRIEFING_LENGTH, REASON_LENGTH = 800, 200
PATHS_NAMED = 20
CAUSES_NAMED = 6
HOW_TO_LIFT = (
    "To lift the block, push a fix or answer in a finding's thread. A maintainer can also "
    "comment `/verdict dismiss ID REASON` or `/verdict override REASON`."
)
DOUBTED = (
    "A recheck doubts this, but a second opinion alone lifts no block. Answer in the thread, or dismiss it."
)
HOW_TO_SKIP = {
    "large data file": " List such a file in `exclude`, and it no longer stands in the way of approval."
}
HOW_TO_FINISH = (
    "Once that is mended, comment `/verdict review`; or `/verdict override REASON` to go on without it."
)


def body(report: Report, length: int, inline: Collection[str] = ()) -> str:
    """At most `length` characters. `inline` are the ids of findings that get a comment of their own."""
    top = f"### {report.headline}"
    last = "\n\n".join([*_hand_off(report), closing(report)])
    advice = _fitted([*_plan(report), *_coverage(report, PATHS_NAMED), *_advice(report)], length // 3)
    closed = map(_closed, (*report.closed, *report.set_aside))
    asides = _fitted([*closed, *_spec_updates(report), *_disagreements(report)], length // 6)
    asides = [*_notes(report, inline, length // 8), *_fold(report, length // 8), *asides]
    briefing = _fitted(_briefing(report), length // 8)
    room = length - sum(len(part) + 2 for part in (top, last, *briefing, *advice, *asides))
    return "\n\n".join([top, *_findings(report, room, inline), *asides, *briefing, *advice, last])


def closing(report: Report) -> str:
    link = f" · [Job summary]({report.run_url})" if report.run_url else ""
    return f"{CLOSING_START}{prose(report.closing_line)}{link}</sub>"


def summary(report: Report) -> str:
    """The body, then every other candidate with its score and the reason, and every file not read."""
    review = report.review
    parts = [body(report, SUMMARY_LENGTH // 2)]
    if _has_two_opinions(report):
        parts += ["#### Every finding, by reviewer", _table(review.candidates)]
    elif rest := [*review.placed.folded, *review.placed.dropped]:
        parts += ["#### Candidates not kept", _table(rest)]
    if max(len(review.skipped), len(review.unread)) > PATHS_NAMED:
        parts += ["#### Every file not read", *_coverage(report, 2_000)]
    return "\n\n".join(_fitted(parts, SUMMARY_LENGTH)) + "\n"


def _findings(report: Report, room: int, inline: Collection[str]) -> list[str]:
    """As many in full as leave room to name the rest."""
    rows = [listed_briefly(shown, report) for shown in report.open]
    spare = room - sum(len(row) + 2 for row in rows) - 150
    for index, shown in enumerate(report.open):
        if _is_told_in_thread(shown, report):  # so only why it still stands
            full = f"{rows[index]}\n\n  {prose(shorten(_why_it_stands(shown), 500))}".rstrip()
        elif shown.id in inline:
            full = f"{rows[index]} · {label(shown.finding)}"
        else:
            full = listed(shown, report)
        if len(full) - len(rows[index]) <= spare:
            spare -= len(full) - len(rows[index])
            rows[index] = full
    if report.still_open:
        rows.insert(len(report.new), "Still open:")
    return _fitted(rows, room)


def _is_told_in_thread(shown: OpenFinding, report: Report) -> bool:
    return shown.id in report.threads and not report.is_local


def _briefing(report: Report) -> list[str]:
    """For the person who reviews next."""
    summary = report.review.summary
    if not summary:
        return []
    parts = ["---", f"**What it does.** {prose(shorten(summary.text, BRIEFING_LENGTH))}"]
    rows = []
    for place, why in summary.places:
        reason = f": {prose(shorten(why, REASON_LENGTH))}" if why else ""
        rows.append(f"- {link_to(place, report.site)}{reason}")
    return [*parts, "**Worth a person's eyes**", "\n".join(rows)] if rows else parts


def _notes(report: Report, inline: Collection[str], room: int) -> list[str]:
    rows = []
    for shown in report.notes:
        has_thread = shown.id in inline or _is_told_in_thread(shown, report)
        rows.append(listed_briefly(shown, report) if has_thread else listed(shown, report))
    return ["Notes, which do not block:", *_fitted(rows, room)] if rows else []


def _fold(report: Report, room: int) -> list[str]:
    rows = [folded(ruled, report) for ruled in report.review.placed.folded]
    if not rows:
        return []
    title = count(len(rows), "smaller point")
    return [f"<details><summary>{title}</summary>", *_fitted(rows, room), "</details>"]


def _why_it_stands(shown: OpenFinding) -> str:
    ruled = shown.ruled
    if not ruled:
        return ""
    return ruled.explanation if ruled.disposition == "confirmed" else f"{DOUBTED} {ruled.explanation}"


def _fitted(parts: Sequence[str], room: int, joint: str = "\n\n") -> list[str]:
    kept: list[str] = []
    for part in parts:
        room -= len(part) + len(joint)
        if room < 100:
            return [*kept, f"\n…and {len(parts) - len(kept):,} more, for which there is no room here."]
        kept.append(part)
    return kept


def _closed(closed: TrackedFinding) -> str:
    who = f" by {code(closed.by)}" if closed.by else ""
    why = f" ({prose(shorten(closed.why, 300))})" if closed.by and closed.why else ""
    return f"{closed.state.capitalize()}{who}: {closed.id}, {prose(closed.finding.title)}{why}"


def _spec_updates(report: Report) -> list[str]:
    updates = []
    for ruled in report.review.candidates:
        finding = ruled.finding
        if finding.reason == "spec" and ruled.disposition == "intentional":
            advice = f"Intentional, so consider updating the spec: {prose(finding.title)} ({finding.type})."
            updates.append(f"{advice} {prose(shorten(ruled.explanation, 500))}")
    return updates


def _has_two_opinions(report: Report) -> bool:
    return any(len(ruled.opinions) > 1 for ruled in report.review.candidates)


def _disagreements(report: Report) -> list[str]:
    if report.is_local or not _has_two_opinions(report):
        return []
    table = _table(report.review.candidates, 8_000)
    return [f"<details><summary>Every finding, by reviewer</summary>\n\n{table}\n\n</details>"]


def _advice(report: Report) -> list[str]:
    decision = report.decision
    parts = [prose(each) for each in (*report.caveats, *report.review.caveats)]
    if report.is_local:
        return parts
    if decision.withheld:
        why = f"{prose('; '.join(decision.withheld))}."
        parts.append(
            f"<details><summary>Approval is left to a person</summary>\n\nNot approved: {why}\n\n</details>"
        )
    if decision.event == "REQUEST_CHANGES":
        parts.append(HOW_TO_LIFT)
    return [*parts, HOW_TO_FINISH] if decision.verdict is Verdict.INCOMPLETE else parts


def _hand_off(report: Report) -> list[str]:
    if not report.hand_off or report.decision.event != "REQUEST_CHANGES":
        return []
    return ["To hand this to a coding agent, have it run:", block(report.hand_off, "sh")]


def _coverage(report: Report, most: int) -> list[str]:
    def named(paths: list[str]) -> str:
        rest = f" and {count(len(paths) - most, 'other file')}" if len(paths) > most else ""
        return ", ".join(code(shorten(path, 200)) for path in paths[:most]) + rest

    unread = list(by_cause(report.review.unread).items())[:CAUSES_NAMED]
    skipped = by_cause(report.review.skipped).items()
    return [
        *(f"**Not reviewed:** {named(paths)}. {prose(shorten(cause, 800))}" for cause, paths in unread),
        *(f"Not read ({why}): {named(paths)}.{HOW_TO_SKIP.get(why, '')}" for why, paths in skipped),
    ]


def _plan(report: Report) -> list[str]:
    if (report.is_plan_ready and not report.review.plans) or report.review.unread:
        return []
    checks = report.plan_checks
    results = " | ".join("pass" if passed else "**fail**" for passed in checks.values())
    table = f"| {' | '.join(checks)} |\n|{'---|' * len(checks)}\n| {results} |"
    return [table, f"The plan is {'' if report.is_plan_ready else '**not** '}ready for development."]


def _table(findings: Sequence[RuledFinding], room: int = SUMMARY_LENGTH // 3) -> str:
    rows = ["| Finding | Raised by | Score | Disposition | Why |", "|---|---|---|---|---|"]
    return "\n".join(_fitted([*rows, *map(_row, findings)], room, "\n"))


def _row(ruled: RuledFinding) -> str:
    finding, opinions = ruled.finding, ruled.opinions
    score = str(finding.severity)
    if len(opinions) > 1:
        each = ", ".join(f"{opinion.model} {opinion.severity}" for opinion in opinions)
        score += f" ({each})"
    sides = [ruled.explanation or "Scored under the threshold."]
    if len({opinion.disposition for opinion in opinions}) > 1:
        sides = [f"{o.model}, {o.disposition.replace('_', ' ')}: {o.explanation}" for o in opinions]
    cells = [
        f"{prose(finding.title)} {code(shorten(finding.place.short, 200))}",
        prose(", ".join(ruled.raised_by)),
        prose(score),
        ruled.disposition.replace("_", " "),
        "<br>".join(prose(shorten(side, 600)) for side in sides),
    ]
    return f"| {' | '.join(map(cell, cells))} |"
