"""A pull request's findings as the bot last left them. Needs no model and no clone."""

from dataclasses import dataclass, replace

from pr_verdict.errors import InputError
from pr_verdict.github.as_posted import PostedPull, read_as_posted
from pr_verdict.github.client import Client
from pr_verdict.github.inline import suggestion_in
from pr_verdict.github.memory import UNREADABLE_BLOCK, load_state, thread_addresses
from pr_verdict.github.pull import Pull
from pr_verdict.github.threads import as_reply
from pr_verdict.models.usage import Usage
from pr_verdict.report.report import Report
from pr_verdict.review.decide import Verdict, decide
from pr_verdict.review.result import Review
from pr_verdict.settings import ReviewPolicy
from pr_verdict.text import count, first_few
from pr_verdict.tracking.state import TrackingState

LOGINS_NAMED = 3


@dataclass(frozen=True)
class PostedFindings:
    source: PostedPull
    state: TrackingState  # with the suggestions that only the inline comments hold
    site: str

    def report(self, *, with_notes: bool) -> Report:
        pull, state = self.source.pull, self.state
        is_overridden = pull.scope in state.overridden_commits
        is_behind = state.scope != pull.scope and not is_overridden
        findings = [tracked.finding for tracked in state.open]
        # What is open blocks until a later review lifts it. With nothing open, a new commit is no pass.
        decision = decide(
            findings,
            is_complete=state.has_read_all_of(pull.scope),
            has_unreadable_block=state.has_unreadable_block,
            is_overridden=is_overridden,
        )
        caveats = []
        if is_behind:
            caveats.append(f"The newest commit, {pull.head[:10]}, has not been reviewed yet.")
            if decision.event == "REQUEST_CHANGES":
                decision = replace(decision, verdict=Verdict.CHANGES_REQUESTED)
        elif decision.verdict is Verdict.INCOMPLETE:
            caveats.append(f"Commit {pull.head[:10]} was not fully reviewed: see {pull.reviews[-1].url}")
        if state.has_unreadable_block:
            caveats.append(UNREADABLE_BLOCK)
        nothing_read = Review("", state.coverage[-1].head if state.coverage else "", ReviewPolicy(), Usage())
        report = Report.of_state(nothing_read, decision, state, state, state.keys)
        if report.notes and not with_notes:
            caveats.append(f"There {_are(len(report.notes))} too. Add --notes to see them.")
            report = replace(report, new_notes=())
        return replace(
            report,
            site=self.site,
            threads=thread_addresses(pull, state),
            caveats=caveats,
            is_local=True,
            posted_at=pull.reviews[-1].url,
            last_answers=_last_answers(pull, state),
        )


def read_findings(client: Client, number: int, bot: str) -> PostedFindings:
    posted = read_as_posted(client, number, bot)
    if not posted.pull.reviews:
        cure = "Wait for its run to end, or name another account with --bot."
        if posted.other_bots:
            others = first_few(sorted(posted.other_bots), LOGINS_NAMED)
            cure = f"Reviews by {others} bear the bot's mark. If that is your team's bot, name it with --bot."
        raise InputError(f"Pull request {number} has no review by {bot}. {cure}")
    return PostedFindings(posted, _with_suggestions(load_state(posted.pull), posted.pull), client.site)


def _with_suggestions(state: TrackingState, pull: Pull) -> TrackingState:
    first_comments = {thread.key: thread.comments[0] for thread in reversed(pull.threads)}
    findings = []
    for tracked in state.findings:
        if tracked.state.is_standing and tracked.key in first_comments:
            suggestion = suggestion_in(first_comments[tracked.key], tracked.finding)
            tracked = replace(tracked, finding=replace(tracked.finding, suggestion=suggestion))
        findings.append(tracked)
    return replace(state, findings=tuple(findings))


def _last_answers(pull: Pull, state: TrackingState) -> dict[str, str]:
    ids = {tracked.key: tracked.id for tracked in state.standing}
    answers = {}
    for thread in pull.threads:
        for comment in thread.comments[1:] if thread.key in ids else ():
            answers[ids[thread.key]] = as_reply(comment).text
    return answers


def _are(notes: int) -> str:
    return f"{'is' if notes == 1 else 'are'} {count(notes, 'note')}"
