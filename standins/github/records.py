"""What GitHub stores, as plain data."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Account:
    id: int
    login: str
    role: str = "write"  # admin, maintain, write, triage, read or none

    @property
    def is_bot(self):
        return self.login.endswith("[bot]")

    @property
    def permission(self):
        return {"maintain": "write", "triage": "read"}.get(self.role, self.role)


@dataclass(eq=False)
class Token:
    value: str
    kind: str  # actions, app or pat
    account: Account
    permissions: dict[str, str]

    def allows(self, scope, level):
        if self.kind == "pat" and level == "write" and scope != "pull_requests":
            return self.permissions[scope] == "write" and self.account.permission in ("admin", "write")
        return scope == "metadata" or self.permissions[scope] in (level, "write")


@dataclass(eq=False, kw_only=True)
class Post:
    id: int
    pull: Any = field(repr=False)
    author: Account
    body: str
    created_at: str
    updated_at: str | None = None
    editor: Account | None = None
    reactions: list["Reaction"] = field(default_factory=list)


class IssueComment(Post):
    @property
    def url(self):
        return f"{self.pull.url}#issuecomment-{self.id}"


@dataclass(eq=False, kw_only=True)
class Review(Post):
    state: str  # PENDING, COMMENTED, APPROVED, CHANGES_REQUESTED or DISMISSED
    commit: str

    @property
    def url(self):
        return f"{self.pull.url}#pullrequestreview-{self.id}"

    @property
    def threads(self):
        return [thread for thread in self.pull.threads if thread.comments[0].review is self]


@dataclass(eq=False, kw_only=True)
class ReviewComment(Post):
    review: Review = field(repr=False)
    thread: "Thread" = field(repr=False)

    @property
    def url(self):
        return f"{self.pull.url}#discussion_r{self.id}"


@dataclass(eq=False, kw_only=True)
class Thread:
    """The lines are those of `commit`; `pull.current_line(thread)` follows them to the head."""

    id: int
    commit: str
    path: str
    side: str
    line: int
    start_line: int | None
    comments: list[ReviewComment] = field(default_factory=list)
    resolved: bool = False

    @property
    def body(self):
        return self.comments[0].body


@dataclass(eq=False)
class Dismissal:
    review: Review
    actor: Account
    message: str
    previous_state: str
    created_at: str


@dataclass(eq=False)
class Reaction:
    id: int
    author: Account
    content: str
    created_at: str


@dataclass(eq=False, kw_only=True)
class Status:
    id: int
    sha: str
    state: str
    context: str
    description: str | None
    target_url: str | None
    creator: Account
    created_at: str
