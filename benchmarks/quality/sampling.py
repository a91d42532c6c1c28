"""Which of the cases a run takes."""

from collections import Counter
from collections.abc import Sequence

from benchmarks.quality.cases import Case, Clones
from benchmarks.quality.digests import digest
from benchmarks.quality.patches import git

PARTS = ("tune", "report")
TUNING_SHARE = 0.25
LABELLED_PER_TUNING_CASE = 3


def part_of(cases: Sequence[Case], part: str) -> list[Case]:
    """A case's id decides its part. Labelled cases are too few for chance, so their first third tunes."""
    labelled = sorted((case.id for case in cases if case.kind == "labelled"), key=_position)
    tuning = set(labelled[: len(labelled) // LABELLED_PER_TUNING_CASE])
    for case in cases:
        if case.kind != "labelled" and _position(case.id) < TUNING_SHARE:
            tuning.add(case.id)
    return [case for case in cases if (case.id in tuning) == (part == "tune")]


def _position(name: str) -> float:
    """From 0 to 1."""
    return int(digest(name)[:8], 16) / 16**8


def sample(
    cases: Sequence[Case], clones: Clones, count: int | None, seed: int, max_diff: int | None
) -> list[Case]:
    """Up to `count` of each kind, mixed, so that not even their order tells the kinds apart."""
    chosen = []
    taken: Counter[str] = Counter()
    for case in sorted(cases, key=lambda case: digest(seed, case.id)):
        is_wanted = count is None or taken[case.kind] < count
        if is_wanted and _fits(case, clones, max_diff):
            chosen.append(case)
            taken[case.kind] += 1
    return chosen


def _fits(case: Case, clones: Clones, max_diff: int | None) -> bool:
    if max_diff is None or case.kind == "labelled":
        return True
    return len(git(clones.path(case.repo), "diff", f"{case.base}...{case.head}")) <= max_diff
