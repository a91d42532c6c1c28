"""Reads the verifier's ruling on an earlier finding as an event, in the light of what git shows."""

import re
from collections.abc import Sequence

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.findings import RuledFinding
from pr_verdict.review.mentions import names_mentioned
from pr_verdict.review.reconcile import REJECTED_CEILING
from pr_verdict.review.request import Reply
from pr_verdict.tracking.coverage import Job
from pr_verdict.tracking.finding import State, TrackedFinding
from pr_verdict.tracking.follow import Whereabouts
from pr_verdict.tracking.grounds import code_of, grounds_of, has_left_the_change, is_code_new
from pr_verdict.tracking.transitions import Confirmed, Doubted, Eased, Event, Gone, Refuted, Repeats

PLAN_ANSWER = re.compile(r"\s*#+\s*plan review\b", re.IGNORECASE)


def event_for(
    ruled: RuledFinding,
    tracked: TrackedFinding,
    trace: Whereabouts,
    thread: Sequence[Reply],
    change_set: ChangeSet,
) -> Event:
    if ruled.duplicate_of:
        return Repeats(ruled.duplicate_of)
    # What closed a finding stays watched, even where this ruling did not look at it.
    watched = () if tracked.state.is_standing else tracked.grounds.paths
    grounds = grounds_of(ruled.finding, (*watched, *ruled.paths_shown), change_set)
    code, why = code_of(ruled.finding, change_set), ruled.explanation
    policy, severity = change_set.policy.at(ruled.finding.place.path), ruled.finding.severity

    if _is_refuted(ruled, tracked, bool(thread), change_set):
        names = [name for reply in thread for name in names_mentioned(reply.text)]
        return Refuted(code, grounds, why, tuple(names))
    if ruled.disposition == "fixed":
        return Gone(code, grounds, why)
    if ruled.disposition == "intentional" and not _is_uprooted(tracked, trace, change_set):
        # That a bug was meant is the author's word, which takes a maintainer's dismissal.
        return Doubted(code, grounds, why)
    is_plan = tracked.finding.reason == "plan"  # which is answered under its own heading
    has_cause = _is_uprooted(tracked, trace, change_set) or (trace.is_beside_an_edit and not is_plan)
    if severity <= REJECTED_CEILING and has_cause:
        return Gone(code, grounds, why)
    if ruled.disposition != "confirmed":
        return Doubted(code, grounds, why)

    # Where its own lines were rewritten, what is left is judged as a new finding would be.
    if trace.lost and tracked.state is State.OPEN and severity < min(tracked.threshold, policy.threshold):
        if policy.has_notes and severity >= policy.note_threshold:
            return Eased(code, grounds, why, ruled.finding, policy.threshold)
        return Gone(code, grounds, why)
    return Confirmed(code, grounds, why, ruled.finding, policy.threshold, Job.of(change_set.inputs))


def _is_uprooted(tracked: TrackedFinding, trace: Whereabouts, change_set: ChangeSet) -> bool:
    """Whether git shows that the finding's lines, its rule or its cause have gone."""
    if trace.lost or tracked.finding.ungrounded_reason:
        return True
    return has_left_the_change(tracked.grounds, trace.finding, change_set)


def _is_refuted(ruled: RuledFinding, tracked: TrackedFinding, has_reply: bool, change_set: ChangeSet) -> bool:
    """An author answers in the thread, in the plan itself, or for a spec in the description."""
    reason, has_changed = tracked.finding.reason, is_code_new(tracked, change_set)
    is_answered = has_reply or (reason == "plan" and has_changed and _plan_has_answers(change_set))
    match ruled.disposition:
        case "intentional":
            return (reason == "spec" and has_changed) or (is_answered and reason in ("spec", "plan"))
        case "fixed":
            return is_answered and not has_changed
        case "confirmed":
            return False
        case _:
            return is_answered


def _plan_has_answers(change_set: ChangeSet) -> bool:
    lines = (line for file in change_set.files for line in file.lines)
    return any(line.new and PLAN_ANSWER.match(line.text) for line in lines)
