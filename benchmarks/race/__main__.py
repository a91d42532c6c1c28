"""python -m benchmarks.race --clones FOLDER --cache FOLDER"""

import argparse
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from benchmarks.harness.changes import CLONES_HELP, FLASK, flask
from benchmarks.harness.process import meter
from benchmarks.harness.results import Figures, conditions, figures_table, targets_table
from benchmarks.harness.stage import Failed, medians, product
from benchmarks.race.environments import OURS, REQUIREMENTS, install, installed_size, interpreter, isolate
from benchmarks.race.heat import Course
from benchmarks.race.targets import targets, thinking_targets
from benchmarks.race.tools import TOOLS
from pr_verdict.errors import InputError

HELP_ROUNDS = 5


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.race", description="Races the peers.")
    parser.add_argument("--clones", type=Path, help=f"{CLONES_HELP}, for pallets/flask")
    parser.add_argument("--cache", type=Path, help="holds an environment for each tool, ours too")
    parser.add_argument("--install", metavar="PYTHON", help="fill the cache, on this Python 3.12, and stop")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=[t for t in TOOLS if t != "xai-run"])
    parser.add_argument("--sizes", nargs="+", choices=FLASK, default=list(FLASK))
    parser.add_argument("--thinking", action="store_true", help="time a model that thinks before it answers")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--timeline", action="store_true", help="print each run's requests and model calls")
    options = parser.parse_args(arguments)
    if not (options.cache if options.install else options.clones) or options.rounds < 1:
        parser.error("give --clones and one round or more to race, or --cache with --install")
    return options


def race(courses: Mapping[str, Course], options: argparse.Namespace) -> str:
    pythons = {name: interpreter(options.cache, TOOLS[name].package) for name in options.tools}
    results = _rounds(courses, pythons, options)
    if options.cache:
        packages = {TOOLS[name].package for name in pythons}
        sizes = {package: installed_size(options.cache, package) for package in packages}
        results = {key: {**figures, "size": sizes[TOOLS[key[1]].package]} for key, figures in results.items()}
    help_seconds = 0.0
    if "ours" in pythons:
        command = [*product(interpreter(options.cache, OURS)), "--help"]
        help_seconds = median(meter(command, {}, Path()).wall for _ in range(HELP_ROUNDS))
    diff_tokens = {size: course.diff_tokens for size, course in courses.items()}
    rows = {f"{size}: {name}": figures for (size, name), figures in results.items()}
    aims = thinking_targets(results) if options.thinking else targets(results, diff_tokens, help_seconds)
    return "\n".join([conditions(options.rounds), figures_table(rows), targets_table(aims)])


def _rounds(
    courses: Mapping[str, Course], pythons: Mapping[str, Path], options: argparse.Namespace
) -> dict[tuple[str, str], Figures]:
    for name in {python: name for name, python in pythons.items()}.values():
        next(iter(courses.values())).run(TOOLS[name], pythons[name], latency=False)  # writes the bytecode
    heats: dict[tuple[str, str], list[Figures]] = {
        (size, name): [] for size in courses for name in pythons if size in TOOLS[name].sizes
    }
    for _ in range(options.rounds):
        for (size, name), taken in heats.items():
            run, figures = courses[size].run(TOOLS[name], pythons[name])
            taken.append(figures)
            print(run.progress(f"{size}: {name}", options.timeline), file=sys.stderr)
    return {key: medians(taken) for key, taken in heats.items()}


def main(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    try:
        if options.install:
            for package in REQUIREMENTS:
                install(options.cache, package, options.install)
            return 0
        isolate("benchmarks.race", arguments)
        changes = {size: flask(options.clones, size) for size in options.sizes}
        courses = {size: Course(change, thinking=options.thinking) for size, change in changes.items()}
        print(race(courses, options))
    except (InputError, Failed) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
