"""The tallies of `stats`, and its JSON."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pr_verdict.report.escape import code, prose
from pr_verdict.tracking.finding import State, TrackedFinding
from pr_verdict.tracking.outcome import PullOutcome

OUTCOMES = ("fixed", "withdrawn", "dismissed", "overridden", "open", "retired")
BANDS = {90: "90-100", 80: "80-89", 70: "70-79", 0: "under 70"}  # by lowest score
FOLDER_DEPTH = 2  # one would put most projects under src/
TOP_FOLDER = "/"


@dataclass(frozen=True)
class Dismissal:
    """One reason, and the findings in one folder that it was given for."""

    folder: str
    reason: str
    titles: list[str]
    pulls: list[int]

    @property
    def rule(self) -> str:
        """A line of Markdown for REVIEW.md."""
        where = "the top folder" if self.folder == TOP_FOLDER else code(self.folder)
        examples = " or ".join(f'"{prose(title)}"' for title in self.titles[:2])
        return f"- In {where}, do not report findings like {examples}: {prose(self.reason)}"


@dataclass(frozen=True)
class Stats:
    repository: str
    bot: str
    read: int  # pull requests, reviewed or not
    pulls: Sequence[PullOutcome]  # those that the bot reviewed
    other_bots: Sequence[str]

    @cached_property
    def findings(self) -> list[TrackedFinding]:
        findings: list[TrackedFinding] = []
        for pull in self.pulls:
            findings += pull.findings
        return findings

    def by_score(self) -> dict[str, Counter[str]]:
        tallies = _tallies(self.findings, _band_of)
        return {band: tallies[band] for band in BANDS.values() if band in tallies}

    def by_folder(self) -> dict[str, Counter[str]]:
        """The busiest first."""
        tallies = _tallies(self.findings, _folder_of)
        return dict(sorted(tallies.items(), key=lambda pair: (-pair[1].total(), pair[0])))

    def until_passing(self) -> dict[int, int]:
        """How many pull requests took each number of reviews."""
        counts = Counter(filter(None, (pull.reviews_until_passing for pull in self.pulls)))
        return dict(sorted(counts.items()))

    def not_passed(self) -> int:
        return sum(pull.reviews_until_passing is None for pull in self.pulls)

    def known_costs(self) -> list[float]:
        return [pull.cost for pull in self.pulls if pull.cost is not None]

    def dismissals(self) -> list[Dismissal]:
        """The most often given first. An override's reason is about one merge, and makes no rule."""
        grouped: dict[tuple[str, str], Dismissal] = {}
        for pull in self.pulls:
            for tracked in pull.findings:
                if tracked.state is not State.DISMISSED or not tracked.why:
                    continue
                folder = _folder_of(tracked)
                key = (folder, tracked.why.casefold().rstrip(". "))
                dismissal = grouped.setdefault(key, Dismissal(folder, tracked.why, [], []))
                if tracked.finding.title not in dismissal.titles:
                    dismissal.titles.append(tracked.finding.title)
                if pull.number not in dismissal.pulls:
                    dismissal.pulls.append(pull.number)
        return sorted(grouped.values(), key=lambda each: (-len(each.pulls), each.folder))


def tally(findings: Iterable[TrackedFinding]) -> Counter[str]:
    return Counter(map(_outcome_of, findings))


def as_data(stats: Stats) -> dict[str, object]:
    costs = stats.known_costs()
    return {
        "repository": stats.repository,
        "bot": stats.bot,
        "read": stats.read,
        "reviewed": len(stats.pulls),
        "findings": _every_outcome(tally(stats.findings)),
        "by_score": {band: _every_outcome(counts) for band, counts in stats.by_score().items()},
        "by_folder": {folder: _every_outcome(counts) for folder, counts in stats.by_folder().items()},
        "reviews_until_passing": stats.until_passing(),
        "not_passed": stats.not_passed(),
        "cost": {"known": sum(costs, 0.0), "pull_requests_unknown": len(stats.pulls) - len(costs)},
        "dismissals": [vars(dismissal) | {"rule": dismissal.rule} for dismissal in stats.dismissals()],
        "pull_requests": list(map(_pull, stats.pulls)),
    }


def _tallies(
    findings: Iterable[TrackedFinding], group_of: Callable[[TrackedFinding], str]
) -> dict[str, Counter[str]]:
    tallies: dict[str, Counter[str]] = {}
    for tracked in findings:
        tallies.setdefault(group_of(tracked), Counter())[_outcome_of(tracked)] += 1
    return tallies


def _outcome_of(tracked: TrackedFinding) -> str:
    return "open" if tracked.state.is_standing else tracked.state.value


def _band_of(tracked: TrackedFinding) -> str:
    return next((band for lowest, band in BANDS.items() if tracked.finding.severity >= lowest), BANDS[0])


def _folder_of(tracked: TrackedFinding) -> str:
    folders = tracked.finding.place.path.split("/")[:-1]
    return "/".join(folders[:FOLDER_DEPTH]) + "/"


def _every_outcome(counts: Counter[str]) -> dict[str, int]:
    return {outcome: counts[outcome] for outcome in OUTCOMES}


def _pull(pull: PullOutcome) -> dict[str, object]:
    return vars(pull) | {"findings": list(map(_finding, pull.findings))}


def _finding(tracked: TrackedFinding) -> dict[str, object]:
    finding = tracked.finding
    return {
        "id": tracked.id,
        "title": finding.title,
        "location": str(finding.place),
        "severity": finding.severity,
        "outcome": _outcome_of(tracked),
        "by": tracked.by,
        "why": tracked.why,
    }
