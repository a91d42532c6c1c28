"""python -m benchmarks.quality {evidence,reverts,models,trace,mine} CASES... --clones FOLDER"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from benchmarks.quality import evidence, mining, reverts, scoring, tracing
from benchmarks.quality.cases import Case, Clones, read_cases
from benchmarks.quality.exchange import Exchange
from benchmarks.quality.modes import OUR_MODES, SETTINGS, Setup
from benchmarks.quality.pr_agent import PR_AGENT
from benchmarks.quality.sampling import PARTS, part_of, sample
from benchmarks.quality.trials import Plan, Trial, run_trial
from benchmarks.race.environments import interpreter, isolate
from pr_verdict.errors import GitError, InputError, ModelError, VerdictError

Result = TypeVar("Result")

COMPLETE, WAITING, FAILED = 0, 1, 2


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments, argparse.Namespace(arguments=arguments))
    try:
        return int(options.command(read_cases(options.cases), Clones(options.clones), options))
    except VerdictError as error:
        print(error, file=sys.stderr)
        return FAILED


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--clones", type=Path, required=True, help="holds OWNER/NAME, OWNER+NAME or NAME")
    shared.add_argument("--seed", type=int, default=0, help="chooses the sample")
    measuring = argparse.ArgumentParser(add_help=False, parents=[shared])
    measuring.add_argument("--repo", action="append", help="only this OWNER/NAME; may be repeated")
    measuring.add_argument("--part", choices=PARTS, help="only the cases to tune on, or to report on")
    measuring.add_argument("--count", type=int, help="at most so many cases of each kind")
    measuring.add_argument("--max-diff", type=int, help="only diffs of at most so many characters")
    measuring.add_argument("--jobs", type=int, default=1, help="cases at once; more than 1 spoils the times")
    measuring.add_argument("--details", type=Path, help="write each case's result to this JSON Lines file")
    finding = argparse.ArgumentParser(add_help=False, parents=[shared])
    finding.add_argument("--count", type=int, required=True, help="how many new cases to find")
    finding.add_argument("--output", type=Path, required=True, help="the JSON Lines file to write")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description="See docs/quality.md.")
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for command in (_evidence, _reverts, _models, _trace, _mine):
        parent = finding if command in (_trace, _mine) else measuring
        parsers[command] = commands.add_parser(command.__name__[1:], parents=[parent], help=command.__doc__)
        parsers[command].set_defaults(command=command)
        files = "*" if command is _trace else "+"  # trace only passes over the cases that it is given
        parsers[command].add_argument("cases", nargs=files, type=Path, help="JSON Lines files of cases")
    parsers[_reverts].add_argument("--later", type=int, nargs="+", default=[50], help="commits after the fix")
    parsers[_trace].add_argument("--repo", action="append", required=True, help="OWNER/NAME; may be repeated")
    models = parsers[_models]
    models.add_argument("--modes", nargs="+", choices=[PR_AGENT, *OUR_MODES], default=["quick", "standard"])
    models.add_argument("--exchange", type=Path, help="write prompts to this folder and read replies from it")
    models.add_argument("--cache", type=Path, help="holds pr-agent's environment, as for benchmarks.race")
    models.add_argument("--judge-model", help="by default, --model")
    for name in SETTINGS:
        models.add_argument(f"--{name.replace('_', '-')}", help="as for pr-verdict review")
    return parser


def _chosen(
    cases: Sequence[Case], clones: Clones, options: argparse.Namespace, *, only_regressions: bool = False
) -> list[Case]:
    if options.part:
        cases = part_of(cases, options.part)
    if options.repo:
        cases = [case for case in cases if case.repo in options.repo]
    if only_regressions:
        cases = [case for case in cases if case.kind == "regression"]
    chosen = sample(cases, clones, options.count, options.seed, options.max_diff)
    if not chosen:
        raise InputError(
            "No case fits. evidence and reverts need regressions; check --part, --repo and --max-diff."
        )
    return chosen


def _evidence(cases: Sequence[Case], clones: Clones, options: argparse.Namespace) -> int:
    """evidence shown, prompt size and gathering time; needs no model"""
    cases = [case for case in _chosen(cases, clones, options, only_regressions=True) if case.evidence]
    results, failed = _each(cases, partial(evidence.measure, clones=clones), options.jobs)
    _write(options.details, ({"id": r.case.id, "seconds": r.seconds, **r.shown} for r in results))
    print(evidence.report(results) if results else "No case was measured.")
    return FAILED if failed or not results else COMPLETE


def _reverts(cases: Sequence[Case], clones: Clones, options: argparse.Namespace) -> int:
    """whether undoing a fix brings its message into the prompt; needs no model"""
    cases = _chosen(cases, clones, options, only_regressions=True)
    measure = partial(reverts.measure, clones=clones, distances=options.later)
    made, failed = _each(cases, measure, options.jobs)
    results = [result for several in made for result in several]
    _write(options.details, (result._asdict() | {"case": result.case.id} for result in results))
    print(reverts.report(results, options.later, len(cases)))
    return FAILED if failed else COMPLETE


def _models(cases: Sequence[Case], clones: Clones, options: argparse.Namespace) -> int:
    """bugs caught and clean changes blocked, with a key or through files"""
    plan = _plan(clones, options)
    if PR_AGENT in plan.modes:
        isolate("benchmarks.quality", options.arguments)
    cases = _chosen(cases, clones, options)
    trials, failed = _each(cases, partial(run_trial, plan=plan), options.jobs)
    done = [trial for trial in trials if not trial.waiting]
    _write(options.details, (trial.details() for trial in done))
    kinds = Counter(case.kind for case in cases)
    counts = ", ".join(f"{kind}: {count}" for kind, count in sorted(kinds.items()))
    print(f"{len(done)} of {len(cases)} cases are complete ({counts}).\n")
    if done:
        print(scoring.report(done, plan.modes))
    if options.exchange:
        _report_waiting(Exchange(options.exchange), trials)
    if failed:
        return FAILED
    return WAITING if len(done) < len(cases) else COMPLETE


def _trace(cases: Sequence[Case], clones: Clones, options: argparse.Namespace) -> int:
    """new regressions, from the messages of their fixes; needs no model"""
    return _write_found(
        list(tracing.trace(options.repo, cases, clones, options.count, options.seed)), options
    )


def _mine(cases: Sequence[Case], clones: Clones, options: argparse.Namespace) -> int:
    """new presumed-clean changes from the regressions' repositories; needs no model"""
    return _write_found(list(mining.mine(cases, clones, options.count, options.seed)), options)


