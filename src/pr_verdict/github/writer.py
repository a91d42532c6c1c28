"""Carries out writes to one pull request. Nothing else in the program writes to GitHub."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

from pr_verdict.errors import GitHubError, tolerating
from pr_verdict.github.client import Client, RateLimitedError
from pr_verdict.github.markers import read_thread_marker
from pr_verdict.github.pull import OwnReview
from pr_verdict.github.pull_query import DISMISSAL_PREFIX, read_pull
from pr_verdict.github.status import read_statuses, status_fields
from pr_verdict.github.writes import (
    Acknowledge,
    DeleteComment,
    DismissReview,
    EditReview,
    PostComment,
    PostReview,
    ReplyInThread,
    ResolveThread,
    SetStatus,
    Write,
)

log = logging.getLogger(__name__)

SETTLING = 5  # times the usual wait before a retry: a review that timed out may still be appearing
VERDICT_REFUSALS = ("not permitted to approve", "your own pull request")
RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }"
NO_STATUS_PERMISSION = "The token may not set the pr-verdict status. Give it statuses: write."


class VerdictRefusedError(GitHubError):
    """GitHub takes no approval, or no block, from this account. It would take a comment."""


class Posted(NamedTuple):
    id: int
    url: str


class Writer:
    def __init__(self, client: Client, number: int, *, dry_run: bool) -> None:
        self._client = client
        self._number = number
        self._dry_run = dry_run
        self.warnings: list[str] = []  # what could not be written, and does not fail the run

    def carry_out(self, writes: Iterable[Write]) -> None:
        for write in () if self._dry_run else writes:
            self._write(write)

    def post_review(self, review: PostReview) -> Posted:
        """Posts the review exactly once."""
        if self._dry_run:
            return Posted(0, "")
        sending = _Sending(self._client, self._number, review)
        while True:
            try:
                return self._client.retrying(sending.send, patience=SETTLING)
            except GitHubError as error:
                is_refused = error.status == 422
                if is_refused and any(refusal in error.reason for refusal in VERDICT_REFUSALS):
                    raise VerdictRefusedError(str(error), error.status, error.reason) from None
                if is_refused and sending.comments and "pending review" not in error.reason:
                    log.debug("Posting again with the inline comments in the body")
                    sending.comments = []  # GitHub does not say which it refused; the body takes them all
                elif error.status not in (401, 403, 404) and (posted := sending.find()):
                    return posted
                else:
                    raise

    def edit_review(self, edit: EditReview) -> None:
        path = f"pulls/{self._number}/reviews/{edit.id}"
        if not self._dry_run:
            self._client.write("bring its review up to date", "PUT", path, {"body": edit.body})

    def _write(self, write: Write) -> None:
        client, number = self._client, self._number
        match write:
            case DismissReview():
                self._dismiss(write)
            case SetStatus():
                self._set_status(write)
            case ReplyInThread(first_comment, body):
                path = f"pulls/{number}/comments/{first_comment}/replies"
                client.write_once("reply in a thread", "POST", path, {"body": body})
            case PostComment(body):
                client.write_once("reply to the command", "POST", f"issues/{number}/comments", {"body": body})
            case ResolveThread(thread):
                with tolerating(GitHubError):  # it takes contents: write, which a reviewer need not have
                    client.graphql("resolve a thread", RESOLVE, id=thread)
            case DeleteComment(comment):
                with tolerating(GitHubError):  # another run may have got there first
                    client.write_once(
                        "delete a repeated comment", "DELETE", f"pulls/comments/{comment}", None
                    )
            case Acknowledge(comment, is_in_thread):
                path = f"{'pulls' if is_in_thread else 'issues'}/comments/{comment}/reactions"
                with tolerating(GitHubError):  # a courtesy, which must not stand in the way of the command
                    client.write_once("react", "POST", path, {"content": "eyes"})

    def _dismiss(self, write: DismissReview) -> None:
        path = f"pulls/{self._number}/reviews/{write.id}/dismissals"
        try:
            self._client.write(
                "dismiss its earlier review", "PUT", path, {"message": DISMISSAL_PREFIX + write.why}
            )
        except GitHubError as error:
            # Another run, a person or a request that seemed to fail may have got there first.
            reviews = read_pull(self._client, self._number).reviews
            if any(review.id == write.id and review.state == "DISMISSED" for review in reviews):
                return
            if error.status not in (403, 422):
                raise
            cure = "Dismiss it by hand, or let the bot do so: pull-requests: write, and the branch's rules."
            raise GitHubError(
                f"GitHub refused to dismiss the bot's earlier review: {error.reason}. {cure}"
            ) from None

    def _set_status(self, write: SetStatus) -> None:
        for twin in write.twins if write.status.state == "success" else ():
            theirs = read_statuses(self._client, write.commit, twin)
            if theirs and theirs[0].state != "success":
                self.warnings.append(
                    f"Pull request {twin} has the same head and has not passed, so the status stays as it is."
                )
                return
        fields = status_fields(self._number, write.status)
        try:
            self._client.write("set the status", "POST", f"statuses/{write.commit}", fields)
        except GitHubError as error:
            if error.status not in (403, 404):
                raise
            self.warnings.append(NO_STATUS_PERMISSION)


class _Sending:
    """The attempts to post one review. After one that may have gone through, it looks before it sends."""

    def __init__(self, client: Client, number: int, review: PostReview) -> None:
        self._client = client
        self._number = number
        self._review = review
        self._may_exist = False
        self.comments = list(review.comments)

    def send(self) -> Posted:
        if posted := self.find():
            return posted
        review = self._review
        body = review.body if self.comments else review.body_without_comments
        request = {"commit_id": review.commit, "event": review.event, "body": body, "comments": self.comments}
        self._may_exist = True
        try:
            reply = self._client.write_once(
                "post the review", "POST", f"pulls/{self._number}/reviews", request
            )
        except RateLimitedError:
            self._may_exist = False
            raise
        return Posted(reply.get("id", 0), reply.get("html_url", ""))

    def find(self) -> Posted | None:
        if not self._may_exist:
            return None
        pull = read_pull(self._client, self._number)
        for own in pull.reviews:
            if own.marker and own.marker.run == self._review.run:
                self._make_whole(own, {thread.key for thread in pull.threads})
                return Posted(own.id, own.url)
        return None

    def _make_whole(self, own: OwnReview, keys_with_threads: set[str]) -> None:
        """A failed request can leave the review without its comments. Its body must then say it all."""
        markers = [read_thread_marker(str(comment["body"])) for comment in self._review.comments]
        if any(marker and marker.key not in keys_with_threads for marker in markers):
            path, body = f"pulls/{self._number}/reviews/{own.id}", self._review.body_without_comments
            with tolerating(GitHubError):  # the verdict stands, and the job summary has it all
                self._client.write("complete its review", "PUT", path, {"body": body})
