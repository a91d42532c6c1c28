"""Reads a pull request, with the bot's own reviews and threads, in one query."""

import logging
from collections.abc import Sequence
from typing import Any

from pr_verdict.context.documents import Document
from pr_verdict.credentials import masked
from pr_verdict.errors import GitHubError
from pr_verdict.findings import Source
from pr_verdict.github.client import Client
from pr_verdict.github.issues import unlisted_issues
from pr_verdict.github.lookups import compare
from pr_verdict.github.markers import (
    read_review_marker,
    read_thread_marker,
)
from pr_verdict.github.posts import PAGE, POST, every_page, is_own, is_trusted, kind_of, login_of, nodes_of
from pr_verdict.github.pull import Comment, OwnReview, Pull, Thread

log = logging.getLogger(__name__)

DISMISSAL_PREFIX = "pr-verdict: "  # tells the bot's dismissals from those of the person whose token it uses
# GitHub dismisses stale approvals in the name of whoever moved the branch, with one of these or no message.
AUTOMATIC_DISMISSALS = ("The base branch was changed", "The merge-base changed")

OWN_POST = f"{POST} viewerDidAuthor"
LISTS = {
    "reviews": f"reviews(first: 100, after: $after) {{ {PAGE} nodes {{ {OWN_POST} state submittedAt }} }}",
    "reviewThreads": f"""reviewThreads(first: 100, after: $after) {{ {PAGE}
        nodes {{ id isResolved viewerCanResolve comments(first: 100) {{ nodes {{ {OWN_POST} }} }} }} }}""",
    "timelineItems": f"""timelineItems(first: 100, after: $after, itemTypes: [REVIEW_DISMISSED_EVENT]) {{
        {PAGE} nodes {{ ... on ReviewDismissedEvent {{
            actor {{ __typename login }} dismissalMessage previousReviewState
            review {{ fullDatabaseId }} }} }} }}""",
}
FIELDS = f"""title body state isDraft isCrossRepository author {{ __typename login }}
    headRefOid baseRefName baseRefOid baseRef {{ target {{ oid }} }} headRepository {{ pushedAt }}
    comments(last: 100) {{ nodes {{ {OWN_POST} }} }}"""
