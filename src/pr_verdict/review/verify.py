"""Puts claims to a fresh call, with the code that settles them and without the finder's scores."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from pr_verdict.errors import ModelError, TooLargeError
from pr_verdict.findings import RuledFinding
from pr_verdict.models.protocol import Model, Prompt
from pr_verdict.review.claims import Claim
from pr_verdict.review.context import ReviewContext
from pr_verdict.review.evidence import Evidence, evidence_for
from pr_verdict.review.prompts import render
from pr_verdict.review.reconcile import Vote, reconcile
from pr_verdict.review.replies import OUT_OF_TEN, Ruling
from pr_verdict.review.reviewers import PARALLEL_CALLS

CLAIMS_PER_CALL = 25  # more would thin the attention that each gets
SHRINK_STEP = 4  # divides the budgets each time that a prompt is too large
MOST_SHRINK = SHRINK_STEP**3


@dataclass
class Verified:
    ruled: list[RuledFinding] = field(default_factory=list)  # one for each claim, in their order
    failures: dict[str, str] = field(default_factory=dict)  # path: cause
    outages: list[str] = field(default_factory=list)  # of one verifier, where the other stood in


def verify(context: ReviewContext, claims: Sequence[Claim], verifiers: Sequence[Model]) -> Verified:
    polls = [_Poll(context, claims, verifier) for verifier in verifiers]
    with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
        calls = [pool.submit(poll.ask, batch) for batch in _batches(claims) for poll in polls]
    # Read outside the block, which would otherwise meet Ctrl-C by waiting for the model again.
    for call in calls:
        call.result()

    threshold = context.change_set.policy.threshold
    verified = Verified(reconcile(claims, [poll.votes for poll in polls], threshold))
    for index, claim in enumerate(claims):
        errors = [poll.errors[index] for poll in polls if index in poll.errors]
        if errors and len(errors) == len(polls):
            verified.failures.setdefault(claim.finding.place.path, errors[0])
        else:
            verified.outages += errors
    return verified


class _Poll:
    """Collects one verifier's votes. Claims are known by their index."""

    def __init__(self, context: ReviewContext, claims: Sequence[Claim], verifier: Model) -> None:
        self._context = context
        self._claims = claims
        self._verifier = verifier
        self.votes: dict[int, Vote] = {}
        self.errors: dict[int, str] = {}

    def ask(self, indexes: Sequence[int], shrink: int = 1) -> None:
        """Asks until each claim has a vote or an error. A claim that a reply skips is asked again."""
        while needed := [index for index in indexes if self._is_waiting(index)]:
            try:
                self._ask_once(indexes, shrink)
            except ModelError as error:
                if isinstance(error, TooLargeError) and shrink < MOST_SHRINK:
                    for half in _split(indexes, (len(indexes) + 1) // 2):
                        self.ask(half, shrink * SHRINK_STEP)
                else:
                    self.errors |= dict.fromkeys(needed, str(error))
                return
            indexes = [index for index in needed if self._is_waiting(index)]

    def _is_waiting(self, index: int) -> bool:
        return self._claims[index].needs_ruling and index not in self.votes

    def _ask_once(self, indexes: Sequence[int], shrink: int) -> None:
        claims = [self._claims[index] for index in indexes]
        evidence = evidence_for(self._context, claims, shrink)
        answer = self._verifier.ask(_prompt(self._context, claims, evidence), Ruling, partial(_check, claims))
        for number, ruling in _usable(claims, answer.items).items():
            repeats = indexes[ruling.duplicate_of - 1] if ruling.disposition == "duplicate" else None
            self.votes[indexes[number - 1]] = Vote(answer.model, ruling, repeats, evidence.paths)


def _check(claims: Sequence[Claim], rulings: list[Ruling]) -> None:
    """Rejects a reply that is on another scale, or that settles nothing."""
    is_all_low = all(ruling.severity <= OUT_OF_TEN for ruling in rulings)
    if is_all_low and any(_is_out_of_ten(claims, ruling) for ruling in rulings):
        raise ValueError(f"it confirmed a P0 or P1 at {OUT_OF_TEN} or less, as if out of ten")
    if not any(claims[number - 1].needs_ruling for number in _usable(claims, rulings)):
        raise ValueError(f"it gave no usable ruling on any of the {len(claims)} claims")


def _usable(claims: Sequence[Claim], rulings: Sequence[Ruling]) -> dict[int, Ruling]:
    """By claim number, the rulings that can be acted on without losing a claim."""
    times = Counter(ruling.claim for ruling in rulings)
    single = {}
    for ruling in rulings:
        is_known = 1 <= ruling.claim <= len(claims)
        if is_known and times[ruling.claim] == 1 and not _is_out_of_ten(claims, ruling):
            single[ruling.claim] = ruling

    def can_be_repeated(number: int) -> bool:
        if not 1 <= number <= len(claims):
            return False
        disposition = single[number].disposition if number in single else ""
        return disposition == "confirmed" or (claims[number - 1].is_closed and disposition != "duplicate")

    return {
        number: ruling
        for number, ruling in single.items()
        if ruling.disposition != "duplicate" or can_be_repeated(ruling.duplicate_of)
    }


def _is_out_of_ten(claims: Sequence[Claim], ruling: Ruling) -> bool:
    if not 1 <= ruling.claim <= len(claims) or ruling.disposition != "confirmed":
        return False
    claim = claims[ruling.claim - 1]
    is_score_needed = claim.earlier is None or claim.earlier.is_score_needed
    return is_score_needed and claim.finding.is_pressing and ruling.severity <= OUT_OF_TEN


def _prompt(context: ReviewContext, claims: Sequence[Claim], evidence: Evidence) -> Prompt:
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
        edits=evidence.edits,
        guidelines=change_set.guidelines.governing(governed) if reasons & {"CLAUDE.md", "plan"} else [],
        specs=change_set.specs if reasons & {"spec", "plan"} else [],
    )


def _batches(claims: Sequence[Claim]) -> list[Sequence[int]]:
    indexes = list(range(len(claims)))
    if len(claims) > CLAIMS_PER_CALL:
        # In order of place, so that a repeat meets the claim that it repeats.
        indexes.sort(key=lambda index: (claims[index].finding.place.path, claims[index].finding.place.start))
    return _split(indexes, CLAIMS_PER_CALL)


def _split(indexes: Sequence[int], size: int) -> list[Sequence[int]]:
    return [indexes[start : start + size] for start in range(0, len(indexes), size)]
