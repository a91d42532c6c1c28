"""What `fix` shows a person, and asks them."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from pr_verdict.cli.console import present, progress
from pr_verdict.errors import InputError
from pr_verdict.report.record import Round
from pr_verdict.review.triage import Step
from pr_verdict.settings import Settings
from pr_verdict.text import inert


@dataclass(frozen=True)
class Terminal:
    settings: Settings
    agrees_to_all: bool
    others_code: str = ""  # the author, if the pull request is someone else's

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

    def objection(self, step: Step) -> str:
        for edit in step.edits:
            lines = [*(f"- {old}" for old in edit.old), *(f"+ {new}" for new in edit.new)]
            self.tell("\n".join([f"\nFix for {step.id} at {edit.place.short}", *lines]))
        if self.others_code:
            self.tell(f"The pull request is by {self.others_code}, and the tests will run its code here.")
        elif self.agrees_to_all:
            return ""
        if not self.can_ask:
            cure = "--yes does not count for someone else's code" if self.others_code else "Pass --yes"
            self.tell(unasked := f"Not applied: there is no terminal to ask at. {cure}.")
            return unasked
        return "" if self.choose("Apply it? [y]es, [N]o", "no", "yes") == "yes" else "Turned down."

    def wants_undone(self, news: str) -> bool:
        if not (self.agrees_to_all or self.can_ask):
            raise InputError(f"{news} Pass --yes to take it back, or run fix at a terminal to choose.")
        self.tell(news)
        return self.agrees_to_all or self.choose("Take it back? [Y]es, [n]o", "yes", "no") == "yes"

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
