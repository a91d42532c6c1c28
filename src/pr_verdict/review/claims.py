"""What is put to the verifier: new findings, and earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pr_verdict.findings import Finding
from pr_verdict.review.request import EarlierFinding, Standing

LISTED_ELSEWHERE = 10  # earlier findings in other files; a defect that spans two is reported at either end


@dataclass(frozen=True)
class Claim:
    finding: Finding
    raised_by: tuple[str, ...] = ()
    earlier: EarlierFinding | None = None
    looked_up: tuple[str, ...] = ()  # what the verifier has asked to see, the latest first
    open_question: str | None = None  # why it left the claim undecided

    @property
    def is_set_aside(self) -> bool:
        return self.earlier is not None and self.earlier.standing is Standing.SET_ASIDE

    @property
    def is_closed(self) -> bool:
        """Set aside or withdrawn: a new claim can be its duplicate, whatever the verifier makes of it."""
        return self.is_set_aside or (self.earlier is not None and self.earlier.standing is Standing.WITHDRAWN)

    @property
    def needs_ruling(self) -> bool:
        # One that is only listed may stand for a new claim that repeats it, once it is left undecided.
        return self.earlier is None or self.earlier.is_due or self.open_question is not None


def without_repeats(claims: Sequence[Claim]) -> list[Claim]:
    """Joins claims that say the same words of the same lines. Rewordings are left to the verifier."""
    repeats: dict[object, list[Claim]] = {}
    for claim in claims:
        repeats.setdefault(claim.finding.wording, []).append(claim)
    joined = []
    for same in repeats.values():
        lead = max(same, key=lambda claim: (not claim.finding.ungrounded_reason, claim.finding.severity))
        joined.append(replace(lead, raised_by=all_who_raised(same)))
    return joined


def all_who_raised(claims: Sequence[Claim]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for claim in claims for name in claim.raised_by))


def earlier_claims(earlier: Sequence[EarlierFinding], new: Sequence[Claim]) -> list[Claim]:
    """The earlier findings that are due, and those that a new claim may repeat."""
    paths = {claim.finding.place.path for claim in new}
    room = LISTED_ELSEWHERE if new else 0
    claims = []
    for each in earlier:
        if not each.is_due and each.finding.place.path not in paths:
            if not room:
                continue
            room -= 1
        claims.append(Claim(each.finding, earlier=each))
    return claims
