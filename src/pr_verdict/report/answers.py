"""What the bot says to a person, in Markdown."""

import re

from pr_verdict.findings import Finding
from pr_verdict.report.comments import link_to
from pr_verdict.report.escape import prose
from pr_verdict.review.answers import Explanation
from pr_verdict.text import shorten

RULING_LENGTH, ANSWER_LENGTH = 1_500, 3_000
LEFT_TO_A_MAINTAINER = (
    "I will leave it there. A fix would lift it, or a maintainer's `/verdict dismiss REASON`."
)
COULD_NOT_ANSWER = "I could not answer this. The run's log says why; ask again once that is mended."
NOTED = "Noted. I will check it again when the code changes."


def to_question(explanation: Explanation, site: str) -> str:
    paragraphs = re.split(r"\n\s*\n", shorten(explanation.text.strip(), ANSWER_LENGTH))
    parts = [prose(paragraph) for paragraph in paragraphs]
    if explanation.places:
        parts.append(f"See {', '.join(link_to(place, site) for place in explanation.places)}.")
    return "\n\n".join(parts)


def to_objection(explanation: str, *, stands: bool) -> str:
    text = prose(shorten(explanation, RULING_LENGTH))
    if stands and not text:  # the verifier's way to say that the reply only agrees
        return NOTED
    return f"This still stands. {text}" if stands else text


def what_would_lift(finding: Finding) -> str:
    if finding.reason == "spec":
        return "A fix would lift it, or a reason in the description for departing from the spec."
    return "A fix would lift it, or a reply that points to the code which rules it out."
