"""A pull request as it stands, with the bot's own reviews and threads."""

from collections.abc import Sequence
from dataclasses import dataclass

from pr_verdict.context.documents import Document
from pr_verdict.github.markers import (
    ReviewMarker,
    ThreadMarker,
)
from pr_verdict.tracking.coverage import scope_of


@dataclass(frozen=True)
class OwnReview:
    id: int
    url: str
    state: str  # APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED
    submitted: str
    body: str
    marker: ReviewMarker | None  # None when it cannot be read or trusted
    dismissed_by: str = ""  # a person who used GitHub's own button
    dismissed_why: str = ""
    dismissed_from: str = ""  # its state until then

    @property
    def scope(self) -> str:
        return self.marker.state.scope if self.marker else ""


@dataclass(frozen=True)
class Comment:
    id: int
    url: str
    author: str
    body: str
    created: str
    is_bot: bool
    is_edited: bool
    marker: ThreadMarker | None  # only on the bot's own


@dataclass(frozen=True)
class Thread:
    id: str
    comments: Sequence[Comment]
    can_resolve: bool  # it is open, and the token may close it

    @property
    def markers(self) -> list[ThreadMarker]:
        return [comment.marker for comment in self.comments if comment.marker]

    @property
    def is_under_a_finding(self) -> bool:
        """The bot also answers questions in threads between people, under no key."""
        return bool(self.markers and self.key)

    @property
    def key(self) -> str:
        """The finding's."""
        return self.markers[0].key

    @property
    def is_closed(self) -> bool:
        """Whether the bot's last word on the finding's state was that it is closed."""
        kinds = [marker.kind for marker in self.markers if marker.kind in ("closed", "reopened")]
        return kinds[-1:] == ["closed"]

    @property
    def is_shown_as_note(self) -> bool:
        moves = [marker.kind for marker in self.markers if marker.kind in ("raised", "eased")]
        if moves:
            return moves[-1] == "eased"
        first = self.markers[0].finding
        return first is not None and first.is_slight


@dataclass(frozen=True)
class Pull:
    number: int
    title: str
    body: str
    head: str
    base_branch: str
    base_tip: str
    is_open: bool
    author: str = ""
    is_by_an_app: bool = False
    is_draft: bool = False
    is_fork: bool = False
    pushed: str = ""  # when the head's repository was last pushed to
    viewer: str = ""
    reviews: Sequence[OwnReview] = ()
    threads: Sequence[Thread] = ()  # under the bot's findings
    comments: Sequence[Comment] = ()  # in other threads, and the newest of those outside any
    issues: Sequence[Document] = ()
    unread_issues: Sequence[str] = ()  # those that the description closes, and GitHub does not list
    twins: Sequence[int] = ()  # other open pull requests with the same head, and so the same status

    @property
    def scope(self) -> str:
        return scope_of(self.head, self.base_branch)

    @property
    def authors_login(self) -> str:
        """As events spell it."""
        return f"{self.author}[bot]" if self.is_by_an_app else self.author

    @property
    def every_comment(self) -> list[Comment]:
        return [*self.comments, *(comment for thread in self.threads for comment in thread.comments)]

    def is_authors(self, comment: Comment) -> bool:
        """A person may have the bare name of the App that opened the pull request."""
        return comment.author == self.author and comment.is_bot == self.is_by_an_app

    def thread_with(self, *comment_ids: int) -> Thread | None:
        """The finding's thread that holds one of these comments."""
        for thread in self.threads:
            if any(comment.id in comment_ids for comment in thread.comments):
                return thread
        return None
