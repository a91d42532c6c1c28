"""The part that a model plays in a call, and which lists of models are playing it now."""

import threading
from collections import defaultdict

# A role is known by the reply that it must give.
ROLES = {
    "Candidate": "finder",
    "Ruling": "verifier",
    "FinalRuling": "verifier",
    "FixRuling": "fixer",
    "EditReply": "editor",
    "AnswerReply": "answer",
    "FinalAnswerReply": "answer",
    "SummaryReply": "summary",
}


def role_of(item: type) -> str:
    return ROLES.get(item.__name__, item.__name__.lower())


class Roster:
    """Lets a reviewer whose models are down leave a role to the other reviewer, and not hold up the run."""

    def __init__(self) -> None:
        self._answering: defaultdict[str, set[object]] = defaultdict(set)
        self._changed = threading.Condition()

    def join(self, role: str, reviewer: object) -> None:
        with self._changed:
            self._answering[role].add(reviewer)
            self._changed.notify_all()

    def wait_for_cover(self, role: str, reviewer: object, seconds: float) -> bool:
        """Takes the reviewer off the role. True as soon as another answers in it; False after `seconds`."""
        with self._changed:
            self._answering[role].discard(reviewer)
            return self._changed.wait_for(lambda: bool(self._answering[role] - {reviewer}), seconds)
