"""Lifts a defect by one priority where the verifier expects users to meet it.

A priority weighs the share of users who are hurt. A small share of a path that everyone runs is still many.
"""

from pr_verdict.findings import Priority, Reason
from pr_verdict.review.replies import Ruling

# Where each priority's scores begin, as in prompts/parts/bands.jinja.
P1_FROM, P2_FROM, P3_FROM = 80, 70, 60
# The least chances, in percent. docs/quality.md says how they were chosen.
LIKELY, PLAUSIBLE = 40, 15
SCORED_BY_OWN_RULES = ("spec", "plan")


def with_forecast(ruling: Ruling, reason: Reason) -> Ruling:
    """Never lowers a score: a security hole must block even if nobody would notice it."""
    if ruling.disposition != "confirmed" or reason in SCORED_BY_OWN_RULES:
        return ruling
    if P2_FROM <= ruling.severity < P1_FROM and ruling.chance >= LIKELY:
        return _lifted(ruling, "P1", P1_FROM)
    if P3_FROM <= ruling.severity < P2_FROM and ruling.chance >= PLAUSIBLE:
        return _lifted(ruling, "P2", P2_FROM)
    return ruling


def _lifted(ruling: Ruling, priority: Priority, severity: int) -> Ruling:
    return ruling.model_copy(update={"priority": priority, "severity": severity})
