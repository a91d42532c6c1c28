"""A repository's newest pull requests, ten in a request, with what one account posted on them as the bot."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pr_verdict.errors import GitHubError
from pr_verdict.github.client import Client
from pr_verdict.github.markers import is_signed, read_review_marker, read_thread_marker, was_signed
from pr_verdict.github.pull import Comment, OwnReview, Pull, Thread

log = logging.getLogger(__name__)

PULLS_A_REQUEST = 10  # about 100,000 nodes, of the 500,000 that GitHub allows
TOO_SLOW = (502, 504)  # GitHub gives up on a query after 10 s

PAGE = "pageInfo { hasNextPage endCursor }"
ACCOUNT = "{ __typename login }"
POST = f"fullDatabaseId url body createdAt author {ACCOUNT} editor {ACCOUNT}"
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
        for node in _nodes(page):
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
    signers = {_login(post["author"]) for post in posts if is_signed(post["body"])}
    own = [post for post in posts if _is_own(post, bot) and post["state"] != "PENDING"]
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
        reviews=list(map(_review, own)),
        threads=[thread for thread in threads if thread.markers],
    )
    return RecentPull(pull, node["state"].lower(), frozenset(signers - {bot, ""}))


def _every_page(client: Client, pull: Any, name: str) -> list[Any]:
    page = pull[name]
    nodes = _nodes(page)
    while page and page["pageInfo"]["hasNextPage"]:
        data = _ask(client, MORE % LISTS[name], number=pull["number"], after=page["pageInfo"]["endCursor"])
        page = data["pullRequest"][name]
        nodes += _nodes(page)
    return nodes


def _nodes(connection: Any) -> list[Any]:
    """GitHub sends null for what the token may not see."""
    return [node for node in (connection or {}).get("nodes") or () if node]


def _login(account: Any) -> str:
    """With the [bot] that GraphQL drops, since a person may have an App's bare name."""
    if not account:
        return ""
    suffix = "[bot]" if account["__typename"] == "Bot" else ""
    return str(account["login"]).lower().removesuffix("[bot]") + suffix


def _is_own(post: Any, bot: str) -> bool:
    bears_mark = was_signed if _was_tampered_with(post) else is_signed
    return _login(post["author"]) == bot and bears_mark(post["body"])


def _was_tampered_with(post: Any) -> bool:
    return bool(post["editor"]) and _login(post["editor"]) != _login(post["author"])


def _review(post: Any) -> OwnReview:
    return OwnReview(
        id=int(post["fullDatabaseId"]),
        url=post["url"],
        state=post["state"],
        submitted=post["createdAt"],
        body=post["body"],
        marker=None if _was_tampered_with(post) else read_review_marker(post["body"]),
    )


def _thread(node: Any, bot: str) -> Thread:
    """With only the bot's own comments, and of those only the markers."""
    comments = []
    for post in _nodes(node["comments"]):
        if _is_own(post, bot) and not _was_tampered_with(post):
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
