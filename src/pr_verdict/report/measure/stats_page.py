"""`stats` for people to read."""

from collections import Counter
from collections.abc import Iterator, Mapping

from pr_verdict.report.measure.page import Heading, Paragraph, Part, Table, Verbatim
from pr_verdict.report.measure.stats_result import OUTCOMES, Stats, tally
from pr_verdict.text import count, dollars, first_few

FOLDERS_SHOWN = 15
NAMED = 5


def stats_page(stats: Stats) -> Iterator[Part]:
    yield Heading(f"Reviews in {stats.repository}")
    yield Paragraph(
        f"{stats.bot} reviewed {len(stats.pulls):,} of the last {count(stats.read, 'pull request')}."
    )
    if stats.other_bots:
        others = first_few(stats.other_bots, NAMED)
        yield Paragraph(f"Reviews by {others} were not counted. If that is your bot, name it with --bot.")
    if doubtful := [str(pull.number) for pull in stats.pulls if pull.unreadable_reviews]:
        where = f"{count(len(doubtful), 'pull request')}: {first_few(doubtful, NAMED)}"
        yield Paragraph(f"Reviews that were edited or cannot be read are left out, in {where}.")
    if not stats.pulls:
        return
    yield from _findings(stats)
    yield from _until_passing(stats)
    yield Heading("Cost")
    yield Paragraph(_cost(stats))
    if dismissals := stats.dismissals():
        yield Heading("Reasons for dismissals, as lines for REVIEW.md")
        yield Verbatim([dismissal.rule for dismissal in dismissals])


def _findings(stats: Stats) -> Iterator[Part]:
    total = tally(stats.findings)
    if not total:
        yield Paragraph("It raised no findings.")
        return
    share = f"{total['fixed'] / total.total():.0%}"
    yield Paragraph(f"Of {count(total.total(), 'finding')}, {total['fixed']:,} fixed ({share}).")
    # Only a change of settings retires a finding, so most teams are spared the column.
    outcomes = [outcome for outcome in OUTCOMES if outcome != "retired" or total[outcome]]
    yield Heading("Findings by score")
    yield _table("Score", stats.by_score() | {"all": total}, outcomes)

    folders = list(stats.by_folder().items())
    shown = dict(folders[:FOLDERS_SHOWN])
    if rest := folders[FOLDERS_SHOWN:]:
        shown[f"{len(rest):,} more"] = sum((counts for _, counts in rest), Counter())
    yield Heading("Findings by folder")
    yield _table("Folder", shown, outcomes)


def _table(name: str, tallies: Mapping[str, Counter[str]], outcomes: list[str]) -> Table:
    rows = []
    for group, counts in tallies.items():
        figures = [counts.total(), *(counts[outcome] for outcome in outcomes)]
        rows.append([group, *(f"{figure:,}" for figure in figures)])
    return Table([name, "All", *map(str.capitalize, outcomes)], rows)


def _until_passing(stats: Stats) -> Iterator[Part]:
    counts = {str(reviews): pulls for reviews, pulls in stats.until_passing().items()}
    if not_passed := stats.not_passed():
        counts["not passed"] = not_passed
    rows = [[name, f"{pulls:,}", f"{pulls / len(stats.pulls):.0%}"] for name, pulls in counts.items()]
    yield Heading("Reviews until passing")
    yield Table(["Reviews", "Pull requests", "Share"], rows)


def _cost(stats: Stats) -> str:
    costs = stats.known_costs()
    if not costs:
        return "Unknown."
    total = sum(costs)
    known = f"{dollars(total)} at list prices, or {dollars(total / len(costs))} a pull request."
    if unknown := len(stats.pulls) - len(costs):
        return f"{known} That leaves out {count(unknown, 'pull request')} whose cost is unknown."
    return known
