"""The REST routes that the peers use and the product does not."""

import base64
import hashlib
from typing import Any

from benchmarks.harness.changes import File
from standins.github import anchors, shapes
from standins.github.pulls import PullRequest
from standins.github.rest import PULL, Call, Route
from standins.github.wire import Reply, not_found, unprocessable
from standins.repos import GitError

ISSUE = "/issues/{issue_number}"
MOST_LISTED_COMMITS = 250


class PeerRoutes:
    """The long lists are made beforehand, so that no peer waits for the stand-in's own git."""

    def __init__(self, pull: PullRequest, files: list[File]) -> None:
        self._pull, self._github = pull, pull.github
        github, diff = pull.github, pull.diff()
        self._files = [
            shapes.changed_file(github, diff, pull.head, file.path)
            | {"sha": hashlib.sha1(file.path.encode()).hexdigest()}
            | ({"patch": file.patch.removesuffix("\n")} if file.patch else {})
            for file in files
        ]
        ahead = github.repo.git("rev-list", "--reverse", f"{pull.base_sha}..{pull.head}").split()
        listed = ahead[:MOST_LISTED_COMMITS]
        self._comparison = shapes.comparison(
            github, pull.base_sha, pull.head, pull.base_sha, len(ahead), listed
        )
        self._details = shapes.pull(pull)
        self._details["issue_url"] = f"{github.api_url}/repos/{github.full_name}/issues/{pull.number}"
        self._labels: list[dict[str, Any]] = []

    def install(self) -> None:
        pull, comparison = self._pull, self._comparison
        handlers = {
            ("GET", ""): lambda call: Reply(200, shapes.repository(self._github)),
            ("GET", "/languages"): lambda call: Reply(200, {"Python": 1}),
            ("GET", "/contents/{path}"): self._contents,
            ("GET", "/branches/{branch}"): self._branch,
            ("GET", "/commits/{ref}"): lambda call, _: Reply(200, comparison["base_commit"]),
            ("GET", "/compare/{basehead}"): lambda call, _: Reply(200, comparison),
            ("GET", PULL): lambda call, _: Reply(200, self._details),
            ("GET", PULL + "/files"): lambda call, _: call.page(self._files, dict),
            ("GET", PULL + "/commits"): lambda call, _: call.page(comparison["commits"], dict),
            ("GET", PULL + "/reviews"): lambda call, _: call.page(pull.reviews, shapes.review),
            ("GET", PULL + "/comments"): lambda call, _: call.page(
                pull.review_comments, shapes.review_comment
            ),
            ("POST", PULL + "/comments"): self._comment_on_line,
            ("GET", ISSUE + "/comments"): lambda call, _: call.page(pull.comments, shapes.issue_comment),
            ("PATCH", "/issues/comments/{comment_id}"): self._edit_comment,
            ("DELETE", "/issues/comments/{comment_id}"): self._delete_comment,
            ("GET", ISSUE + "/labels"): lambda call, _: call.page(self._labels, dict),
            ("PUT", ISSUE + "/labels"): self._set_labels,
        }
        self._github.routes[:0] = [Route(*key, "pull_requests", handler) for key, handler in handlers.items()]

    def _contents(self, call: Call, path: str) -> Reply:
        try:
            content = self._github.repo.read(path, call.request.query.get("ref", "HEAD"))
        except GitError:
            raise not_found() from None
        encoded = {"encoding": "base64", "content": base64.b64encode(content).decode(), "size": len(content)}
        return Reply(200, {"type": "file", "path": path, "name": path.rpartition("/")[2], **encoded})

    def _branch(self, call: Call, name: str) -> Reply:
        return Reply(200, {"name": name, "commit": {"sha": self._github.repo.resolve(name)}})

    def _comment_on_line(self, call: Call, _: str) -> Reply:
        if error := anchors.anchor_error(self._pull.diff(), call.request.json, old_wording=False):
            raise unprocessable(error)
        review = self._pull.review(comments=[call.request.json], by=call.token.account)
        return Reply(201, shapes.review_comment(review.threads[0].comments[0]))

    def _comment(self, comment_id: str) -> Any:
        return next(comment for comment in self._pull.comments if comment.id == int(comment_id))

    def _edit_comment(self, call: Call, comment_id: str) -> Reply:
        self._pull.edit(self._comment(comment_id), call.request.json["body"], by=call.token.account)
        return Reply(200, shapes.issue_comment(self._comment(comment_id)))

    def _delete_comment(self, call: Call, comment_id: str) -> Reply:
        self._pull.delete(self._comment(comment_id))
        return Reply(204)

    def _set_labels(self, call: Call, _: str) -> Reply:
        self._labels = call.request.json
        return Reply(200, self._labels)
