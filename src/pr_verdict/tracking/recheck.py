"""Takes tracked findings into a review: says which are due, and applies what the review made of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.context.documents import CLOSED_ISSUES
from pr_verdict.findings import Finding, RuledFinding
from pr_verdict.review.decide import is_kept
from pr_verdict.review.request import EarlierFinding, Reply, Standing, names_behind, names_in
from pr_verdict.review.result import Review
from pr_verdict.settings.globs import matcher
from pr_verdict.text import digest
from pr_verdict.tracking.coverage import Job
from pr_verdict.tracking.finding import State, TrackedFinding
from pr_verdict.tracking.follow import Follower, Whereabouts
from pr_verdict.tracking.grounds import code_of, grounds_of, has_left_the_change, have_changed, is_code_new
from pr_verdict.tracking.rulings import event_for
from pr_verdict.tracking.state import TrackingState
from pr_verdict.tracking.transitions import (
    Confirmed,
    Event,
    Excluded,
    Followed,
    Gone,
    Repeats,
    ThresholdRaised,
    advance,
)

LEFT_THE_CHANGE = "Its file is no longer part of the change."
STANDINGS = {
    State.OPEN: Standing.OPEN,
    State.NOTED: Standing.NOTED,
    State.FIXED: Standing.FIXED,
    State.WITHDRAWN: Standing.WITHDRAWN,
    State.DISMISSED: Standing.SET_ASIDE,
    State.OVERRIDDEN: Standing.SET_ASIDE,
}


@dataclass(frozen=True)
class Occasion:
    """What kind of review this is."""

    is_full: bool = True
    unchanged_since: str = ""  # a head since which nothing that bears on the change is new
    threads: Mapping[str, tuple[Reply, ...]] = field(default_factory=dict)  # that await an answer, by key


class Recheck:
    def __init__(self, change_set: ChangeSet, state: TrackingState) -> None:
        self._change_set = change_set
        self._job = Job.of(change_set.inputs)
        live = [tracked for tracked in state.findings if not tracked.state.is_over]
        self._findings = [tracked for tracked in live if self._is_in_sight(tracked.finding)]
        self._out_of_sight = [tracked for tracked in live if not self._is_in_sight(tracked.finding)]
        # After two runs collided, the verifier must see all that stands side by side.
        self._is_recheck_owed = any(each.state.is_standing and not each.head for each in self._findings)

        follower = Follower(change_set, [tracked.finding for tracked in self._findings])
        self._traces: dict[str, Whereabouts] = {}
        for tracked in self._findings:
            # What a person accepted in one place, they have not accepted in another.
            may_move = not tracked.state.is_set_aside
            self._traces[tracked.key] = follower.follow(tracked.finding, may_move=may_move)

    @property
    def names(self) -> list[str]:
        """The code, besides the change, on which it depends whether the findings hold."""
        names = []
        for tracked in self._findings:
            if not tracked.state.is_set_aside:
                finding = self._traces[tracked.key].finding
                names += [str(finding.place), *names_behind(finding), *names_in(tracked.why)]
        return names

    def is_own(self, tracked: TrackedFinding) -> bool:
        """Whether this job may rule on a finding, or must leave it to one that sees more of the change."""
        if tracked.key not in self._traces:
            return False
        sees_less = self._change_set.hides_part and tracked.job and self._job.excludes_more_than(tracked.job)
        is_rewritten = tracked.state.is_standing and self._traces[tracked.key].lost
        return not sees_less or bool(is_rewritten)

    def as_it_stands(self, tracked: TrackedFinding) -> Finding:
        """One of this job's own findings, at its present lines."""
        return self._traces[tracked.key].finding

    def earlier(self, occasion: Occasion) -> list[EarlierFinding]:
        listed = []
        for before in self._findings:
            tracked = advance(before, self._followed(before))
            is_due = self.is_own(tracked) and self._is_due(tracked, before.head, occasion)
            if is_due or tracked.state is not State.FIXED:
                earlier = EarlierFinding(
                    id=tracked.id,
                    finding=tracked.finding,
                    standing=STANDINGS[tracked.state],
                    is_due=is_due,
                    is_code_new=is_code_new(tracked, self._change_set),
                    lost=self._traces[tracked.key].lost,
                    closing_reason="" if tracked.state.is_set_aside else tracked.why,
                    thread=occasion.threads.get(tracked.key, ()),
                )
                listed.append(earlier)
        return listed

    def apply(self, review: Review, occasion: Occasion, state: TrackingState) -> TrackingState:
        """Applies a review to `state`, which people and other runs may have moved on since it began."""
        raised = (*review.placed.kept, *review.placed.notes)
        new = [self._raised(ruled, state.last_id) for ruled in raised]
        return state.after(self._events(review, occasion)).with_new(new)

    def _is_in_sight(self, finding: Finding) -> bool:
        """False where this job's inputs keep the finding's file, or the rules that it cites, from it."""
        change_set, source = self._change_set, finding.source
        path, policy = finding.place.path, change_set.policy
        if change_set.is_excluded(path) and path not in change_set.by_path:
            return False
        if finding.reason == "plan":
            return matcher(policy.plans)(path)
        if finding.reason == "spec" and source:
            return CLOSED_ISSUES in policy.spec if source.url else matcher(policy.spec)(source.path)
        return True

    def _is_due(self, tracked: TrackedFinding, last_head: str, occasion: Occasion) -> bool:
        change_set = self._change_set
        heads = (occasion.unchanged_since, change_set.change.head)
        is_carried_over = bool(occasion.unchanged_since) and last_head in heads
        if not tracked.state.is_standing:
            return (
                not tracked.state.is_set_aside and not is_carried_over and have_changed(tracked, change_set)
            )
        if occasion.is_full or tracked.key in occasion.threads or self._is_recheck_owed:
            return True
        has_news = not is_carried_over or has_left_the_change(tracked.grounds, tracked.finding, change_set)
        return has_news and is_code_new(tracked, change_set)

    def _followed(self, tracked: TrackedFinding) -> Followed:
        finding = self._traces[tracked.key].finding
        return Followed(finding, self._change_set.change.head, code_of(finding, self._change_set))

    def _events(self, review: Review, occasion: Occasion) -> Iterator[tuple[str, Event]]:
        change_set = self._change_set
        for tracked in self._findings:
            yield tracked.key, self._followed(tracked)
            if ruled := review.rechecks.get(tracked.id):
                thread = occasion.threads.get(tracked.key, ())
                event = event_for(ruled, tracked, self._traces[tracked.key], thread, change_set)
                # Any job may bring a finding back, or make it block.
                is_graver = isinstance(event, Confirmed) and tracked.state is not State.OPEN
                if is_graver or isinstance(event, Repeats) or self.is_own(tracked):
                    yield tracked.key, event
            if raised := self._raised_threshold(tracked, ruled):
                yield tracked.key, raised
        is_excluded_for_all = matcher(change_set.settings_file.review.exclude)
        for tracked in self._out_of_sight:
            path = tracked.finding.place.path
            if is_excluded_for_all(path) and change_set.is_excluded(path):
                yield tracked.key, Excluded()
            if path in tracked.grounds.changed_paths and path not in change_set.paths:
                yield (
                    tracked.key,
                    Gone(code_of(tracked.finding, change_set), tracked.grounds, LEFT_THE_CHANGE),
                )

    def _raised_threshold(
        self, tracked: TrackedFinding, ruled: RuledFinding | None
    ) -> ThresholdRaised | None:
        """With the same inputs, or under a folder's rule, only the settings file can have raised it."""
        policy, path = self._change_set.policy, self._traces[tracked.key].finding.place.path
        is_the_files = tracked.job == self._job or policy.rule_for(path, "threshold")
        threshold = policy.at(path).threshold
        severity = max(tracked.finding.severity, ruled.finding.severity if ruled else 0)
        return (
            ThresholdRaised(threshold) if is_the_files and tracked.threshold <= severity < threshold else None
        )

    def _raised(self, ruled: RuledFinding, last_id: int) -> TrackedFinding:
        finding = ruled.finding
        threshold = self._change_set.policy.at(finding.place.path).threshold
        return TrackedFinding(
            id="",
            key=digest(last_id, finding.place, finding.description)[:10],
            finding=finding,
            state=State.OPEN if is_kept(ruled, threshold) else State.NOTED,
            threshold=threshold,
            job=self._job,
            head=self._change_set.change.head,
            judged=code_of(finding, self._change_set),
            grounds=grounds_of(finding, ruled.paths_shown, self._change_set),
        )
