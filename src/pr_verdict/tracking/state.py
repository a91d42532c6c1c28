"""All that is remembered of a change between reviews, and the pure steps from one state to the next."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from pr_verdict.tracking.coverage import Coverage, Job
from pr_verdict.tracking.finding import State, TrackedFinding
from pr_verdict.tracking.transitions import Event, Repeats, advance

OVERRIDES_KEPT = 10
JOBS_KEPT = 16  # a larger matrix gets full reviews


@dataclass(frozen=True)
class TrackingState:
    findings: tuple[TrackedFinding, ...] = ()
    last_id: int = 0
    coverage: tuple[Coverage, ...] = ()  # the newest last
    overridden_commits: tuple[str, ...] = ()  # the scopes that a person let through unreviewed
    obeyed: tuple[int, ...] = ()  # the ids of commands that have had their effect
    has_unreadable_block: bool = False  # a block stands whose list of findings was lost

    @property
    def open(self) -> list[TrackedFinding]:
        return [tracked for tracked in self.findings if tracked.state is State.OPEN]

    @property
    def standing(self) -> list[TrackedFinding]:
        """The open findings and the notes."""
        return [tracked for tracked in self.findings if tracked.state.is_standing]

    @property
    def keys(self) -> set[str]:
        return {tracked.key for tracked in self.findings}

    @property
    def commits(self) -> set[str]:
        """Those from which findings must be traced to the next head."""
        places = [tracked.finding.place for tracked in self.findings if not tracked.state.is_over]
        return {place.commit for place in places if place.commit and not place.removed}

    @property
    def scope(self) -> str:
        """What was reviewed last."""
        return self.coverage[-1].scope if self.coverage else ""

    def reviews_of(self, scope: str) -> list[Coverage]:
        """The newest review of a commit, and those of the jobs that read what it excludes."""
        reviews = [each for each in self.coverage if each.scope == scope]
        return [each for each in reviews if each is reviews[-1] or reviews[-1].leaves_part_to(each)]

    def has_read_all_of(self, scope: str) -> bool:
        reviews = self.reviews_of(scope)
        return bool(reviews) and all(each.is_complete for each in reviews)

    def is_overruled(self, scope: str) -> bool:
        """Whether a person has set a blocking finding aside, or let this commit through."""
        set_aside = [each for each in self.findings if each.state.is_set_aside and not each.is_slight]
        return bool(set_aside) or scope in self.overridden_commits

    def last_review_by(self, job: Job) -> Coverage | None:
        return next((each for each in self.coverage if each.job == job), None)

    def after(self, events: Iterable[tuple[str, Event]]) -> Self:
        """Applies each event to the finding with its key."""
        by_key = {tracked.key: tracked for tracked in self.findings}
        for key, event in events:
            if key in by_key:
                by_key[key] = advance(by_key[key], event)
        return replace(self, findings=tuple(by_key.values()))

    def with_new(self, findings: Iterable[TrackedFinding]) -> Self:
        """Adds findings. One whose id is missing or taken gets the next."""
        added = list(self.findings)
        last_id = self.last_id
        taken = {tracked.id for tracked in added}
        for tracked in findings:
            if not tracked.id or tracked.id in taken:
                tracked = replace(tracked, id=f"F{last_id + 1}")
            last_id = max(last_id, int(tracked.id.removeprefix("F")))
            taken.add(tracked.id)
            added.append(tracked)
        return replace(self, findings=tuple(added), last_id=last_id)

    def with_coverage(self, *reviews: Coverage) -> Self:
        """Keeps, for each job, the review that began last."""
        by_job: dict[Job, Coverage] = {}
        for review in sorted((*self.coverage, *reviews), key=lambda review: review.started):
            by_job.pop(review.job, None)
            by_job[review.job] = review
        return replace(self, coverage=tuple(by_job.values())[-JOBS_KEPT:])

    def without_baselines(self) -> Self:
        """Makes the next review of every job a full one."""
        return replace(self, coverage=tuple(replace(each, diff_digest="") for each in self.coverage))

    def with_override(self, *scopes: str) -> Self:
        scopes = tuple(dict.fromkeys((*self.overridden_commits, *scopes)))
        return replace(self, overridden_commits=scopes[-OVERRIDES_KEPT:])

    def having_obeyed(self, *commands: int) -> Self:
        return replace(self, obeyed=tuple(dict.fromkeys((*self.obeyed, *commands))))

    def merged(self, other: Self) -> Self:
        """Joins the states of two runs that did not see each other. What either did is kept."""
        theirs = {tracked.key: tracked for tracked in other.findings}
        own_keys = self.keys
        only_theirs = [tracked for tracked in other.findings if tracked.key not in own_keys]
        if own_keys - theirs.keys():
            # Both raised findings, perhaps the same ones. The verifier must see them side by side.
            only_theirs = [replace(tracked, head="") for tracked in only_theirs]
        state = replace(
            self,
            findings=tuple(_later(tracked, theirs.get(tracked.key, tracked)) for tracked in self.findings),
            last_id=max(self.last_id, other.last_id),
            has_unreadable_block=self.has_unreadable_block or other.has_unreadable_block,
        )
        state = state.with_new(only_theirs).with_coverage(*other.coverage)
        state = state.with_override(*other.overridden_commits).having_obeyed(*other.obeyed)
        return state.after(_word_for_word(state.standing))


def _later(own: TrackedFinding, other: TrackedFinding) -> TrackedFinding:
    """A person's word stands. Otherwise the copy that has seen more does, and in a tie the open one."""
    later = max(
        own,
        other,
        key=lambda each: (
            each.state.is_set_aside and not each.is_slight,
            each.revision,
            each.state is State.OPEN,
        ),
    )
    return replace(later, id=own.id)


def _word_for_word(findings: Iterable[TrackedFinding]) -> list[tuple[str, Event]]:
    first_to_say: dict[object, TrackedFinding] = {}
    repeats: list[tuple[str, Event]] = []
    for tracked in findings:
        finding = tracked.finding
        first = first_to_say.setdefault((finding.wording, finding.ungrounded_reason, tracked.state), tracked)
        if first is not tracked:
            repeats.append((tracked.key, Repeats(first.id)))
    return repeats
