"""Reads a verifier's reply: which rulings can be acted on without losing a claim."""

from collections import Counter
from collections.abc import Sequence

from pr_verdict.review.claims import Claim
from pr_verdict.review.replies import OUT_OF_TEN, Ruling


def check_reply(claims: Sequence[Claim], may_look_up: bool, rulings: Sequence[Ruling]) -> None:
    """Rejects a reply that is on another scale, or that settles nothing."""
    is_all_low = all(ruling.severity <= OUT_OF_TEN for ruling in rulings)
    if is_all_low and any(_is_out_of_ten(claims, ruling) for ruling in _known(claims, rulings)):
        raise ValueError(f"it confirmed a P0 or P1 at {OUT_OF_TEN} or less, as if out of ten")
    if not any(claims[number - 1].needs_ruling for number in usable_rulings(claims, may_look_up, rulings)):
        raise ValueError(f"it gave no usable ruling on any of the {len(claims)} claims")


def usable_rulings(
    claims: Sequence[Claim], may_look_up: bool, rulings: Sequence[Ruling]
) -> dict[int, Ruling]:
    """By claim number. A claim whose ruling is left out is asked about again."""
    times = Counter(ruling.claim for ruling in rulings)
    single = {}
    for ruling in _known(claims, rulings):
        is_evasive = ruling.disposition == "undecided" and not may_look_up
        if times[ruling.claim] == 1 and not is_evasive and not _is_out_of_ten(claims, ruling):
            single[ruling.claim] = ruling

    repeatable = set()
    for number, claim in enumerate(claims, 1):
        disposition = single[number].disposition if number in single else ""
        if disposition in ("confirmed", "undecided") or (claim.is_closed and disposition != "duplicate"):
            repeatable.add(number)
    return {
        number: ruling
        for number, ruling in single.items()
        if ruling.disposition != "duplicate" or ruling.duplicate_of in repeatable
    }


def _known(claims: Sequence[Claim], rulings: Sequence[Ruling]) -> list[Ruling]:
    return [ruling for ruling in rulings if 1 <= ruling.claim <= len(claims)]


def _is_out_of_ten(claims: Sequence[Claim], ruling: Ruling) -> bool:
    claim = claims[ruling.claim - 1]
    is_score_needed = claim.earlier is None or claim.earlier.is_score_needed
    is_pressing = claim.finding.is_pressing or ruling.priority in ("P0", "P1")
    return (
        ruling.disposition == "confirmed"
        and is_score_needed
        and is_pressing
        and ruling.severity <= OUT_OF_TEN
    )
