"""Opens a change for a review that posts nothing."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from threading import Thread

from pr_verdict.context.change_set import ChangeSet, read_change_set
from pr_verdict.deadline import Deadline
from pr_verdict.repo.change import Change
from pr_verdict.review.request import ReviewRequest
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.settings import Settings


@dataclass(frozen=True)
class OpenedChange:
    change_set: ChangeSet
    request: ReviewRequest = field(default_factory=ReviewRequest)
    site: str = ""


@contextmanager
def open_local(opening: AbstractContextManager[Change], settings: Settings) -> Iterator[OpenedChange]:
    """`opening` is one of the ways in repo/local.py."""
    with opening as change:
        yield OpenedChange(read_change_set(change, settings.review, settings.models, settings.keys))


def ready_reviewers(settings: Settings, deadline: Deadline) -> Reviewers:
    """Fails at once for a missing key, and loads the SDKs while git works."""
    reviewers = Reviewers.named_in(settings.models, settings.keys, deadline)
    Thread(target=reviewers.warm, daemon=True).start()
    return reviewers