CONVERSATION = f"comments(first: 100, after: $after) {{ {PAGE} nodes {{ {OWN_POST} }} }}"
ISSUES = "closingIssuesReferences(first: 25) { nodes { number url title body } }"
QUERY = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
    viewer { login } repository(owner: $owner, name: $name) { pullRequest(number: $number) { %s }
    pullRequests(first: 100, states: [OPEN], orderBy: {field: UPDATED_AT, direction: DESC}) {
        nodes { number headRefOid } } } }"""


def read_pull(client: Client, number: int, with_issues: bool = False) -> Pull:
    data = _first_page(client, number, with_issues)
    pull = data["repository"]["pullRequest"]
    reviews, threads, events = (_every_page(client, number, pull, name) for name in LISTS)
    dismissals = {event["review"]["fullDatabaseId"]: event for event in events if _is_by_a_person(event)}
    is_open = pull["state"] == "OPEN"
    viewer = data["viewer"]["login"]
    every_thread = [_thread(node, viewer) for node in threads]
    elsewhere = [each for thread in every_thread if not thread.is_under_a_finding for each in thread.comments]
    issues = nodes_of(pull.get("closingIssuesReferences"))
    addresses = [issue["url"] for issue in issues]
    twins = []
    for other in nodes_of(data["repository"]["pullRequests"]):
        if other["headRefOid"] == pull["headRefOid"] and other["number"] != number:
            twins.append(other["number"])
    return Pull(
        number=number,
        title=masked(pull["title"]),
        body=masked(pull["body"]),
        head=pull["headRefOid"],
        base_branch=pull["baseRefName"],
        # Once merged, the branch holds the change itself; the id that GitHub kept is from before that.
        base_tip=pull["baseRef"]["target"]["oid"] if is_open and pull["baseRef"] else pull["baseRefOid"],
        is_open=is_open,
        author=login_of(pull["author"]),
        is_by_an_app=kind_of(pull["author"]) == "Bot",
        is_draft=pull["isDraft"],
        is_fork=pull["isCrossRepository"],
        pushed=(pull["headRepository"] or {}).get("pushedAt") or "",
        viewer=viewer,
        reviews=[
            own_review(review, viewer, dismissals.get(review["fullDatabaseId"]))
            for review in reviews
            if is_own(review, viewer) and review["state"] != "PENDING"
        ],
        threads=[thread for thread in every_thread if thread.is_under_a_finding],
        comments=[*_comments(pull, viewer), *elsewhere],
        issues=list(map(_issue, issues)),
        unread_issues=unlisted_issues(pull["body"], client.repository, addresses) if with_issues else (),
        twins=twins,
    )


def read_conversation(client: Client, pull: Pull) -> list[Comment]:
    """Every comment outside the threads. `read_pull` brings only the newest."""

    def after(cursor: str | None) -> Any:
        return _ask(client, pull.number, [CONVERSATION], cursor)["repository"]["pullRequest"]["comments"]

    return [_comment(post, pull.viewer) for post in every_page(after(None), after)]


def read_public_pull(client: Client, number: int) -> Pull:
    """What can be had with no token, which GraphQL insists on."""
    pull = client.get(f"read pull request {number}", f"pulls/{number}")
    base, is_open = pull["base"], pull["state"] == "open"
    tip = compare(client, base["ref"], pull["head"]["sha"]).base if is_open else base["sha"]
    title, body = masked(pull["title"]), masked(pull["body"] or "")
    return Pull(number, title, body, pull["head"]["sha"], base["ref"], tip, is_open)


def _first_page(client: Client, number: int, with_issues: bool) -> Any:
    fields = [FIELDS, *LISTS.values()]
    if with_issues:
        try:
            return _ask(client, number, [*fields, ISSUES])
        except GitHubError as error:
            if error.status != 403:
                raise
            log.debug("Asking again without the issues, which the token may not be allowed: %s", error)
    return _ask(client, number, fields)


def _ask(client: Client, number: int, fields: Sequence[str], after: str | None = None) -> Any:
    owner, name = client.repository.split("/")
    query = QUERY % " ".join(fields)
    return client.graphql(
        f"read pull request {number}", query, owner=owner, name=name, number=number, after=after
    )


def _every_page(client: Client, number: int, pull: Any, name: str) -> list[Any]:
    def after(cursor: str) -> Any:
        return _ask(client, number, [LISTS[name]], cursor)["repository"]["pullRequest"][name]

    return every_page(pull[name], after)


def _is_by_a_person(event: Any) -> bool:
    message = event["dismissalMessage"]
    is_typed = message and not message.startswith((DISMISSAL_PREFIX, *AUTOMATIC_DISMISSALS))
    return bool(event["review"] and kind_of(event["actor"]) == "User" and is_typed)


def own_review(review: Any, viewer: str, dismissal: Any = None) -> OwnReview:
    return OwnReview(
        id=int(review["fullDatabaseId"]),
        url=review["url"],
        state=review["state"],
        submitted=review["submittedAt"],
        body=review["body"],
        marker=read_review_marker(review["body"]) if is_trusted(review, viewer) else None,
        dismissed_by=dismissal["actor"]["login"] if dismissal else "",
        dismissed_from=dismissal["previousReviewState"] if dismissal else "",
        dismissed_why=masked(dismissal["dismissalMessage"]) if dismissal else "",
    )


def _thread(node: Any, viewer: str) -> Thread:
    comments = _comments(node, viewer)
    return Thread(node["id"], comments, can_resolve=node["viewerCanResolve"] and not node["isResolved"])


def _comments(parent: Any, viewer: str) -> list[Comment]:
    return [_comment(post, viewer) for post in nodes_of(parent["comments"])]


def _comment(post: Any, viewer: str) -> Comment:
    return Comment(
        id=int(post["fullDatabaseId"]),
        url=post["url"],
        author=login_of(post["author"]),
        body=masked(post["body"]),
        created=post["createdAt"],
        is_bot=is_own(post, viewer) or kind_of(post["author"]) != "User",
        is_edited=bool(post["editor"]),
        marker=read_thread_marker(post["body"]) if is_trusted(post, viewer) else None,
    )


def _issue(node: Any) -> Document:
    return Document(
        f"issue {node['number']}", masked(f"{node['title']}\n\n{node['body']}"), Source(url=node["url"])
    )
