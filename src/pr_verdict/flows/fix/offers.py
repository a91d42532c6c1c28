"""Comes by a fix for each finding, and remembers those that must not be offered again."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.findings import Finding
from pr_verdict.review.edits import Edit, Fix, suggested_fix, written_fix
from pr_verdict.review.pipeline import Progress
from pr_verdict.review.reviewers import PARALLEL_CALLS, Reviewers
from pr_verdict.review.triage import Step, is_worth_fixing
from pr_verdict.text import count, squeeze


class Offers:
    def __init__(self) -> None:
        self._spent_findings: dict[str, str] = {}  # id: why it gets no other fix
        self._spent_edits: dict[object, str] = {}  # for a new finding that brings an old fix

    def fixes(
        self,
        findings: Mapping[str, Finding],
        doubts: Mapping[str, str],
        change_set: ChangeSet,
        reviewers: Reviewers,
        progress: Progress,
    ) -> dict[str, Fix]:
        """All by id. A doubt says why a finding may no longer hold, and so gets no fix."""
        fixes, unwritten = {}, {}
        for name, finding in findings.items():
            if obstacle := self._spent_findings.get(name) or doubts.get(name):
                fixes[name] = Fix(obstacle=obstacle)
            elif finding.suggestion:
                fixes[name] = suggested_fix(finding, change_set)
            elif is_worth_fixing(finding):
                unwritten[name] = finding
        if unwritten:
            progress(f"Writing the fix for {count(len(unwritten), 'finding')}")
            fixes |= _written(unwritten, change_set, reviewers)
        for name, fix in fixes.items():
            if spent := self._spent_edits.get(_gist(fix.edits)):
                fixes[name] = Fix(obstacle=spent)
        return fixes

    def spend(self, step: Step, why: str) -> None:
        self._spent_findings[step.id] = why
        if not step.applied:
            self._spent_edits[_gist(step.edits)] = why


def _written(findings: Mapping[str, Finding], change_set: ChangeSet, reviewers: Reviewers) -> dict[str, Fix]:
    pool = ThreadPoolExecutor(PARALLEL_CALLS)
    try:
        fixes = pool.map(lambda each: written_fix(each, change_set, reviewers.finders[0]), findings.values())
        return dict(zip(findings, fixes, strict=True))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C waits for no model


def _gist(edits: tuple[Edit, ...]) -> object:
    # Every deletion has the same new lines, so it is known by its old ones.
    return tuple((edit.place.path, squeeze(" ".join(edit.new or edit.old))) for edit in edits)
