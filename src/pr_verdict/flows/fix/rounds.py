"""Reviews the work tree, applies the fixes that the tests bear out, and reviews again."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.findings import Finding
from pr_verdict.flows.fix.editor import CannotApplyError, Editor
from pr_verdict.flows.fix.interrupts import interrupted_once
from pr_verdict.flows.fix.suite import Suite
from pr_verdict.flows.local import open_local, ready_reviewers
from pr_verdict.repo.local import open_git
from pr_verdict.report.record import Round
from pr_verdict.report.report import OpenFinding, Report
from pr_verdict.review.decide import decide
from pr_verdict.review.pipeline import Progress, review
from pr_verdict.review.request import ReviewRequest
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.review.triage import Step, triage
from pr_verdict.settings import Settings
from pr_verdict.text import squeeze
from pr_verdict.tracking.recheck import Occasion, Recheck
from pr_verdict.tracking.state import TrackingState

MOST_ROUNDS = 3


class Person(Protocol):
    def waiting(self) -> AbstractContextManager[Callable[[str], None]]: ...

    def show(self, current: Round) -> None: ...

    def tell(self, message: str) -> None: ...

    def objection(self, step: Step, old_lines: Sequence[str]) -> str:
        """Shows a fix, and returns why it may not be applied, or "" if it may."""
        ...


@dataclass(frozen=True)
class Checkout:
    root: Path
    base: str
    own_folder: Path  # inside the git directory, where nothing is committed by accident


def open_checkout(directory: Path, base: str, head: str, deadline: Deadline) -> Checkout:
    git = open_git(directory, deadline)
    if git.text("rev-parse", "--is-inside-work-tree") != "true":
        raise InputError(f"{git.directory} has no work tree to edit. Run fix in a checkout.")
    named, current = (
        git.text("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}", ok=(0, 1))
        for name in (head or "HEAD", "HEAD")
    )
    if named != current:
        raise InputError(f"{head!r} is not checked out, and fix edits the work tree. Check it out first.")
    return Checkout(git.directory, base, git.directory / git.text("rev-parse", "--git-path", "pr-verdict"))


class Fixer:
    def __init__(self, checkout: Checkout, settings: Settings, suite: Suite, person: Person) -> None:
        self._checkout = checkout
        self._settings = settings
        self._suite = suite
        self._person = person
        self._seconds: float = settings.run.timeout  # runs down only during a review
        self._state = TrackingState()
        self._is_suite_proved = False
        self._spent: dict[object, str] = {}  # fixes not to offer again, and why
        self.originals = checkout.own_folder / "originals" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        self.rounds: list[Round] = []  # true at every moment, so that an interrupted run has a record

    def run(self) -> None:
        while len(self.rounds) < MOST_ROUNDS:
            current, editor = self._next_round()
            self.rounds.append(current)
            self._person.show(current)
            if current.report.review.unread:
                return
            self._implement(current.steps, editor)
            # With no edit, another review would get the very same prompt.
            is_edited = any(step.applied for step in current.steps)
            if not is_edited or not any(step.finding.is_pressing for step in current.steps):
                return

    def _next_round(self) -> tuple[Round, Editor]:
        checkout, deadline = self._checkout, Deadline(self._seconds)
        reviewers = ready_reviewers(self._settings, deadline)
        with (
            self._person.waiting() as progress,
            open_local(checkout.root, checkout.base, "", self._settings, deadline) as opened,
        ):
            report = self._review(opened.change_set, reviewers, progress)
            findings = {shown.id: _with_trusted_fix(shown) for shown in (*report.open, *report.notes)}
            editor = Editor(checkout.root, self.originals, opened.change_set, list(findings.values()))
            obstacles = {name: self._obstacle(name, finding, editor) for name, finding in findings.items()}
            steps = triage(findings, obstacles, opened.change_set, reviewers.verifiers[0])
        self._seconds = deadline.remaining()
        result = replace(report.review, usage=reviewers.meter.total())
        return Round(replace(report, review=result), steps), editor

    def _review(self, change_set: ChangeSet, reviewers: Reviewers, progress: Progress) -> Report:
        """Earlier findings go back as claims, so that none is cleared by a finder's overlooking it."""
        before, recheck = self._state, Recheck(change_set, self._state)
        result = review(change_set, ReviewRequest(earlier=recheck.earlier(Occasion())), reviewers, progress)
        self._state = recheck.apply(result, Occasion(), before)
        decision = decide([tracked.finding for tracked in self._state.open], is_complete=not result.unread)
        report = Report.of_state(result, decision, self._state, before, self._state.keys - before.keys)
        return replace(report, is_local=True)

    def _obstacle(self, name: str, finding: Finding, editor: Editor) -> str:
        spent = self._spent.get(name) or self._spent.get(_lines_of(finding))
        return spent or (editor.obstacle(finding) if finding.suggestion else "")

    def _implement(self, steps: list[Step], editor: Editor) -> None:
        """Asks about every fix first, so that nobody has to wait on the tests between questions."""
        agreed = []
        for index, step in enumerate(steps):
            if step.action != "implement":
                continue
            objection = self._person.objection(step, editor.old_lines(step.finding))
            steps[index] = replace(step, result=objection or "Not applied: the run ended first.")
            if objection:
                self._spend(step, "Its fix was turned down.")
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
            cause = editor.attempt(step.id, step.finding, lambda: self._run_tests(f"with {step.id} fixed"))
        except CannotApplyError as error:
            return replace(step, result=f"Not applied. {error}")
        if cause:
            self._spend(step, "Its fix failed the tests, and was taken back.")
            return replace(step, result=f"Taken back: the tests failed ({cause}).")
        self._spent[step.id] = "Its fix was applied, and it is still there."
        return replace(step, result="Applied, and the tests pass.", applied=True)

    def _run_tests(self, when: str) -> str:
        with self._person.waiting() as progress:
            progress(f"Running the tests {when}")
            failure = self._suite.run()
        if failure and failure.output:
            self._person.tell(failure.output)
        return failure.cause if failure else ""

    def _spend(self, step: Step, why: str) -> None:
        self._spent[step.id] = self._spent[_lines_of(step.finding)] = why


def _lines_of(finding: Finding) -> tuple[str, str]:
    """Tells a fix that a new finding offers again."""
    return finding.place.path, squeeze(finding.suggestion)


def _with_trusted_fix(shown: OpenFinding) -> Finding:
    """A fix is offered only for what this round's verifier has confirmed."""
    is_confirmed = shown.ruled and shown.ruled.disposition == "confirmed"
    return shown.finding if is_confirmed else replace(shown.finding, suggestion="")
