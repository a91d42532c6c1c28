"""`pr-verdict backtest`."""

import math
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from pr_verdict.cli.arguments import EXIT_CLEAN, EXIT_ERROR
from pr_verdict.cli.backstop import TimeLimit
from pr_verdict.cli.console import progress, read_settings, say
from pr_verdict.cli.pages import print_measured
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.flows.backtest.estimate import Estimate, estimate
from pr_verdict.flows.backtest.hindsight import with_hindsight
from pr_verdict.flows.backtest.run import Backtester, side_by_side
from pr_verdict.flows.backtest.store import Store
from pr_verdict.flows.local import ready_reviewers
from pr_verdict.repo.git import Git
from pr_verdict.repo.local import open_git
from pr_verdict.repo.merged import MergedChange, is_shallow, merged_changes
from pr_verdict.report.measure.backtest_page import backtest_page, named
from pr_verdict.report.measure.backtest_result import as_data, status_of
from pr_verdict.review.replay import Replay
from pr_verdict.text import count, dollars

GIT_SECONDS = 600  # to list the changes, or to follow their findings; `timeout` is for each review


def time_limit(options: Namespace, environ: Mapping[str, str]) -> TimeLimit:
    """The whole has none. It is watched all the same, so that Ctrl-C leaves no temporary files."""
    return TimeLimit(math.inf)


def backtest(options: Namespace, environ: Mapping[str, str]) -> int:
    settings = read_settings(options, environ)
    git = open_git(options.repo or Path(), Deadline(GIT_SECONDS))
    changes = _changes(git, options.base, options.last)
    store = Store(git, settings)
    replays = {}
    for change in changes:
        if kept := store.load(change):
            replays[change] = kept
    if replays:
        say(f"An earlier run reviewed {len(replays)} of {count(len(changes), 'change')}, in {store.folder}.")

    if due := [change for change in changes if change not in replays]:
        reviewers = ready_reviewers(settings, Deadline(settings.run.timeout))
        backtester = Backtester(git.directory, settings, reviewers, store)
        expected = _estimate(backtester, due)
        say(_in_words(expected, len(due)))
        if not options.yes and not _agrees():
            return EXIT_ERROR
        store.check_writable()
        replays |= _replay(backtester, due)

    past = with_hindsight(Git(git.directory, Deadline(GIT_SECONDS)), changes, replays)
    print_measured(backtest_page(past), as_data(past), options.format)
    if unfinished := sum(not replay.is_complete for replay in replays.values()):
        say(f"pr-verdict: {unfinished} of {count(len(changes), 'change')} could not be fully reviewed.")
        return EXIT_ERROR
    return EXIT_CLEAN


def _changes(git: Git, branch: str, most: int) -> list[MergedChange]:
    changes = merged_changes(git, branch, most)
    shallow = is_shallow(git)
    cure = " The clone is shallow: run git fetch --unshallow." if shallow else ""
    if not changes:
        raise InputError(f"The branch has one commit, and so no change to review.{cure}")
    if len(changes) < most:
        say(f"The branch has only {count(len(changes), 'change')}.{cure}")
    return changes


def _estimate(backtester: Backtester, changes: Sequence[MergedChange]) -> Estimate:
    sizes = []
    with progress() as tell:
        tell(f"Estimating the cost of {count(len(changes), 'change')}")
        for _, measured in side_by_side(backtester.measure, changes):
            sizes.append(measured)
            if sys.stderr.isatty():  # a log needs no line for each
                tell(f"Estimating the cost: {len(sizes)} of {len(changes)}")
    if unopened := sizes.count(None):
        say(f"The estimate leaves out {count(unopened, 'change')} that could not be opened.")
    return estimate(list(filter(None, sizes)), backtester.settings)


def _in_words(expected: Estimate, changes: int) -> str:
    lead = f"Reviewing {count(changes, 'change')} takes"
    if not expected.calls:
        return f"{lead} no model call."
    work = f"{count(expected.calls, 'call')} with about {expected.tokens:,} input tokens, and more to verify"
    if expected.dollars is None:
        return f"{lead} {work}. The model has no list price, so the cost is unknown."
    low, high = map(dollars, expected.dollars)
    return f"{lead} {work}: about {low} to {high} at list prices."


def _agrees() -> bool:
    """Asks on standard error, so that the result can be sent to a file."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        say("Nothing was spent: there is no terminal to ask at. Pass --yes to go on.")
        return False
    print("Go on? [y]es, [N]o: ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() in ("y", "yes"):
        return True
    say("Nothing was spent.")
    return False


def _replay(backtester: Backtester, changes: Sequence[MergedChange]) -> dict[MergedChange, Replay]:
    replays = {}
    try:
        with progress() as tell:
            tell(f"Reviewing {count(len(changes), 'change')}")
            for change, replay in side_by_side(backtester.replay, changes):
                replays[change] = replay
                tell(f"{len(replays)} of {len(changes)}, {status_of(replay)}: {named(change)}")
    except KeyboardInterrupt:
        say("Stopped. Every finished review is kept: run the same command to go on.")
        raise
    return replays