def _write_found(found: Sequence[object], options: argparse.Namespace) -> int:
    _write(options.output, found)
    print(f"Found {len(found)} of {options.count} changes.")
    return COMPLETE if len(found) == options.count else FAILED


def _plan(clones: Clones, options: argparse.Namespace) -> Plan:
    setup = Setup({name: getattr(options, name) for name in SETTINGS}, options.judge_model)
    modes = list(dict.fromkeys(options.modes))
    if not setup.model_names("find-second") and "second" in modes:
        raise InputError("The mode second needs a second reviewer. Name one with --second-model.")
    if PR_AGENT not in modes:
        return Plan(clones, modes, setup, options.exchange, None)
    if not options.exchange:
        raise InputError("pr-agent runs with no network, so it can reach no model. Give --exchange.")
    try:
        return Plan(clones, modes, setup, options.exchange, interpreter(options.cache, PR_AGENT))
    except InputError:
        raise InputError("pr-agent is not installed. Give the --cache that benchmarks.race filled.") from None


def _report_waiting(exchange: Exchange, trials: Sequence[Trial]) -> None:
    for trial in trials:
        exchange.waiting.update(trial.waiting)
    listing = exchange.write_waiting_list()
    print("Tokens are estimated at four characters each, with no thinking.")
    for reply, problem in sorted(exchange.waiting.items()):
        if problem:
            print(f"Replace {exchange.folder / reply}: {problem}.")
    places = Counter((Path(reply).parent, Path(reply).suffix) for reply in exchange.waiting)
    for (role, suffix), count in sorted(places.items()):
        print(f"Waiting in {role}/ for NAME{suffix}: {count}")
    if exchange.waiting:
        print(f"Put a reply beside each NAME.txt in {listing}, then run this again.")


def _each(cases: Sequence[Case], measure: Callable[[Case], Result], jobs: int) -> tuple[list[Result], bool]:
    """The results, and whether a case failed. One failure does not cost the others' results."""
    attempt = partial(_attempt, measure)
    if jobs > 1:
        with ProcessPoolExecutor(jobs) as pool:  # threads would share one core
            attempts = list(pool.map(attempt, cases))
    else:
        attempts = list(map(attempt, cases))
    results = [result for result in attempts if result is not None]
    return results, len(results) < len(cases)


def _attempt(measure: Callable[[Case], Result], case: Case) -> Result | None:
    try:
        return measure(case)
    except (GitError, ModelError) as error:
        print(f"{case.id} is left out: {error}", file=sys.stderr)
        return None


def _write(path: Path | None, rows: Iterable[object]) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
