"""Takes tracked findings into a review: says which are due, and reads the verifier's rulings as events."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.context.documents import CLOSED_ISSUES
from pr_verdict.context.globs import matcher
from pr_verdict.findings import Finding, RuledFinding
from pr_verdict.review.reconcile import REJECTED_CEILING
from pr_verdict.review.request import EarlierFinding, Reply, Standing, names_behind, names_in
from pr_verdict.review.result import Review
from pr_verdict.text import digest
from pr_verdict.tracking.finding import State, TrackedFinding
from pr_verdict.tracking.follow import Follower, Trace
from pr_verdict.tracking.grounds import code_of, grounds_of, has_left_the_change, have_changed
from pr_verdict.tracking.state import TrackingState
from pr_verdict.tracking.transitions import (
    Confirmed,
    Doubted,
    Event,
    Followed,
    Gone,
    Refuted,
    Repeats,
    advance,
)

PLAN_ANSWER = re.compile(r"\s*#+\s*plan review\b", re.IGNORECASE)
STANDINGS = {
    State.OPEN: Standing.OPEN,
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
        live = [tracked for tracked in state.findings if not tracked.state.is_over]
        self._findings = [tracked for tracked in live if self._is_in_scope(tracked.finding)]
        follower = Follower(change_set, [tracked.finding for tracked in self._findings])
        # After two runs collided, the verifier must see all that is open side by side.
        self._is_recheck_owed = any(each.state is State.OPEN and not each.head for each in self._findings)
        self._traces: dict[str, Trace] = {}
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

    def earlier(self, occasion: Occasion) -> list[EarlierFinding]:
        listed = []
        for before in self._findings:
            tracked = advance(before, self._followed(before))
            is_due = self._is_due(tracked, before.head, occasion)
            if is_due or tracked.state is not State.FIXED:
                earlier = EarlierFinding(
                    id=tracked.id,
                    finding=tracked.finding,
                    standing=STANDINGS[tracked.state],
                    is_due=is_due,
                    is_code_new=self._is_code_new(tracked),
                    lost=self._traces[tracked.key].lost,
                    closing_reason="" if tracked.state.is_set_aside else tracked.why,
                    thread=occasion.threads.get(tracked.key, ()),
                )
                listed.append(earlier)
        return listed

    def apply(self, review: Review, occasion: Occasion, state: TrackingState) -> TrackingState:
        """Applies a review to `state`, which people and other runs may have moved on since it began."""
        new = [self._opened(ruled, review.threshold, state.last_id) for ruled in review.kept]
        return state.after(self._events(review, occasion)).with_new(new)

    def _is_in_scope(self, finding: Finding) -> bool:
        """A finding that this job's inputs put out of its sight is left to the job that raised it."""
        policy, source = self._change_set.policy, finding.source
        if self._is_hidden(finding.place.path):
            return False
        if finding.reason == "plan":
            return matcher(policy.plans)(finding.place.path)
        if finding.reason == "spec" and source:
            return CLOSED_ISSUES in policy.spec if source.url else matcher(policy.spec)(source.path)
        return True

    def _is_hidden(self, path: str) -> bool:
        return self._change_set.is_excluded(path) and path not in self._change_set.by_path

    def _may_rule(self, tracked: TrackedFinding, ruled: RuledFinding) -> bool:
        """A job that cannot see one end of a defect must not take it for fixed while the other stands."""
        if tracked.state is not State.OPEN or ruled.duplicate_of:
            return True
        paths = (*tracked.grounds.paths, *tracked.grounds.changed_paths)
        return bool(self._traces[tracked.key].lost) or not any(map(self._is_hidden, paths))

    def _is_due(self, tracked: TrackedFinding, last_head: str, occasion: Occasion) -> bool:
        heads = (occasion.unchanged_since, self._change_set.change.head)
        is_carried_over = bool(occasion.unchanged_since) and last_head in heads
        if tracked.state is State.OPEN:
            is_asked_for = occasion.is_full or tracked.key in occasion.threads or self._is_recheck_owed
            return is_asked_for or (self._is_code_new(tracked) and not is_carried_over)
        if tracked.state.is_set_aside or is_carried_over:
            return False
        return have_changed(tracked, self._change_set)

    def _is_code_new(self, tracked: TrackedFinding) -> bool:
        return tracked.judged.differs_from(code_of(tracked.finding, self._change_set))

    def _followed(self, tracked: TrackedFinding) -> Followed:
        finding = self._traces[tracked.key].finding
        return Followed(finding, self._change_set.change.head, code_of(finding, self._change_set))

    def _events(self, review: Review, occasion: Occasion) -> Iterator[tuple[str, Event]]:
        for tracked in self._findings:
            yield tracked.key, self._followed(tracked)
            ruled = review.rechecks.get(tracked.id)
            if ruled and self._may_rule(tracked, ruled):
                thread = occasion.threads.get(tracked.key, ())
                yield tracked.key, self._event(tracked, ruled, review.threshold, thread)

    def _event(
        self, tracked: TrackedFinding, ruled: RuledFinding, threshold: int, thread: Sequence[Reply]
    ) -> Event:
        if ruled.duplicate_of:
            return Repeats(ruled.duplicate_of)
        # What closed a finding stays watched, even where this ruling did not look at it.
        watched = () if tracked.state is State.OPEN else tracked.grounds.paths
        code = code_of(ruled.finding, self._change_set)
        grounds = grounds_of(ruled.finding, (*watched, *ruled.paths_shown), self._change_set)
        why = ruled.explanation

        is_rejected = ruled.finding.severity <= REJECTED_CEILING
        is_gone = ruled.disposition == "fixed" or (is_rejected and self._is_uprooted(tracked))
        if is_gone and self._is_code_new(tracked):
            return Gone(code, grounds, why)
        if self._is_refuted(tracked, ruled, is_answered=bool(thread)):
            names = [name for reply in thread for name in names_in(reply.text)]
            return Refuted(code, grounds, why, tuple(names))
        if ruled.disposition == "confirmed":
            return Confirmed(code, grounds, why, ruled.finding, threshold)
        return Doubted(code, grounds, why)

    def _is_uprooted(self, tracked: TrackedFinding) -> bool:
        """Whether git itself gives a reason why the verifier might now reject the finding."""
        trace = self._traces[tracked.key]
        if trace.lost or tracked.finding.ungrounded_reason:
            return True
        return has_left_the_change(tracked.grounds, trace.finding, self._change_set)

    def _is_refuted(self, tracked: TrackedFinding, ruled: RuledFinding, is_answered: bool) -> bool:
        """An author answers in the thread, in the plan itself, or for a spec in the description."""
        reason, is_code_new = tracked.finding.reason, self._is_code_new(tracked)
        if reason == "plan" and is_code_new and self._plan_has_answers():
            is_answered = True
        if ruled.disposition != "intentional":
            return is_answered and ruled.disposition != "confirmed"
        # That a bug was meant is the author's word, which takes a maintainer's dismissal.
        return (reason == "spec" and is_code_new) or (is_answered and reason in ("spec", "plan"))

    def _plan_has_answers(self) -> bool:
        lines = (line for file in self._change_set.files for line in file.lines)
        return any(line.new and PLAN_ANSWER.match(line.text) for line in lines)

    def _opened(self, ruled: RuledFinding, threshold: int, last_id: int) -> TrackedFinding:
        finding = ruled.finding
        return TrackedFinding(
            id="",
            key=digest(last_id, finding.place, finding.description)[:10],
            finding=finding,
            threshold=threshold,
            head=self._change_set.change.head,
            judged=code_of(finding, self._change_set),
            grounds=grounds_of(finding, ruled.paths_shown, self._change_set),
        )
