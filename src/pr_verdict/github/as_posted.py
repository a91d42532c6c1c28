"""What one account posted on a pull request as the bot, for a reader who holds some other token.

Only the login counts here. The reader's own posts are a stranger's.
"""

from dataclasses import dataclass
from typing import Any

from pr_verdict.github.client import Client
from pr_verdict.github.markers import is_signed, read_thread_marker
from pr_verdict.github.posts import PAGE, POST, every_page, full_login_of, is_own, is_trusted, nodes_of
from pr_verdict.github.pull import Comment, Pull, Thread
from pr_verdict.github.pull_query import own_review

LISTS = {
    "reviews": f"reviews(first: 100, after: $after) {{ {PAGE} nodes {{ {POST} state submittedAt }} }}",
    "reviewThreads": f"""reviewThreads(first: 100, after: $after) {{ {PAGE}
        nodes {{ id comments(first: 100) {{ nodes {{ {POST} }} }} }} }}""",
}
FIELDS = f"""number state author {{ __typename login }} headRefOid baseRefOid baseRefName
    {" ".join(LISTS.values())}"""
QUERY = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
    viewer { login } repository(owner: $owner, name: $name) { pullRequest(number: $number) { %s } } }"""


@dataclass(frozen=True)
class PostedPull:
    pull: Pull  # with no title or description, and in its threads only the bot's comments
    state: str  # open, closed or merged
    other_bots: frozenset[str]  # accounts whose reviews bear the mark, and were passed over
    is_readers_own: bool = False


def read_as_posted(client: Client, number: int, bot: str) -> PostedPull:
    data = _ask(client, number, FIELDS)
    return as_posted(client, data["repository"]["pullRequest"], bot, reader=data["viewer"]["login"])


def as_posted(client: Client, node: Any, bot: str, reader: str = "") -> PostedPull:
    """`node` holds `FIELDS`."""

    def whole_list(name: str) -> list[Any]:
        def after(cursor: str) -> Any:
            return _ask(client, node["number"], LISTS[name], cursor)["repository"]["pullRequest"][name]

        return every_page(node[name], after)

    posts = whole_list("reviews")
    own = [post for post in posts if is_own(post, bot) and post["state"] != "PENDING"]
    threads = [_thread(thread, bot) for thread in whole_list("reviewThreads")] if own else []
    author = full_login_of(node["author"])
    pull = Pull(
        number=node["number"],
        title="",
        body="",
        head=node["headRefOid"],
        base_branch=node["baseRefName"],
        base_tip=node["baseRefOid"],
        is_open=node["state"] == "OPEN",
        author=author,
        reviews=[own_review(post, bot) for post in own],
        threads=[thread for thread in threads if thread.is_under_a_finding],
    )
    signers = {full_login_of(post["author"]) for post in posts if is_signed(post["body"])}
    return PostedPull(
        pull=pull,
        state=node["state"].lower(),
        other_bots=frozenset(signers - {bot.lower(), ""}),
        is_readers_own=bool(author) and author == reader.lower(),
    )


def _ask(client: Client, number: int, fields: str, after: str | None = None) -> Any:
    owner, name = client.repository.split("/")
    doing = f"read pull request {number}"
    return client.graphql(doing, QUERY % fields, owner=owner, name=name, number=number, after=after)


def _thread(node: Any, bot: str) -> Thread:
    comments = []
    for post in nodes_of(node["comments"]):
        if is_trusted(post, bot):
            comment = Comment(
                id=int(post["fullDatabaseId"]),
                url=post["url"],
                author=bot,
                body=post["body"],
                created=post["createdAt"],
                is_bot=True,
                is_edited=bool(post["editor"]),
                marker=read_thread_marker(post["body"]),
            )
            comments.append(comment)
    return Thread(node["id"], comments, can_resolve=False)
