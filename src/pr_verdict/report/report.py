"""All that a rendering shows."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from pr_verdict.findings import PLAN_CHECKS, Finding, RuledFinding
from pr_verdict.review.decide import Decision, Verdict, blocks, decide
from pr_verdict.review.result import Review
from pr_verdict.text import count, dollars
from pr_verdict.tracking.finding import State, TrackedFinding
from pr_verdict.tracking.state import TrackingState


@dataclass(frozen=True)
class OpenFinding:
    finding: Finding
    id: str = ""  # only where findings are tracked
    ruled: RuledFinding | None = None  # by this run, if it was asked


@dataclass(frozen=True)
class Report:
    review: Review
    decision: Decision
    new: Sequence[OpenFinding]
    still_open: Sequence[OpenFinding] = ()
    closed: Sequence[TrackedFinding] = ()  # since the last review
    set_aside: Sequence[TrackedFinding] = ()  # by people, before that
    new_notes: Sequence[OpenFinding] = ()
    earlier_notes: Sequence[OpenFinding] = ()
    site: str = ""  # the repository's page, for links; empty away from a pull request
    run_url: str = ""  # the page with the job summary
    threads: Mapping[str, str] = field(default_factory=dict)  # finding id: address
    caveats: Sequence[str] = ()
    earlier_cost: float | None = 0.0  # of the pull request's other runs
    is_local: bool = False
    hand_off: str = ""  # the command that fetches the findings
    posted_at: str = ""  # the review's address, where this only repeats one that was posted
    last_answers: Mapping[str, str] = field(default_factory=dict)  # by id, the bot's last word in a thread

    @classmethod
    def local(cls, review: Review, site: str = "") -> Self:
        """A review that posts nothing, and so neither approves nor withholds approval."""
        new = [OpenFinding(ruled.finding, ruled=ruled) for ruled in review.placed.kept]
        notes = [OpenFinding(ruled.finding, ruled=ruled) for ruled in review.placed.notes]
        decision = decide([each.finding for each in new], is_complete=not review.unread)
        return cls(review, decision, new, new_notes=notes, site=site, is_local=True)

    @classmethod
    def of_state(
        cls,
        review: Review,
        decision: Decision,
        state: TrackingState,
        last_shown: TrackingState,
        new_keys: Collection[str],
    ) -> Self:
        """A review of tracked findings, set against those that its reader saw last."""
        rulings = {ruled.finding: ruled for ruled in review.candidates}

        def listed(standing: State, *, is_new: bool) -> list[OpenFinding]:
            shown = []
            for tracked in state.findings:
                if tracked.state is standing and (tracked.key in new_keys) == is_new:
                    ruled = rulings.get(tracked.finding) if is_new else review.rechecks.get(tracked.id)
                    shown.append(OpenFinding(tracked.finding, tracked.id, ruled))
            return shown

        stood = {tracked.key for tracked in last_shown.standing}
        return cls(
            review,
            decision,
            new=listed(State.OPEN, is_new=True),
            still_open=sorted(listed(State.OPEN, is_new=False), key=lambda each: each.finding.rank),
            closed=[each for each in state.findings if not each.state.is_standing and each.key in stood],
            set_aside=[each for each in state.findings if each.state.is_set_aside and each.key not in stood],
            new_notes=listed(State.NOTED, is_new=True),
            earlier_notes=listed(State.NOTED, is_new=False),
        )

    @property
    def open(self) -> list[OpenFinding]:
        return [*self.new, *self.still_open]

    @property
    def notes(self) -> list[OpenFinding]:
        return [*self.new_notes, *self.earlier_notes]

    @property
    def blockers(self) -> list[Finding]:
        return [each.finding for each in self.open if blocks(each.finding)]

    @property
    def failures(self) -> list[str]:
        """Why the review is incomplete, if it is."""
        causes = list(dict.fromkeys(self.review.unread.values()))
        return causes or (list(self.caveats[:1]) if self.decision.verdict is Verdict.INCOMPLETE else [])

    @property
    def plan_checks(self) -> dict[str, bool]:
        """Pass or fail for each check: it fails when a blocker falls under it."""
        failed = {finding.check for finding in self.blockers if finding.reason == "plan"}
        return {check: check not in failed for check in PLAN_CHECKS}

    @property
    def is_plan_ready(self) -> bool:
        return not any(finding.reason == "plan" for finding in self.blockers)

    @property
    def headline(self) -> str:
        notes = count(len(self.notes), "note") if self.notes else ""
        set_aside = f"{len(self.set_aside):,} set aside" if self.set_aside else ""
        tally = ", ".join(filter(None, [self._tally(), notes, set_aside]))
        return f"{self._lead()}: {tally}" if tally else self._lead()

    @property
    def closing_line(self) -> str:
        if self.posted_at:
            return f"The bot's review of commit {self.review.head[:10] or 'none'}: {self.posted_at}"
        review, usage = self.review, self.review.usage
        parts = [f"{count(len(review.read), 'file')} read" if review.read or review.unchanged else ""]
        if review.unchanged:
            parts[0] += f", {review.unchanged:,} unchanged since the last review"
        if review.base_name:
            parts.append(f"against {review.base_name}")
        if usage.calls:
            parts += [
                ", ".join(usage.models),
                f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out",
            ]
        parts.append(self._cost())
        if self.earlier_cost and usage.cost is not None:
            parts.append(f"{dollars(self.earlier_cost + usage.cost)} on this pull request so far")
        return " · ".join(filter(None, parts))

    def _cost(self) -> str:
        usage = self.review.usage
        if not usage.calls:
            return "no model call"
        return "cost unknown" if usage.cost is None else dollars(usage.cost)

    def _lead(self) -> str:
        match self.decision.verdict:
            case Verdict.INCOMPLETE:
                return "Review incomplete"
            case Verdict.CHANGES_REQUESTED:
                return "Changes needed" if self.is_local else "Changes requested"
            case Verdict.APPROVED if self.is_local:
                return "Clean" if self.review.read or self.posted_at else "Nothing to review"
            case Verdict.APPROVED:
                return "Approved"
            case _:
                has_read = self.review.read or self.review.unchanged
                has_blemish = self.open or self.caveats or self.set_aside
                return "Looks good" if has_read and not has_blemish else "Not blocking"

    def _tally(self) -> str:
        if self.still_open or self.closed:
            counts = Counter({"new": len(self.new), "still open": len(self.still_open)})
            counts.update(tracked.state for tracked in self.closed)
            return ", ".join(f"{number} {what}" for what, number in counts.items() if number)
        if self.new:
            return count(len(self.new), "finding")
        has_passed = self.decision.verdict in (Verdict.APPROVED, Verdict.COMMENTED)
        is_silent = not (self.caveats or self.notes or self.set_aside)
        return (
            "no findings" if has_passed and is_silent and (self.review.read or self.review.unchanged) else ""
        )


def by_cause(paths: Mapping[str, str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for path, cause in paths.items():
        grouped.setdefault(cause, []).append(path)
    return grouped


def label(finding: Finding) -> str:
    """Such as `P1 · bug · 92`."""
    kind = " ".join(filter(None, (finding.reason, finding.type, finding.check and f"({finding.check})")))
    return f"{finding.priority} · {kind} · {finding.severity}/100"
