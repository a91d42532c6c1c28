"""What a marker holds. The names of these fields, and of those in the types within, are the stored form."""

from dataclasses import dataclass

from pr_verdict.tracking.finding import TrackedFinding
from pr_verdict.tracking.state import TrackingState


@dataclass(frozen=True)
class ReviewMarker:
    """The whole state, as of one review."""

    state: TrackingState
    event: str = ""  # as posted
    run: str = ""  # new for each review, so that one can be found after a failed request
    after: int = 0  # the newest review that the state takes into account
    cost: float | None = 0.0  # of this run, and of those that edited it
    message: str = ""  # a digest of what it tells its reader
    was_edited: bool = False  # so it is about a later commit than its date


@dataclass(frozen=True)
class ThreadMarker:
    """Says what one of the bot's comments is."""

    kind: str  # finding, answer, asked, closed, reopened, raised (to a block) or eased (to a note)
    key: str  # the finding's; empty for an answer outside a finding's thread
    finding: TrackedFinding | None = None  # a spare copy, for when the review's own marker is lost
    to: int = 0  # the reply that it answers
    cost: float | None = 0.0
    title: str = ""  # these three say who dismissed what and why, for later pull requests
    by: str = ""  # also who asked
    why: str = ""
