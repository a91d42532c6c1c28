"""A backtest for people to read."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pr_verdict.repo.merged import MergedChange
from pr_verdict.report.measure.backtest_result import PastChange, PastFinding, status_of, total_usage
from pr_verdict.report.measure.page import Heading, ListEntry, Paragraph, Part, Verbatim
from pr_verdict.report.report import label
from pr_verdict.review.replay import Gate, Replay, gates, thresholds_for
from pr_verdict.text import count, dollars, first_few, shorten

BAR_LENGTH = 30
TITLE_LENGTH = 80
NAMED = 5


def backtest_page(past: Sequence[PastChange]) -> Iterator[Part]:
    replays = [each.replay for each in past]
    statuses = Counter(map(status_of, replays))
    tally = ", ".join(f"{number} {status}" for status, number in statuses.most_common())
    yield Heading(f"Backtest of {count(len(past), 'merged change')}")
    yield Paragraph(f"From {past[-1].change.date} to {past[0].change.date}: {tally}.")

    yield Heading("Changes that each threshold would have blocked")
    lines = [_bar(str(step), gates(replays, step)) for step in thresholds_for(replays)]
    yield Verbatim([*lines, _bar("yours", gates(replays))])
    if gates(replays, max(thresholds_for(replays)))["unknown"]:
        yield Paragraph("A ? is a change that was not fully reviewed, and so may or may not have blocked.")

    yield from _findings(past)
    yield from _gaps(past)
    yield Paragraph(_spending(replays))


def named(change: MergedChange) -> str:
    return f"{change.short_id} {shorten(change.title, TITLE_LENGTH)}"


def _bar(name: str, counts: Counter[Gate]) -> str:
    total, blocked, unknown = counts.total(), counts["blocked"], counts["unknown"]
    drawn = "█" * _length(blocked, total) + "?" * _length(unknown, total)
    share = f"{blocked / total:4.0%}"
    tally = f"{blocked} of {total}"
    if unknown:
        share += f" to {(blocked + unknown) / total:.0%}"
        tally += f", {unknown} unknown"
    return f"{name:>5}  {drawn[:BAR_LENGTH]:░<{BAR_LENGTH}} {share}  ({tally})"


def _length(number: int, total: int) -> int:
    """One change in a thousand still shows."""
    return max(1, round(BAR_LENGTH * number / total)) if number else 0


def _findings(past: Sequence[PastChange]) -> Iterator[Part]:
    found: list[tuple[PastFinding, MergedChange]] = []
    for each in past:
        found += [(finding, each.change) for finding in each.findings]
    found.sort(key=lambda pair: (not pair[0].blocks, -pair[0].finding.severity))
    yield Heading("Findings")
    if not found:
        is_whole = all(each.replay.is_complete for each in past)
        yield Paragraph("None." if is_whole else "None in what was reviewed.")
        return
    blocking = sum(finding.blocks for finding, _ in found)
    changed = sum(bool(finding.changed_by) for finding, _ in found)
    yield Paragraph(
        f"{count(len(found), 'finding')}, of which {blocking} would block. "
        f"A later commit changed the lines of {changed}."
    )
    for finding, change in found:
        yield _item(finding, change)


def _item(past: PastFinding, change: MergedChange) -> ListEntry:
    finding = past.finding
    effect = "blocks" if past.blocks else "does not block"
    details = [f"{label(finding)} · {effect}", f"In {named(change)}", finding.description]
    if past.unfollowed:
        details.append(f"Not followed into later commits, since {past.unfollowed}.")
    mark = f"Changed later by {named(past.changed_by)}" if past.changed_by else ""
    return ListEntry(finding.title or finding.reason, finding.place.short, details, mark)


def _gaps(past: Sequence[PastChange]) -> Iterator[Part]:
    """Each cause is given once, since a key that has run out fails every change alike."""
    faults: dict[str, list[str]] = {}
    caveats: dict[str, list[str]] = {}
    for each in past:
        replay, name = each.replay, each.change.short_id
        if replay.failure:
            faults.setdefault(f"Failed. {replay.failure}", []).append(name)
        for why in dict.fromkeys(replay.unread.values()):
            paths = [path for path, cause in replay.unread.items() if cause == why]
            faults.setdefault(f"Incomplete, in {first_few(paths, NAMED)}: {why}", []).append(name)
        for caveat in replay.caveats:
            caveats.setdefault(caveat, []).append(name)
    for heading, causes in (("Not fully reviewed", faults), ("Caveats", caveats)):
        if causes:
            yield Heading(heading)
        for cause, names in causes.items():
            yield ListEntry(first_few(names, NAMED), details=[cause])


def _spending(replays: Sequence[Replay]) -> str:
    usage = total_usage(replays)
    if not usage.calls:
        return "Nothing was spent."
    cost = "cost unknown"
    if usage.cost is not None:
        paid = sum(bool(replay.usage.calls) for replay in replays)
        cost = f"{dollars(usage.cost)}, or {dollars(usage.cost / paid)} a review"
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return " · ".join(filter(None, [", ".join(usage.models), tokens, cost]))
