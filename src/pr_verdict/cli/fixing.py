"""`pr-verdict fix`."""

import sys
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from pr_verdict.cli.arguments import EXIT_CLEAN, EXIT_ERROR, EXIT_FINDINGS
from pr_verdict.cli.console import present, progress, read_settings
from pr_verdict.cli.recording import save
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, VerdictError
from pr_verdict.flows.fix.rounds import Fixer, open_checkout
from pr_verdict.flows.fix.suite import Suite
from pr_verdict.report.record import Record, Round
from pr_verdict.report.terminal import show
from pr_verdict.review.decide import blocks
from pr_verdict.review.triage import Step
from pr_verdict.settings import Settings
from pr_verdict.text import count, inert


def fix(options: Namespace, environ: Mapping[str, str]) -> int:
    if environ.get("GITHUB_ACTIONS") == "true":
        raise InputError("fix runs code that a model wrote, so it does not run in Actions. Run it locally.")
    if not options.test.strip():
        raise InputError("--test is empty. Give the command that runs the tests.")
    settings, directory = read_settings(options, environ), options.repo or Path()
    checkout = open_checkout(directory, options.base, options.head, Deadline(settings.run.timeout))
    person = Terminal(settings, options.yes)
    fixer = Fixer(checkout, settings, Suite(options.test, directory, options.test_timeout, environ), person)
    outcome = "The run was interrupted."
    try:
        fixer.run()
        code, outcome = _conclude(fixer, person)
    except VerdictError as error:
        outcome = str(error)
        raise
    finally:
        context = {"repository": str(checkout.root), "tests": options.test}
        if fixer.originals.exists():
            context["originals"] = str(fixer.originals)
        if fixer.rounds:
            path = options.record or checkout.own_folder / "fix.md"
            save(Record("fix", context, fixer.rounds, outcome), path, settings.keys)
    return code


@dataclass(frozen=True)
class Terminal:
    settings: Settings
    agrees_to_all: bool

    @property
    def can_ask(self) -> bool:
        return sys.stdin.isatty() and sys.stdout.isatty()

    def waiting(self) -> AbstractContextManager[Callable[[str], None]]:
        return progress()

    def tell(self, message: str) -> None:
        print(inert(self.settings.keys.redact(message)), flush=True)

    def show(self, current: Round) -> None:
        present(current.report, "terminal", self.settings)
        decisions = (f"{step.id} {step.action}: {step.why}" for step in current.steps)
        self.tell("\n".join(["", *decisions]))

    def objection(self, step: Step, old_lines: Sequence[str]) -> str:
        finding = step.finding
        lines = [*(f"- {old}" for old in old_lines), *(f"+ {new}" for new in finding.suggestion.split("\n"))]
        self.tell("\n".join([f"\nFix for {step.id} at {finding.place.short}", *lines]))
        if self.agrees_to_all:
            return ""
        if not self.can_ask:
            self.tell(unasked := "Not applied: there is no terminal to ask at. Pass --yes.")
            return unasked
        return "" if self.choose("Apply it? [y]es, [N]o", "no", "yes") == "yes" else "Turned down."

    def choose(self, question: str, default: str, *others: str) -> str:
        """Takes any start of a choice. A bare Enter or the end of input means the default."""
        while True:
            try:
                answer = input(f"{question}: ").strip().lower()
            except EOFError:
                print()
                return default
            if chosen := [choice for choice in (default, *others) if choice.startswith(answer)]:
                return chosen[0]


def _conclude(fixer: Fixer, person: Terminal) -> tuple[int, str]:
    """The exit code, and the outcome in words."""
    last = fixer.rounds[-1]
    applied = sum(step.applied for each in fixer.rounds for step in each.steps)
    done = f"Fixed {count(applied, 'finding')} in {count(len(fixer.rounds), 'round')}, and committed nothing."
    if last.report.review.unread:
        return EXIT_ERROR, f"{done} The last review is incomplete."
    if any(step.applied for step in last.steps):
        done += " The last round's fixes were tested, but not reviewed."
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
