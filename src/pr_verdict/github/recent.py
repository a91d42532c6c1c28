"""A repository's newest pull requests, ten in a request, with what one account posted on them as the bot."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pr_verdict.errors import GitHubError
from pr_verdict.github.client import Client
from pr_verdict.github.markers import is_signed, read_review_marker, read_thread_marker
from pr_verdict.github.posts import PAGE, POST, full_login_of, is_own, is_trusted, nodes_of
from pr_verdict.github.pull import Comment, OwnReview, Pull, Thread

log = logging.getLogger(__name__)

PULLS_A_REQUEST = 10  # about 100,000 nodes, of the 500,000 that GitHub allows
TOO_SLOW = (502, 504)  # GitHub gives up on a query after 10 s

LISTS = {
    "reviews": f"reviews(first: 100, after: $after) {{ {PAGE} nodes {{ {POST} state }} }}",
    "reviewThreads": f"""reviewThreads(first: 100, after: $after) {{ {PAGE}
        nodes {{ id comments(first: 100) {{ nodes {{ {POST} }} }} }} }}""",
}
NEWEST = f"""query($owner: String!, $name: String!, $size: Int!, $older: String, $after: String) {{
    repository(owner: $owner, name: $name) {{
        pullRequests(first: $size, after: $older, orderBy: {{field: CREATED_AT, direction: DESC}}) {{
            {PAGE} nodes {{ number state headRefOid baseRefName {" ".join(LISTS.values())} }} }} }} }}"""
MORE = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) { %s } } }"""


@dataclass(frozen=True)
class RecentPull:
    pull: Pull  # only its reviews and threads are filled in
    state: str  # open, closed or merged
    other_bots: frozenset[str]  # accounts whose reviews bear the mark, and were passed over


def recent_pulls(client: Client, most: int, bot: str) -> Iterator[RecentPull]:
    """Newest first."""
    size, older = PULLS_A_REQUEST, None
    while most > 0:
        try:
            page = _ask(client, NEWEST, size=min(size, most), older=older)["pullRequests"]
        except GitHubError as error:
            if error.status not in TOO_SLOW or size == 1:
                raise
            size = max(1, size // 3)
            log.debug("Asking for %s pull requests at a time: %s", size, error)
            continue
        for node in nodes_of(page):
            yield _recent_pull(client, node, bot.lower())
        if not page["pageInfo"]["hasNextPage"]:
            return
        most -= size
        older = page["pageInfo"]["endCursor"]


def _ask(client: Client, query: str, **variables: object) -> Any:
    owner, name = client.repository.split("/")
    doing = f"read the pull requests of {client.repository}"
    return client.graphql(doing, query, owner=owner, name=name, **variables)["repository"]


def _recent_pull(client: Client, node: Any, bot: str) -> RecentPull:
    posts = _every_page(client, node, "reviews")
    signers = {full_login_of(post["author"]) for post in posts if is_signed(post["body"])}
    own = [post for post in posts if is_own(post, bot) and post["state"] != "PENDING"]
    threads = []
    if own:
        threads = [_thread(thread, bot) for thread in _every_page(client, node, "reviewThreads")]
    pull = Pull(
        number=node["number"],
        title="",
        body="",
        head=node["headRefOid"],
        base_branch=node["baseRefName"],
        base_tip="",
        is_open=node["state"] == "OPEN",
        reviews=[_review(post, bot) for post in own],
        threads=[thread for thread in threads if thread.markers],
    )
    return RecentPull(pull, node["state"].lower(), frozenset(signers - {bot, ""}))


def _every_page(client: Client, pull: Any, name: str) -> list[Any]:
    page = pull[name]
    nodes = nodes_of(page)
    while page and page["pageInfo"]["hasNextPage"]:
        data = _ask(client, MORE % LISTS[name], number=pull["number"], after=page["pageInfo"]["endCursor"])
        page = data["pullRequest"][name]
        nodes += nodes_of(page)
    return nodes


def _review(post: Any, bot: str) -> OwnReview:
    return OwnReview(
        id=int(post["fullDatabaseId"]),
        url=post["url"],
        state=post["state"],
        submitted=post["createdAt"],
        body=post["body"],
        marker=read_review_marker(post["body"]) if is_trusted(post, bot) else None,
    )


def _thread(node: Any, bot: str) -> Thread:
    """With only the bot's own comments, and of those only the markers."""
    comments = []
    for post in nodes_of(node["comments"]):
        if is_trusted(post, bot):
            comment = Comment(
                id=int(post["fullDatabaseId"]),
                url=post["url"],
                author=bot,
                body="",
                created=post["createdAt"],
                is_bot=True,
                is_edited=bool(post["editor"]),
                marker=read_thread_marker(post["body"]),
            )
            comments.append(comment)
    return Thread(node["id"], comments, can_resolve=False)
