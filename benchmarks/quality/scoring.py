"""Adds the trials up."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import mean

from benchmarks.quality.cases import Kind
from benchmarks.quality.judge import VERDICTS
from benchmarks.quality.outcome import Reported
from benchmarks.quality.table import share, table
from benchmarks.quality.trials import NOT_JUDGED, Trial

BLOCKS = ("block",)
INLINE = ("block", "note")
SHOWN = ("block", "note", "fold")
SERIOUS = ("high", "medium")
SCORE_BANDS = ((90, 100), (80, 89), (70, 79), (60, 69), (40, 59), (0, 39))
NO_SCORE = "none"
HEADINGS: dict[Kind, str] = {
    "regression": "Regressions",
    "clean": "Presumed clean",
    "labelled": "ReviewBench",
}


def report(trials: Sequence[Trial], modes: Sequence[str]) -> str:
    columns = [_column(trials, mode) for mode in modes]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    tables = [table(["", *modes], rows)]
    for kind in HEADINGS:
        if of_kind := _of_kind(trials, kind):
            tables.append(_bands(of_kind, kind, modes))
    return "\n".join(tables)


def _of_kind(trials: Sequence[Trial], kind: Kind) -> list[Trial]:
    return [trial for trial in trials if trial.case.kind == kind]


def _findings(trial: Trial, mode: str, shown_as: Collection[str]) -> list[Reported]:
    return [finding for finding in trial.outcomes[mode].findings if finding.shown_as in shown_as]


def _verdicts(trials: Sequence[Trial], mode: str, shown_as: Collection[str]) -> list[set[str]]:
    """For each trial, the verdicts on the findings that were shown in one of these ways."""
    return [set(map(trial.verdict, _findings(trial, mode, shown_as))) for trial in trials]


def _column(trials: Sequence[Trial], mode: str) -> dict[str, str]:
    regressions = _of_kind(trials, "regression")
    clean = _of_kind(trials, "clean")
    labelled = _of_kind(trials, "labelled")

    def with_bug(shown_as: Collection[str]) -> str:
        return share("same_bug" in verdicts for verdicts in _verdicts(regressions, mode, shown_as))

    def with_any(trials: Sequence[Trial], shown_as: Collection[str]) -> str:
        return share(map(bool, _verdicts(trials, mode, shown_as)))

    return {
        "The bug is in the review: block, note or fold": with_bug(SHOWN),
        "The bug is a block or an inline note": with_bug(INLINE),
        "Changes with a regression that are blocked": with_any(regressions, BLOCKS),
        "Presumed-clean changes blocked, less those that later history bears out": _undeserved(clean, mode),
        "Presumed-clean changes with a block or an inline note": with_any(clean, INLINE),
        "ReviewBench, high and medium, of what the review shows: recall; precision": _matched(labelled, mode),
        # ReviewBench's changes have no limit on their size, and would skew the mean.
        "Mean input tokens; mean model calls one after another": _spent(
            regressions + clean or labelled, mode
        ),
    }


def _undeserved(trials: Sequence[Trial], mode: str) -> str:
    if not trials:
        return "-"
    blocks = _verdicts(trials, mode, BLOCKS)
    undeserved = share(bool(verdicts) and "borne_out" not in verdicts for verdicts in blocks)
    by_false_claim = sum("false" in verdicts for verdicts in blocks)
    return f"{undeserved}, {by_false_claim} by a false claim"


def _matched(trials: Sequence[Trial], mode: str) -> str:
    if not trials:
        return "-"
    recall: list[bool] = []
    precision: list[bool] = []
    for trial in trials:
        golden = trial.case.golden
        serious = {index for index, reference in enumerate(golden) if reference.severity in SERIOUS}
        covered: set[int] = set()
        for finding in _findings(trial, mode, SHOWN):
            grade = trial.grades.get(finding.claim)
            # As in ReviewBench, a reference counts once, and a finding takes the label of its first.
            if grade and (new := serious.intersection(grade.references) - covered):
                precision.append(golden[min(new)].true)
                covered |= new
        recall += [index in covered for index in serious if golden[index].true]
    return f"{share(recall)}; {share(precision)}"


def _spent(trials: Sequence[Trial], mode: str) -> str:
    tokens = mean(trial.outcomes[mode].usage.input_tokens for trial in trials)
    rounds = mean(trial.outcomes[mode].rounds for trial in trials)
    return f"{tokens:,.0f}; {rounds:.2f}"


def _bands(trials: Sequence[Trial], kind: Kind, modes: Sequence[str]) -> str:
    verdicts = [*VERDICTS[kind], NOT_JUDGED]
    rows = []
    for mode in modes:
        counts: Counter[tuple[str, str]] = Counter()
        for trial in trials:
            for finding in trial.outcomes[mode].findings:
                if finding.disposition != "duplicate":
                    counts[_band(finding.score), trial.verdict(finding)] += 1
        for band in [*(_band(low) for low, _ in SCORE_BANDS), NO_SCORE]:
            cells = [counts[band, verdict] for verdict in verdicts]
            if any(cells):
                rows.append([mode, band, *cells])
    return table([HEADINGS[kind], "Final score", *verdicts], rows)


def _band(score: int | None) -> str:
    for low, high in SCORE_BANDS:
        if score is not None and low <= score <= high:
            return f"{low} to {high}"
    return NO_SCORE
