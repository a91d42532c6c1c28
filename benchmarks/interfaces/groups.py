"""The groups of runs, and the targets that compare them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness.changes import FLASK, Change, find_clone
from benchmarks.harness.results import COLUMNS, Figures, Target
from benchmarks.interfaces import action, awkward, terminal
from benchmarks.interfaces.action import SECOND_MODEL, Runs, first_review
from benchmarks.interfaces.generated import Shape, generate

# The race tunes on flask; these are other inputs. meson has 5,000 files and 17,000 commits.
CHANGES = {
    "pytest-small": (
        "pytest-dev/pytest",
        "e6701ff230876a17833b26f6406371aa411211e9",
        "f306da747e70403ca75ae6d9e1dd61f2ad1b8979",
    ),
    "pytest-large": (
        "pytest-dev/pytest",
        "e2dbcb27f9d44ec510dae964672499c93f78bbc1",
        "df87db7b0462fb764ef73fa00561adf8ad047572",
    ),
    "meson-small": (
        "mesonbuild/meson",
        "e8bd2947970ed05e61c9f9594dd7ecc7724950cd",
        "d039c07f498b608d69eb71c411ee86e4d2944e75",
    ),
    **{f"flask-{size}": ("pallets/flask", *commits) for size, commits in FLASK.items()},
}
BIG_REPOSITORY = Shape(files=12_000, commits=20_000, changed_files=3, changed_functions=4)
# Each pair is a change and ten times as much, in the same repository.
SCALES = (
    (Shape(250, 50, 25, 8), Shape(250, 50, 250, 8)),
    (Shape(5_000, 50, 500, 1), Shape(5_000, 50, 5_000, 1)),
)
FIVE_A_MINUTE = (5, 60)
PUSH_SHARE, TWO_MODEL_RATIO, GROWTH = 0.4, 1.3, 10
# The most seconds outside model calls.
SECONDS = {"findings": 1, "review --staged, one file": 1}
# a run, the run that it is held against, the figure, the most that the ratio may be
COMPARISONS = (
    ("push to the median file", "first review", "input", PUSH_SHARE),
    ("push to the largest file", "first review", "input", PUSH_SHARE),
    ("two models", "one model", "wall", TWO_MODEL_RATIO),
    *(("ten times", "usual", figure, GROWTH) for figure in ("outside", "memory")),
    *(
        (
            f"{ten.changed_files:,} files of {ten.files:,}",
            f"{one.changed_files:,} files of {one.files:,}",
            figure,
            GROWTH,
        )
        for one, ten in SCALES
        for figure in ("outside", "cpu", "memory")
    ),
)


@dataclass(frozen=True)
class Inputs:
    clones: Path
    cache: Path
    chosen: Sequence[str]  # in place of each group's own changes

    def changes(self, *usual: str) -> Iterator[tuple[str, Change]]:
        for name in self.chosen or usual:
            repository, base, head = CHANGES[name]
            yield name, Change(find_clone(self.clones, repository), base, head)


def _named(prefix: str, runs: Runs) -> Runs:
    return ((f"{prefix}: {name}", run) for name, run in runs)


def _conversation(inputs: Inputs) -> Runs:
    for name, change in inputs.changes("pytest-small", "pytest-large"):
        yield from _named(name, action.conversation(change, latency=True))


def _terminal(inputs: Inputs) -> Runs:
    for name, change in inputs.changes("pytest-small", "pytest-large"):
        yield from _named(name, terminal.commands(change, latency=True))


def _push(inputs: Inputs) -> Runs:
    for name, change in inputs.changes("flask-medium"):
        yield from _named(f"{name}, clean", action.pushes(change, latency=True, with_findings=False))
        yield from _named(f"{name}, open findings", action.pushes(change, latency=True, with_findings=True))


def _two_models(inputs: Inputs) -> Runs:
    for name, change in inputs.changes("flask-small", "flask-medium"):
        yield f"{name}: one model", first_review(change, latency=True)
        yield f"{name}: two models", first_review(change, latency=True, **SECOND_MODEL)


def _big_repository(inputs: Inputs) -> Runs:
    for name, change in inputs.changes("meson-small"):
        yield f"{name}: first review", first_review(change, latency=True)
    name = f"generated, {BIG_REPOSITORY.files:,} files, {BIG_REPOSITORY.commits:,} commits"
    yield from _named(name, action.conversation(generate(inputs.cache, BIG_REPOSITORY), latency=True))


def _scale(inputs: Inputs) -> Runs:
    for shape in (shape for pair in SCALES for shape in pair):
        name = f"generated: {shape.changed_files:,} files of {shape.files:,}"
        yield name, first_review(generate(inputs.cache, shape), latency=True)


def _awkward_files(_: Inputs) -> Runs:
    for kind in awkward.KINDS:
        yield from _named(kind, awkward.beside_a_bug(kind, latency=True))


def _rate_limit(inputs: Inputs) -> Runs:
    for name, change in inputs.changes("flask-large"):
        yield f"{name}: five requests a minute", first_review(change, latency=True, limit=FIVE_A_MINUTE)


GROUPS: dict[str, Callable[[Inputs], Runs]] = {
    "conversation": _conversation,
    "terminal": _terminal,
    "push": _push,
    "two-models": _two_models,
    "big-repository": _big_repository,
    "scale": _scale,
    "awkward-files": _awkward_files,
    "rate-limit": _rate_limit,
}


def targets(rows: Mapping[str, Figures]) -> Iterator[Target]:
    for name, figures in rows.items():
        subject, _, what = name.partition(": ")
        if what in SECONDS:
            yield Target(f"{name} (seconds outside model calls)", figures["outside"], SECONDS[what])
        for row, other, figure, most in COMPARISONS:
            if what == row:
                reference = rows[f"{subject}: {other}"][figure]
                yield Target(
                    f"{name}, against {other} ({COLUMNS[figure][0]})", figures[figure], reference, most
                )
