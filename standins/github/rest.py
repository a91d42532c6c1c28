"""The REST routes that the product uses."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlencode

from standins.github import rules, shapes
from standins.github.records import Reaction, Token
from standins.github.wire import Refusal, Reply, Request, inaccessible, not_found

DEFAULT_PAGE, LARGEST_PAGE = 30, 100
MOST_COMPARED_COMMITS, MOST_COMPARED_FILES = 250, 300


@dataclass(frozen=True)
class Route:
    method: str
    template: str  # as GitHub's OpenAPI description spells it, after /repos/{owner}/{repo}
    scope: str
    handler: Callable

    def match(self, request):
        """The repository's name or id and the template's values, or None."""
        pattern = re.sub(r"\{\w+_(id|number)\}", r"(\\d+)", self.template)
        pattern = re.sub(r"\{\w+\}", "(.+)", pattern)
        found = re.fullmatch(
            rf"/(?:repos/([^/]+/[^/]+)|repositories/{shapes.REPO_ID}){pattern}", request.path
        )
        return found.groups() if found and request.method == self.method else None


@dataclass
class Call:
    github: Any
    token: Token
    request: Request

    def pull(self, number):
        if int(number) not in self.github.pulls:
            raise not_found()
        return self.github.pulls[int(number)]

    def review_comments(self):
        comments = (comment for pull in self.github.pulls.values() for comment in pull.review_comments)
        return [comment for comment in comments if comment.review.state != "PENDING"]

    def page(self, items, shape):
        query = self.request.query
        size, number = min(int(query.get("per_page", DEFAULT_PAGE)), LARGEST_PAGE), int(query.get("page", 1))
        reply = Reply(200, [shape(item) for item in items[(number - 1) * size : number * size]])
        if number * size < len(items):
            path = re.sub(r"^/repos/[^/]+/[^/]+", f"/repositories/{shapes.REPO_ID}", self.request.path)
            url = f"{self.github.api_url}{path}?{urlencode(query | {'page': number + 1})}"
            reply.headers["Link"] = f'<{url}>; rel="next"'
        return reply


def serve(github, token, request):
    for route in github.routes:
        if found := route.match(request):
            name, *values = found
            if name and name.lower() != github.full_name.lower():
                break
            reads = request.method == "GET"
            public = reads and not github.private
            if not (public or token.allows(route.scope, "read" if reads else "write")):
                raise Refusal(403, inaccessible(token))
            return route.handler(Call(github, token, request), *values)
    raise not_found()


def _find(posts, post_id):
    for post in posts:
        if post.id == int(post_id):
            return post
    raise not_found()


def compare(call, basehead):
    github, query = call.github, call.request.query
    names = basehead.split("...")
    revisions = [github.repo.resolve(name.split(":")[-1]) for name in names]
    if len(revisions) != 2 or None in revisions:
        raise not_found()
    base, head = revisions
    if not (ancestor := github.merge_base(base, head)):
        raise Refusal(404, f"No common ancestor between {names[0]} and {names[1]}.")
    ahead = github.repo.git("rev-list", "--reverse", f"{base}..{head}").split()
    paged = "page" in query or "per_page" in query
    shown = call.page(ahead, str) if paged else Reply(200, ahead[:MOST_COMPARED_COMMITS])
    body = shapes.comparison(github, base, head, ancestor, len(ahead), shown.body)
    if query.get("page", "1") == "1":
        diff = github.diff(ancestor, head)
        paths = list(diff.files)[:MOST_COMPARED_FILES]
        body["files"] = [shapes.changed_file(github, diff, head, path) for path in paths]
    return Reply(200, body, shown.headers)


def list_pulls(call):
    state, head = call.request.query.get("state", "open"), call.request.query.get("head", "")
    pulls = [
        pull
        for pull in reversed(call.github.pulls.values())
        if state in ("all", "open" if pull.state == "open" else "closed")
        # GitHub ignores a filter that names no owner.
        and (":" not in head or head == f"{pull.head_owner.login}:{pull.branch}")
    ]
    return call.page(pulls, shapes.pull_summary)


def get_pull(call, number):
    return Reply(200, shapes.pull(call.pull(number)))


def create_review(call, number):
    pull, sent = call.pull(number), call.request.json
    rules.check_review(pull, call.token, sent)
    content = sent.get("event"), sent.get("body", ""), sent.get("comments", [])
    return Reply(
        200, shapes.review(pull.review(*content, by=call.token.account, commit=sent.get("commit_id")))
    )


def update_review(call, number, review_id):
    review, body = _find(call.pull(number).reviews, review_id), call.request.json.get("body", "")
    rules.check_body("PullRequestReview", body)
    review.pull.edit(review, body, by=call.token.account)
    return Reply(200, shapes.review(review))


def get_file(call, path):
    repo, path = call.github.repo, unquote(path)
    commit = repo.resolve(call.request.query.get("ref", "HEAD"))
    if not commit or not repo.git("ls-tree", commit, "--", path):
        raise not_found()
    content = repo.read(path, commit)
    url = f"{call.github.api_url}/repos/{call.github.full_name}/contents/{path}"
    links = {"self": url, "git": None, "html": None}
    about = {"type": "file", "name": path.rpartition("/")[2], "path": path, "size": len(content)}
    about |= {"sha": repo.git("rev-parse", f"{commit}:{path}").strip(), "url": url, "_links": links}
    about |= dict.fromkeys(("git_url", "html_url", "download_url"))
    return Reply(200, about | {"encoding": "base64", "content": base64.encodebytes(content).decode()})


def delete_review(call, number, review_id):
    pull = call.pull(number)
    review = _find(pull.reviews, review_id)
    if review.state != "PENDING":
        raise rules.unprocessable("Can not delete a non-pending pull request review")
    if review.author is not call.token.account:
        raise not_found()
    for thread in review.threads:
        pull.threads.remove(thread)
    pull.reviews.remove(review)
    return Reply(200, shapes.review(review))


def dismiss_review(call, number, review_id):
    review, message = _find(call.pull(number).reviews, review_id), call.request.json.get("message")
    rules.check_dismissal(review, call.token, message)
    review.pull.dismiss(review, message, by=call.token.account)
    return Reply(200, shapes.review(review))


def create_reply(call, number, comment_id):
    parent, body = _find(call.pull(number).review_comments, comment_id), call.request.json.get("body", "")
    rules.check_reply(parent, call.token, body)
    return Reply(201, shapes.review_comment(parent.pull.reply(parent.thread, body, by=call.token.account)))


def delete_review_comment(call, comment_id):
    comment = _find(call.review_comments(), comment_id)
    comment.pull.delete(comment)
    return Reply(204)


def list_review_comments(call):
    query = call.request.query
    by_update = query.get("sort") == "updated"
    comments = sorted(
        call.review_comments(),
        key=lambda comment: ((by_update and comment.updated_at) or comment.created_at, comment.id),
        reverse="sort" in query and query.get("direction") == "desc",  # ignored without `sort`
    )
    return call.page(comments, shapes.review_comment)


def create_comment(call, number):
    pull, body = call.pull(number), call.request.json.get("body", "")
    rules.check_body("IssueComment", body)
    return Reply(201, shapes.issue_comment(pull.comment(body, by=call.token.account)))


def react_to_comment(call, comment_id):
    comments = (comment for pull in call.github.pulls.values() for comment in pull.comments)
    return _react(call, _find(comments, comment_id))


def react_to_review_comment(call, comment_id):
    return _react(call, _find(call.review_comments(), comment_id))


def _react(call, comment):
    github, author, content = call.github, call.token.account, call.request.json.get("content")
    rules.check_reaction(content)
    for reaction in comment.reactions:
        if (reaction.author, reaction.content) == (author, content):
            return Reply(200, shapes.reaction(github, reaction))
    comment.reactions.append(Reaction(github.new_id(), author, content, github.tick()))
    return Reply(201, shapes.reaction(github, comment.reactions[-1]))


def create_status(call, sha):
    github, sent = call.github, call.request.json
    rules.check_status(github.repo, sha, sent)
    details = {name: sent.get(name) for name in ("description", "target_url")}
    status = github.set_status(
        sha, sent["state"], sent.get("context", "default"), **details, by=call.token.account
    )
    return Reply(201, shapes.status(github, status))


def list_statuses(call, ref):
    statuses = call.github.statuses_of(call.github.repo.resolve(ref))
    return call.page(statuses, lambda status: shapes.status(call.github, status))


def get_permission(call, login):
    if not (account := call.github.accounts.get(login)):
        raise Refusal(404, f"{login} is not a user")
    return Reply(200, shapes.permission(call.github, account))


PULL = "/pulls/{pull_number}"
ROUTES = (
    Route("GET", "/compare/{basehead}", "contents", compare),
    Route("GET", "/pulls", "pull_requests", list_pulls),
    Route("GET", PULL, "pull_requests", get_pull),
    Route("POST", PULL + "/reviews", "pull_requests", create_review),
    Route("PUT", PULL + "/reviews/{review_id}", "pull_requests", update_review),
    Route("GET", "/contents/{path}", "contents", get_file),
    Route("DELETE", PULL + "/reviews/{review_id}", "pull_requests", delete_review),
    Route("PUT", PULL + "/reviews/{review_id}/dismissals", "pull_requests", dismiss_review),
    Route("POST", PULL + "/comments/{comment_id}/replies", "pull_requests", create_reply),
    Route("GET", "/pulls/comments", "pull_requests", list_review_comments),
    Route("DELETE", "/pulls/comments/{comment_id}", "pull_requests", delete_review_comment),
    Route("POST", "/pulls/comments/{comment_id}/reactions", "pull_requests", react_to_review_comment),
    Route("POST", "/issues/{issue_number}/comments", "pull_requests", create_comment),
    Route("POST", "/issues/comments/{comment_id}/reactions", "pull_requests", react_to_comment),
    Route("POST", "/statuses/{sha}", "statuses", create_status),
    Route("GET", "/commits/{ref}/statuses", "statuses", list_statuses),
    Route("GET", "/collaborators/{username}/permission", "metadata", get_permission),
)
