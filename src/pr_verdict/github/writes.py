"""Everything that the bot can write to a pull request, as plain data. writer.py carries these out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pr_verdict.github.status import Status
from pr_verdict.review.decide import ReviewEvent


@dataclass(frozen=True)
class PostReview:
    commit: str
    event: ReviewEvent
    run: str  # in its marker
    body: str
    comments: Sequence[Mapping[str, object]]
    body_without_comments: str  # for when GitHub refuses them


@dataclass(frozen=True)
class EditReview:
    id: int
    url: str
    body: str


@dataclass(frozen=True)
class DismissReview:
    id: int
    why: str


@dataclass(frozen=True)
class SetStatus:
    commit: str
    status: Status
    twins: Sequence[int] = ()  # pull requests that share the status, and whose failure it must not hide


@dataclass(frozen=True)
class ReplyInThread:
    first_comment: int
    body: str


@dataclass(frozen=True)
class ResolveThread:
    id: str


@dataclass(frozen=True)
class DeleteComment:
    id: int


@dataclass(frozen=True)
class PostComment:
    body: str


@dataclass(frozen=True)
class Acknowledge:
    """A reaction to a command."""

    comment: int
    is_in_thread: bool


Write = DismissReview | SetStatus | ReplyInThread | ResolveThread | DeleteComment | PostComment | Acknowledge
