"""A pull request, and what people do to it. Tests may also set its fields: `pull.draft = False`."""

from dataclasses import dataclass, field
from typing import Any

from standins.github import anchors
from standins.github.records import Account, Dismissal, IssueComment, Review, ReviewComment, Thread
from standins.github.rules import STATES


@dataclass(eq=False, kw_only=True)
class PullRequest:
    """`by` is an account from `github.person`, `github.app` or `github.bot`; by default, the maintainer."""

    github: Any = field(repr=False)
    number: int
    author: Account
    branch: str
    base: str
    created_at: str
    title: str = "Change the code"
    body: str = ""
    draft: bool = False
    fork: bool = False
    state: str = "open"  # open, closed or merged
    closes: list[dict] = field(default_factory=list)  # issues, each with a number, title and body
    heads: list[str] = field(default_factory=list)
    base_sha: str = ""  # lags behind the base branch until the next push
    pushed_at: str = ""
    reviews: list[Review] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)
    comments: list[IssueComment] = field(default_factory=list)
    dismissals: list[Dismissal] = field(default_factory=list)

    @property
    def url(self):
        return f"{self.github.url}/{self.github.full_name}/pull/{self.number}"

    @property
    def head(self):
        return self.heads[-1]

    @property
    def head_owner(self):
        return self.author if self.fork else self.github.owner

    @property
    def base_tip(self):
        return self.github.repo.resolve(f"refs/heads/{self.base}")

    def push(self, files, message="Change the code", **options):
        return self.force_push(self.github.repo.commit(files, message, parent=self.head, **options))

    def force_push(self, revision):
        repo = self.github.repo
        with self.github.lock:
            self.heads.append(repo.resolve(revision))
            repo.git("update-ref", f"refs/pull/{self.number}/head", self.head)
            if not self.fork:
                repo.git("update-ref", f"refs/heads/{self.branch}", self.head)
            self.base_sha, self.pushed_at = self.base_tip, self.github.tick()
            return self.head

    def move_base(self, files, message="Move the base", **options):
        return self.github.repo.commit(files, message, branch=self.base, **options)

    def rebase(self):
        return self.force_push(self.github.repo.rebase(self.head, self.base_tip))

    def merge_base_in(self):
        return self.force_push(self.github.repo.merge(self.head, self.base_tip))

    def retarget(self, base):
        self.base = base
        self.base_sha = self.base_tip

    def close(self, *, merged=False):
        self.state = "merged" if merged else "closed"

    def comment(self, body, *, by=None):
        self.comments.append(comment := IssueComment(**self._post(body, by)))
        return comment

    def review(self, event="COMMENT", body="", comments=(), *, by=None, commit=None):
        """`event=None` leaves it pending. Each comment is `{"path": ..., "line": ..., "body": ...}`."""
        review = Review(**self._post(body, by), state=STATES[event], commit=commit or self.head)
        self.reviews.append(review)
        for comment in comments:
            thread = Thread(
                id=self.github.new_id(),
                commit=review.commit,
                path=comment["path"],
                side=comment.get("side", "RIGHT"),
                line=comment["line"],
                start_line=comment.get("start_line"),
            )
            self._add_to(thread, comment["body"], review)
            self.threads.append(thread)
        return review

    def reply(self, thread, body, *, by=None):
        return self._add_to(thread, body, self.review(by=by))

    def edit(self, post, body, *, by=None):
        post.body, post.editor, post.updated_at = body, by or self.github.maintainer, self.github.tick()

    def delete(self, comment):
        if isinstance(comment, IssueComment):
            self.comments.remove(comment)
            return
        comment.thread.comments.remove(comment)
        if not comment.thread.comments:
            self.threads.remove(comment.thread)

    def dismiss(self, review, message="Not needed.", *, by=None):
        actor = by or self.github.maintainer
        self.dismissals.append(Dismissal(review, actor, message, review.state, self.github.tick()))
        review.state = "DISMISSED"

    @property
    def review_comments(self):
        return sorted((comment for thread in self.threads for comment in thread.comments), key=lambda c: c.id)

    @property
    def summaries(self):
        """The submitted reviews, without the empty ones that replies make."""
        return [r for r in self.reviews if r.state != "PENDING" and (r.body or r.state != "COMMENTED")]

    @property
    def standing(self):
        """The one review of each account that counts towards merging."""
        verdicts = {"APPROVED", "CHANGES_REQUESTED"}
        counted = verdicts if self.github.dismissal_revives_older else verdicts | {"DISMISSED"}
        newest = {review.author: review for review in self.reviews if review.state in counted}
        return [
            r for r in newest.values() if r.state in verdicts and r.author.permission in ("admin", "write")
        ]

    @property
    def decision(self):
        states = {review.state for review in self.standing}
        return "blocked" if "CHANGES_REQUESTED" in states else "approved" if states else "none"

    @property
    def status(self):
        """The newest commit status of the head, or None."""
        return next(iter(self.github.statuses_of(self.head)), None)

    def diff(self, commit=None):
        commit = commit or self.head
        return self.github.diff(self.github.merge_base(self.base_tip, commit), commit)

    def ever_held(self, commit):
        """GitHub takes reviews of older commits, and of ones that were force-pushed away."""
        git = self.github.repo.git
        return commit in self.heads or commit in git("rev-list", *self.heads, f"^{self.base_tip}").split()

    def current_line(self, thread):
        """The thread's last line at the head, or None if the thread is outdated."""
        if thread.commit == self.head:
            return thread.line
        if thread.side == "LEFT":
            diff = self.diff()
            shown = thread.path in diff.files and diff.hunk_of(thread.path, "LEFT", thread.line)
            return thread.line if shown else None
        since = self.github.diff(thread.commit, self.head)
        return since.follow(thread.path, thread.start_line or thread.line, thread.line)

    def apply_suggestion(self, thread):
        """The file's bytes at the head after the thread's suggestion. Nothing is pushed."""
        last = self.current_line(thread)
        assert last and thread.side == "RIGHT", (
            "GitHub cannot apply a suggestion to outdated or deleted lines"
        )
        first = last - (thread.line - (thread.start_line or thread.line))
        return anchors.apply_suggestion(
            self.github.repo.read(thread.path, self.head), first, last, thread.body
        )

    def _post(self, body, by):
        github = self.github
        author = by or github.maintainer
        return {
            "id": github.new_id(),
            "pull": self,
            "author": author,
            "body": body,
            "created_at": github.tick(),
        }

    def _add_to(self, thread, body, review):
        post = self._post(body, review.author) | {"created_at": review.created_at}
        thread.comments.append(comment := ReviewComment(**post, review=review, thread=thread))
        return comment
