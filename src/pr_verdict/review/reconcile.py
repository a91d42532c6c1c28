"""Turns one or two verifiers' votes into final scores. It adds no finding and hides none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pr_verdict.findings import EXCUSABLE_SPEC_TYPES, Opinion, Priority, RuledFinding
from pr_verdict.review.claims import Claim, all_who_raised
from pr_verdict.review.decide import is_kept
from pr_verdict.review.replies import Ruling
from pr_verdict.review.request import Standing
from pr_verdict.review.weights import weights
from pr_verdict.settings import ReviewPolicy

REJECTED_CEILING = 49  # the rubric's highest score for a claim that is not confirmed
ONE_STEP_UP: dict[Priority, Priority] = {"P0": "P0", "P1": "P0", "P2": "P1", "P3": "P2"}
# Of claims that are one defect, the highest speaks for the rest.
NEW_CLAIMS_RANK = 1
RANKS = {Standing.FIXED: 2, Standing.WITHDRAWN: 2, Standing.NOTED: 3, Standing.SET_ASIDE: 4, Standing.OPEN: 5}


@dataclass(frozen=True)
class Vote:
    """One verifier's ruling on one claim."""

    model: str
    ruling: Ruling
    repeats: int | None  # the index of the claim that it is a duplicate of
    paths_shown: tuple[str, ...]


Votes = Mapping[int, Vote]  # by the claim's index


def reconcile(claims: Sequence[Claim], polls: Sequence[Votes], policy: ReviewPolicy) -> list[RuledFinding]:
    ruled = [_ruled(claim, index, polls, policy) for index, claim in enumerate(claims)]
    for members in _same_defects(claims, ruled, polls):
        _join(claims, ruled, members, policy)
    return ruled


def raise_on_agreement(ruled: RuledFinding) -> RuledFinding:
    if len(ruled.raised_by) < 2:
        return ruled
    return replace(ruled, finding=replace(ruled.finding, priority=ONE_STEP_UP[ruled.finding.priority]))


def _ruled(claim: Claim, index: int, polls: Sequence[Votes], policy: ReviewPolicy) -> RuledFinding:
    finding = claim.finding
    polls = [votes for votes in polls if index in votes]
    if not polls:
        return RuledFinding(finding, "unverified", "Verification failed.", claim.raised_by)
    opinions = [_opinion(claim, votes[index], votes) for votes in polls]
    shares = weights([opinion.model for opinion in opinions], finding.domain, finding.reason == "plan")
    weighed = list(zip(shares, opinions, strict=True))
    mean = sum(share * opinion.severity for share, opinion in weighed)
    severity = int(mean + 0.5 + 1e-9)

    # Where two disagree, the mean decides whose reading stands.
    holds = severity >= policy.at(finding.place.path).threshold
    _, lead = max(weighed, key=lambda pair: ((pair[1].disposition == "confirmed") == holds, pair[0]))
    return RuledFinding(
        finding=replace(finding, severity=severity, priority=lead.priority or finding.priority),
        disposition=lead.disposition,
        explanation=lead.explanation,
        raised_by=claim.raised_by,
        opinions=tuple(opinions),
        finder_severity=finding.severity,
        paths_shown=polls[0][index].paths_shown,
    )


def _opinion(claim: Claim, vote: Vote, votes: Votes) -> Opinion:
    """A verifier's view of a claim. Of a duplicate, that is its view of the claim repeated."""
    own = vote.ruling
    repeated = None if vote.repeats is None else votes.get(vote.repeats)
    ruling = repeated.ruling if repeated else own
    if ruling.disposition == "confirmed":
        severity = max(own.severity, ruling.severity)
        return Opinion(vote.model, "confirmed", severity, ruling.explanation, ruling.priority)
    kind = claim.finding.type
    if ruling.disposition == "intentional" and kind and kind not in EXCUSABLE_SPEC_TYPES:
        explanation = f"{ruling.explanation} A stated reason does not excuse {kind}."
        return Opinion(vote.model, "confirmed", max(claim.finding.severity, ruling.severity), explanation)
    assert ruling.disposition != "undecided", "such a ruling is not a vote"
    return Opinion(vote.model, ruling.disposition, min(ruling.severity, REJECTED_CEILING), ruling.explanation)


def _same_defects(
    claims: Sequence[Claim], ruled: Sequence[RuledFinding], polls: Sequence[Votes]
) -> list[list[int]]:
    """The indexes of claims that a verifier called one defect, or that say the same of the same lines."""
    pairs = []
    for votes in polls:
        pairs += [(index, vote.repeats) for index, vote in votes.items() if vote.repeats is not None]
    first_to_say: dict[object, int] = {}
    for index, claim in enumerate(claims):
        if claim.earlier and claim.earlier.lost:
            continue  # its words were about other code
        first = first_to_say.setdefault(claim.finding.wording, index)
        if first != index and ruled[index].disposition == "confirmed":
            pairs.append((index, first))

    groups = {index: {index} for index in range(len(claims))}
    for one, other in pairs:
        joined = groups[one] | groups[other]
        groups |= dict.fromkeys(joined, joined)
    return [sorted(group) for index, group in groups.items() if len(group) > 1 and index == min(group)]


def _join(
    claims: Sequence[Claim], ruled: list[RuledFinding], members: Sequence[int], policy: ReviewPolicy
) -> None:
    """Lets one claim speak for all that are the same defect, with the best score that any of them got."""
    best = ruled[max(members, key=lambda index: _strength(ruled[index], policy))]
    lead = max(members, key=lambda index: (_claim_to_lead(claims[index], best), ruled[index] is best))
    earlier = claims[lead].earlier
    if not earlier:
        ruled[lead] = replace(best, raised_by=all_who_raised([claims[index] for index in members]))
    elif best.disposition == "confirmed":
        finding = replace(
            claims[lead].finding, severity=best.finding.severity, priority=best.finding.priority
        )
        if earlier.lost and not best.finding.ungrounded_reason:
            finding = replace(finding, place=best.finding.place, quote=best.finding.quote)
        ruled[lead] = replace(best, finding=finding, raised_by=())

    same_as = f"The same as {earlier.id if earlier else repr(best.finding.title)}."
    for index in members:
        if index == lead:
            continue
        if not claims[index].earlier:
            ruled[index] = replace(ruled[index], disposition="duplicate", explanation=same_as)
        elif earlier and earlier.standing in (Standing.OPEN, Standing.NOTED):
            ruled[index] = replace(ruled[index], duplicate_of=earlier.id)


def _strength(ruled: RuledFinding, policy: ReviewPolicy) -> tuple[bool, bool, bool, int]:
    threshold = policy.at(ruled.finding.place.path).threshold
    is_grounded = not ruled.finding.ungrounded_reason
    return is_kept(ruled, threshold), ruled.disposition == "confirmed", is_grounded, ruled.finding.severity


def _claim_to_lead(claim: Claim, best: RuledFinding) -> int:
    """An earlier finding keeps its thread, unless it could not block where the new one can."""
    if not claim.earlier:
        return NEW_CLAIMS_RANK
    if claim.finding.ungrounded_reason and not best.finding.ungrounded_reason and not claim.is_set_aside:
        return NEW_CLAIMS_RANK - 1
    return RANKS[claim.earlier.standing]
