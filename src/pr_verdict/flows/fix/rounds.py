"""Applies the fixes that the tests bear out, and reviews the work tree again."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Protocol

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.flows.fix.checkout import Checkout
from pr_verdict.flows.fix.editor import CannotApplyError, Editor
from pr_verdict.flows.fix.interrupts import interrupted_once
from pr_verdict.flows.fix.offers import Offers
from pr_verdict.flows.fix.starting import Start, from_posted, from_review
from pr_verdict.flows.fix.suite import Suite
from pr_verdict.flows.fix.trial import Bench
from pr_verdict.flows.local import open_local, ready_reviewers
from pr_verdict.flows.posted import PostedFindings
from pr_verdict.repo.git import Git
from pr_verdict.repo.local import open_change
from pr_verdict.report.record import Round
from pr_verdict.review.edits import Fix
from pr_verdict.review.pipeline import Progress
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.review.triage import Step, triage
from pr_verdict.settings import Settings
from pr_verdict.tracking.state import TrackingState

MOST_ROUNDS = 3


class Person(Protocol):
    def waiting(self) -> AbstractContextManager[Callable[[str], None]]: ...

    def show(self, current: Round) -> None: ...

    def tell(self, message: str) -> None: ...

    def objection(self, step: Step) -> str:
        """Shows a fix, and returns why it may not be applied, or "" if it may."""
        ...

    def wants_undone(self, news: str) -> bool:
        """Tells of a fix that a killed run left, and asks whether to take it back."""
        ...


class Fixer:
    def __init__(
        self,
        checkout: Checkout,
        settings: Settings,
        suite: Suite,
        person: Person,
        posted: PostedFindings | None = None,
    ) -> None:
        """With `posted`, the first round starts from those findings, and not from a review."""
        self._checkout = checkout
        self._settings = settings
        self._suite = suite
        self._person = person
        self._posted = posted
        self._seconds: float = settings.run.timeout  # runs down only during a review
        self._state = TrackingState()
        self._is_suite_proved = False
        self._offers = Offers()
        self._bench = Bench(checkout.root, checkout.own_folder)
        self.originals = checkout.own_folder / "originals" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        self.rounds: list[Round] = []  # true at every moment, so that an interrupted run has a record

    def run(self) -> None:
        self._settle_killed_run()
        while len(self.rounds) < MOST_ROUNDS:
            current, editor = self._next_round()
            self.rounds.append(current)
            self._person.show(current)
            if current.report.review.unread:
                return
            self._implement(current.steps, editor)
            # With no edit, another review would get the very same prompt.
            is_edited = any(step.applied for step in current.steps)
            is_pressing = any(step.finding.is_pressing for step in current.steps)
            is_unreviewed = bool(current.report.posted_at)  # the checkout may hold more than the bot saw
            if not (is_edited and (is_pressing or is_unreviewed)):
                return

    def _settle_killed_run(self) -> None:
        bench = self._bench
        if trial := bench.left_behind():
            paths = [rewrite.path for rewrite in trial.rewrites]
            news = f"A killed run left its unproved fix for {trial.finding_id} in {', '.join(paths)}."
            # Once the user has committed or edited it, it is their work.
            if trial.head != self._checkout.head or not bench.can_take_back(trial):
                self._person.tell(f"{news} You have worked on since. {bench.where_to_compare(trial, paths)}")
            elif self._person.wants_undone(news):
                bench.take_back(trial)
                self._person.tell("Taken back.")
        bench.keep()

    def _next_round(self) -> tuple[Round, Editor]:
        checkout, deadline = self._checkout, Deadline(self._seconds)
        reviewers = ready_reviewers(self._settings, deadline)
        opening = open_change(Git(checkout.root, deadline), checkout.base, "")
        with self._person.waiting() as progress, open_local(opening, self._settings) as opened:
            change_set = opened.change_set
            start = self._start(change_set, reviewers, progress)
            self._state, report = start.state, start.report
            findings = {shown.id: shown.finding for shown in (*report.open, *report.notes)}
            fixes = self._offers.fixes(findings, start.doubts, change_set, reviewers, progress)
            edits = [edit for fix in fixes.values() for edit in fix.edits]
            editor = Editor(checkout, self._bench, self.originals, change_set, edits)
            steps = triage(findings, _as_they_fit(fixes, editor), change_set, reviewers.verifiers[0])
        self._seconds = deadline.remaining()
        result = replace(report.review, usage=reviewers.meter.total())
        return Round(replace(report, review=result), steps), editor

    def _start(self, change_set: ChangeSet, reviewers: Reviewers, progress: Progress) -> Start:
        if self._posted and not self.rounds:
            return from_posted(self._posted, change_set)
        return from_review(self._state, change_set, reviewers, progress)

    def _implement(self, steps: list[Step], editor: Editor) -> None:
        """Asks about every fix first, so that nobody has to wait on the tests between questions."""
        agreed = []
        for index, step in enumerate(steps):
            if step.action != "implement":
                continue
            objection = self._person.objection(step)
            steps[index] = replace(step, result=objection or "Not applied: the run ended first.")
            if objection:
                self._offers.spend(step, "Its fix was turned down.")
            else:
                agreed.append(index)
        with interrupted_once():
            for index in agreed:
                self._prove_suite()
                steps[index] = self._attempt(steps[index], editor)
                self._person.tell(f"{steps[index].id}: {steps[index].result}")

    def _prove_suite(self) -> None:
        if not self._is_suite_proved and (cause := self._run_tests("before any fix")):
            raise InputError(
                f"The tests fail before any fix ({cause}), so nothing was edited. "
                "Make them pass, or correct --test or --test-timeout."
            )
        self._is_suite_proved = True

    def _attempt(self, step: Step, editor: Editor) -> Step:
        try:
            cause = editor.attempt(step.id, step.edits, lambda: self._run_tests(f"with {step.id} fixed"))
        except CannotApplyError as error:
            return replace(step, result=f"Not applied. {error}")
        if cause:
            self._offers.spend(step, "Its fix failed the tests, and was taken back.")
            return replace(step, result=f"Taken back: the tests failed ({cause}).")
        step = replace(step, result="Applied, and the tests pass.", applied=True)
        self._offers.spend(step, "Its fix was applied, and it is still there.")
        return step

    def _run_tests(self, when: str) -> str:
        with self._person.waiting() as progress:
            progress(f"Running the tests {when}")
            failure = self._suite.run()
        if failure and failure.output:
            self._person.tell(failure.output)
        return failure.cause if failure else ""


def _as_they_fit(fixes: Mapping[str, Fix], editor: Editor) -> dict[str, Fix]:
    checked = {}
    for name, fix in fixes.items():
        checked[name] = replace(fix, obstacle=fix.obstacle or editor.obstacle(fix.edits))
    return checked
