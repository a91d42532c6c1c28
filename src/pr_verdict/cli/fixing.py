"""`pr-verdict fix`."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pr_verdict.cli.arguments import EXIT_CLEAN, EXIT_ERROR, EXIT_FINDINGS
from pr_verdict.cli.console import read_settings
from pr_verdict.cli.dialogue import Terminal
from pr_verdict.cli.github_token import with_gh_token
from pr_verdict.cli.listing import fetch_findings
from pr_verdict.cli.recording import save
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, VerdictError
from pr_verdict.flows.fix.checkout import Checkout, only_run_in, open_checkout
from pr_verdict.flows.fix.rounds import Fixer
from pr_verdict.flows.fix.suite import Suite
from pr_verdict.repo.local import open_git
from pr_verdict.report.record import Record
from pr_verdict.report.terminal import show
from pr_verdict.review.decide import Verdict, blocks
from pr_verdict.text import count


def fix(options: Namespace, environ: Mapping[str, str]) -> int:
    if environ.get("GITHUB_ACTIONS") == "true":
        raise InputError("fix runs code that a model wrote, so it does not run in Actions. Run it locally.")
    if not options.test.strip():
        raise InputError("--test is empty. Give the command that runs the tests.")
    settings, directory = read_settings(options, environ), options.repo or Path()
    posted = None
    if options.url is not None:
        settings = with_gh_token(settings, environ)
        posted = fetch_findings(options, settings)
    git = open_git(directory, Deadline(settings.run.timeout))
    checkout = open_checkout(git, options.base, options.head, posted)
    person = Terminal(settings, options.yes)
    if posted and not posted.source.is_readers_own:
        person = replace(person, others_code=posted.source.pull.author or "a deleted account")
    suite = Suite(options.test, directory, options.test_timeout, environ)
    with only_run_in(checkout):
        return _run_and_record(Fixer(checkout, settings, suite, person, posted), person, checkout, options)


def _run_and_record(fixer: Fixer, person: Terminal, checkout: Checkout, options: Namespace) -> int:
    outcome = "The run was interrupted."
    try:
        fixer.run()
        code, outcome = _conclude(fixer, person)
    except VerdictError as error:
        outcome = str(error)
        raise
    finally:
        context = {"repository": str(checkout.root), "tests": options.test}
        if options.url:
            context["pull request"] = options.url
        if fixer.originals.exists():
            context["originals"] = str(fixer.originals)
        if fixer.rounds:
            path = options.record or checkout.own_folder / "fix.md"
            save(Record("fix", context, fixer.rounds, outcome), path, person.settings.keys)
    return code


def _conclude(fixer: Fixer, person: Terminal) -> tuple[int, str]:
    """The exit code, and the outcome in words."""
    last = fixer.rounds[-1]
    applied = sum(step.applied for each in fixer.rounds for step in each.steps)
    done = f"Fixed {count(applied, 'finding')} in {count(len(fixer.rounds), 'round')}, and committed nothing."
    decision = last.report.decision
    if decision.verdict is Verdict.INCOMPLETE:
        return EXIT_ERROR, f"{done} The last review is incomplete."
    if any(step.applied for step in last.steps):
        done += " The last round's fixes were tested, but not reviewed."
    if decision.verdict is Verdict.CHANGES_REQUESTED and not last.report.blockers:
        return EXIT_FINDINGS, f"{done} A block stands whose findings cannot be read."
    blockers = {shown.id for shown in last.report.open if blocks(shown.finding)}
    blocking = {step.id: step for step in last.steps if step.id in blockers and not step.applied}
    outcome = f"{done} Still blocking: {', '.join(blocking)}." if blocking else f"{done} Nothing blocks."
    person.tell(outcome)
    if not blocking:
        return EXIT_CLEAN, outcome
    if not person.can_ask:
        return EXIT_FINDINGS, outcome
    question = "[p]roceed anyway, [S]top, or see the [d]etails"
    while (choice := person.choose(question, "stop", "proceed", "details")) == "details":
        left = [shown for shown in last.report.open if shown.id in blocking]
        show(replace(last.report, new=left, still_open=(), closed=(), new_notes=(), earlier_notes=()))
        for step in blocking.values():
            person.tell(f"{step.id} {step.action}: {step.why} {step.result}".rstrip())
    return EXIT_CLEAN if choice == "proceed" else EXIT_FINDINGS, f"{outcome} The user chose to {choice}."
