"""Decides what a pull request's state comes to, and puts that in a report. Pure."""

import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pr_verdict.github.memory import UNREADABLE_BLOCK, is_vetoed, last_posted, spent, thread_addresses
from pr_verdict.github.plan import Conclusion
from pr_verdict.github.posts import ACTIONS_BOT
from pr_verdict.github.pull import Pull
from pr_verdict.github.threads import ThreadAnswer
from pr_verdict.repo.diff import FileChange
from pr_verdict.report.report import Report
from pr_verdict.review.decide import Decision, Verdict, decide
from pr_verdict.review.result import Review
from pr_verdict.settings import PostingPolicy
from pr_verdict.tracking.state import TrackingState

DEPENDENCY_TOOL = re.compile(r"\b(dependabot|renovate(bot)?|depfu|snyk|pyup|scala-steward|pre-commit-ci)\b")
APPROVAL_SETTING = (
    'GitHub does not let this token approve. Turn on "Allow GitHub Actions to create and approve '
    'pull requests" in Settings > Actions > General, or set `approve: false`'
)


@dataclass(frozen=True)
class RunResult:
    """What a run has come to, before GitHub has heard of it."""

    state: TrackingState
    review: Review
    policy: PostingPolicy  # the inputs and the settings file together
    new_keys: Collection[str] = ()  # of the findings that this run opened
    files: Mapping[str, FileChange] = field(default_factory=dict)
    answers: Mapping[str, ThreadAnswer] = field(default_factory=dict)
    caveats: Sequence[str] = ()
    is_news: bool = False  # worth a review even if the state is as it was
    is_by_a_person: bool = False  # no code was read, so it may keep an approval but never gives one


def conclusion_of(result: RunResult, pull: Pull, site: str, run_url: str) -> Conclusion:
    state, policy = result.state, result.policy
    decision = decide(
        [tracked.finding for tracked in state.open],
        is_complete=state.has_read_all_of(pull.scope),
        withheld=_reasons_to_withhold(result, pull, policy),
        may_block=policy.block,
        has_unreadable_block=state.has_unreadable_block,
        is_overridden=pull.scope in state.overridden_commits,
    )
    caveats = list(result.caveats)
    if decision.verdict is Verdict.INCOMPLETE and not result.review.unread:
        caveats.append(f"Commit `{pull.head[:10]}` has not been fully reviewed.")
    if state.has_unreadable_block:
        caveats.append(UNREADABLE_BLOCK)
    report = Report.of_state(result.review, decision, state, last_posted(pull), result.new_keys)
    report = replace(
        report,
        site=site,
        run_url=run_url,
        threads=thread_addresses(pull, state),
        hand_off=_hand_off(pull, site),
        caveats=caveats,
        earlier_cost=spent(pull),
    )
    return Conclusion(state, report, result.files, result.answers, result.is_news, result.is_by_a_person)


def as_comment(conclusion: Conclusion, refusal: str) -> Conclusion:
    """The same conclusion for an account from which GitHub takes only a comment."""
    report = conclusion.report
    if report.decision.event == "APPROVE":
        why = APPROVAL_SETTING if "not permitted" in refusal else f"GitHub refused ({refusal})"
        report = replace(report, decision=Decision(Verdict.COMMENTED, "COMMENT", (why,)))
        return replace(conclusion, report=report)
    why = f"GitHub refused the block ({refusal}), so this is a comment. Another account's token can block."
    return replace(conclusion, report=replace(report, caveats=[*report.caveats, why]), refused_block=why)


def _reasons_to_withhold(result: RunResult, pull: Pull, policy: PostingPolicy) -> list[str]:
    reasons = list(result.review.withheld)
    for review in result.state.reviews_of(pull.scope):
        reasons += [why for why in review.withheld if why not in reasons]
    if pull.is_fork:
        reasons.append("the pull request comes from a fork")
    if _is_dependency_bot(pull):
        reasons.append("a dependency bot opened it")
    if result.state.is_overruled(pull.scope) or is_vetoed(pull):
        reasons.append("a person overrode the bot")
    elif result.is_by_a_person and not _is_approved(pull):
        reasons.append("no code was read in this run")
    lines = sum(len(file.changed_lines) for file in result.files.values())
    if policy.approve_max_lines is not None and lines > policy.approve_max_lines:
        reasons.append(f"it changes more than {policy.approve_max_lines:,} lines (`approve_max_lines`)")
    if not policy.approve:
        reasons.append("`approve` is off")
    return reasons


def _is_approved(pull: Pull) -> bool:
    return any(review.state == "APPROVED" and review.scope == pull.scope for review in pull.reviews)


def _is_dependency_bot(pull: Pull) -> bool:
    """Some of these tools run as an App, and some under an ordinary account."""
    login = pull.author.lower()
    is_machine = pull.is_by_an_app or login.endswith("bot") or DEPENDENCY_TOOL.fullmatch(login)
    return bool(is_machine and DEPENDENCY_TOOL.search(login))


def _hand_off(pull: Pull, site: str) -> str:
    words = ["pr-verdict", "findings", f"{site}/pull/{pull.number}"]
    if pull.viewer != ACTIONS_BOT:
        words += ["--bot", pull.viewer]
    return shlex.join(words)
