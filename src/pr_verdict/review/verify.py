"""Puts claims to a fresh call, with the code that settles them and without the finder's scores."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

from pr_verdict.errors import ModelError, TooLargeError
from pr_verdict.findings import RuledFinding
from pr_verdict.models.protocol import Model, Prompt
from pr_verdict.review.claims import Claim
from pr_verdict.review.context import ReviewContext
from pr_verdict.review.evidence import Evidence, evidence_for
from pr_verdict.review.forecast import with_forecast
from pr_verdict.review.look_ups import LOOK_UP_ROUNDS, can_look_up, requested
from pr_verdict.review.prompts import render
from pr_verdict.review.reconcile import Vote, reconcile
from pr_verdict.review.replies import FinalRuling, Ruling
from pr_verdict.review.reviewers import PARALLEL_CALLS, Reviewers
from pr_verdict.review.rulings import check_reply, usable_rulings
from pr_verdict.review.unseen import unseen_files

CLAIMS_PER_CALL = 25  # more would thin the attention that each gets
SIDE_BY_SIDE = 3  # with claims in this many files, so many calls share them; each pays for its own thinking
SHRINK_STEP = 4  # divides the budgets each time that a prompt is too large
MOST_SHRINK = SHRINK_STEP**3


@dataclass
class Verified:
    ruled: list[RuledFinding] = field(default_factory=list)  # one for each claim, in their order
    failures: dict[str, str] = field(default_factory=dict)  # path: cause
    outages: list[str] = field(default_factory=list)  # of one verifier, where the other stood in
    rounds: int = 0  # the most calls that were made one after another


def verify(context: ReviewContext, claims: Sequence[Claim], reviewers: Reviewers) -> Verified:
    polls = [_Poll(context, claims, verifier, reviewers) for verifier in reviewers.verifiers]
    batches = _batches(context, claims)
    # Calls that run side by side share the code that one call would have had.
    shrink = 2 if len(batches) > 1 and len(claims) <= CLAIMS_PER_CALL else 1
    with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
        calls = [pool.submit(poll.ask, batch, shrink) for batch in batches for poll in polls]
    # Read outside the block, which would otherwise meet Ctrl-C by waiting for the model again.
    rounds = max(call.result() for call in calls)

    policy = context.change_set.policy
    verified = Verified(reconcile(claims, [poll.votes for poll in polls], policy), rounds=rounds)
    for index, claim in enumerate(claims):
        errors = [poll.errors[index] for poll in polls if index in poll.errors]
        if errors and len(errors) == len(polls):
            verified.failures.setdefault(claim.finding.place.path, errors[0])
        else:
            verified.outages += errors
    return verified


class _Poll:
    """Collects one verifier's votes. Claims are known by their index."""

    def __init__(
        self, context: ReviewContext, claims: Sequence[Claim], verifier: Model, reviewers: Reviewers
    ) -> None:
        self._context = context
        self._claims = list(claims)  # each gains what the verifier asks to see for it
        self._verifier = verifier
        self._reviewers = reviewers
        self.votes: dict[int, Vote] = {}
        self.errors: dict[int, str] = {}

    def ask(self, indexes: Sequence[int], shrink: int, rounds: int = 0) -> int:
        """Asks until each claim has a vote or an error. Returns how many calls that took, one after another.

        A claim is asked again when a reply skips it, or leaves it undecided and names code to look up.
        """
        while needed := [index for index in indexes if self._is_waiting(index)]:
            try:
                self._ask_once(indexes, shrink, may_look_up=rounds < LOOK_UP_ROUNDS)
            except ModelError as error:
                if isinstance(error, TooLargeError) and shrink < MOST_SHRINK:
                    for half in _split(indexes, (len(indexes) + 1) // 2):
                        self.ask(half, shrink * SHRINK_STEP, rounds)
                else:
                    self.errors |= dict.fromkeys(needed, str(error))
                return rounds + 1
            rounds += 1
            indexes = self._still_to_ask(indexes)
        return rounds

    def _still_to_ask(self, indexes: Sequence[int]) -> list[int]:
        """The claims that wait, with the closed findings in their files that they may repeat."""
        paths = {self._claims[index].finding.place.path for index in indexes if self._is_waiting(index)}
        kept = []
        for index in indexes:
            claim = self._claims[index]
            is_listed = claim.is_closed and not claim.needs_ruling and claim.finding.place.path in paths
            if is_listed or self._is_waiting(index):
                kept.append(index)
        return kept

    def _is_waiting(self, index: int) -> bool:
        return self._claims[index].needs_ruling and index not in self.votes

    def _ask_once(self, indexes: Sequence[int], shrink: int, *, may_look_up: bool) -> None:
        claims = [self._claims[index] for index in indexes]
        evidence = evidence_for(self._context, claims, shrink)
        prompt = _prompt(self._context, claims, evidence, may_look_up)
        if may_look_up and not can_look_up(prompt, self._reviewers):
            may_look_up = False
            prompt = _prompt(self._context, claims, evidence, may_look_up)

        kind = Ruling if may_look_up else FinalRuling
        answer = self._verifier.ask(prompt, kind, partial(check_reply, claims, may_look_up))
        for number, ruling in usable_rulings(claims, may_look_up, answer.items).items():
            index = indexes[number - 1]
            if ruling.disposition == "undecided":
                self._claims[index] = _with_look_ups(self._claims[index], ruling)
            else:
                repeats = indexes[ruling.duplicate_of - 1] if ruling.disposition == "duplicate" else None
                weighed = with_forecast(ruling, self._claims[index].finding.reason)
                self.votes[index] = Vote(answer.model, weighed, repeats, evidence.paths)


def _with_look_ups(claim: Claim, ruling: Ruling) -> Claim:
    looked_up = tuple(dict.fromkeys((*requested(ruling.look_up), *claim.looked_up)))
    return replace(claim, looked_up=looked_up, open_question=ruling.explanation)


def _prompt(context: ReviewContext, claims: Sequence[Claim], evidence: Evidence, may_look_up: bool) -> Prompt:
    change_set = context.change_set
    findings = [claim.finding for claim in claims if not claim.is_set_aside]
    reasons = {finding.reason for finding in findings}
    governed = {finding.place.path for finding in findings}
    if "plan" in reasons:  # a plan is also held to the rules of the code that it names
        governed |= {excerpt.path for excerpt in evidence.code}
    return render(
        "verify",
        context,
        evidence.files,
        claims=claims,
        reasons=reasons,
        has_new=any(not claim.earlier for claim in claims),
        code=evidence.code,
        base_code=evidence.base_code,
        edits=evidence.edits,
        unseen=unseen_files(change_set, [file.path for file in evidence.files], "left out here"),
        may_look_up=may_look_up,
        guidelines=change_set.guidelines.for_prompt(governed) if reasons & {"CLAUDE.md", "plan"} else [],
        specs=change_set.specs if reasons & {"spec", "plan"} else [],
    )


def _batches(context: ReviewContext, claims: Sequence[Claim]) -> list[Sequence[int]]:
    """Splits the claims among calls. Any two that may be one defect are kept together where they can be."""
    indexes = list(range(len(claims)))
    if len(claims) > CLAIMS_PER_CALL:
        indexes.sort(key=lambda index: (claims[index].finding.place.path, claims[index].finding.place.start))
        return _split(indexes, CLAIMS_PER_CALL)

    by_path: dict[str, list[int]] = {}
    for index in indexes:
        by_path.setdefault(claims[index].finding.place.path, []).append(index)
    # One finder's call reports each defect once. Two calls, or two reviews, may each take an end of one.
    has_one_source = len(context.chunks) == 1 and not context.has_second_reviewer
    has_one_source &= context.change_set.policy.depth != "thorough" and context.request.candidates is None
    if not has_one_source or any(claim.earlier for claim in claims) or len(by_path) < SIDE_BY_SIDE:
        return [indexes]
    batches: list[list[int]] = [[] for _ in range(SIDE_BY_SIDE)]
    for same_file in sorted(by_path.values(), key=len, reverse=True):
        min(batches, key=len).extend(same_file)
    return list(batches)


def _split(indexes: Sequence[int], size: int) -> list[Sequence[int]]:
    return [indexes[start : start + size] for start in range(0, len(indexes), size)]
