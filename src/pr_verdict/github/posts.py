"""Reads accounts and posts as GraphQL gives them, and says which posts are the bot's own word."""

from collections.abc import Callable
from typing import Any

from pr_verdict.github.markers import is_signed, was_signed

ACTIONS_BOT = "github-actions[bot]"
PAGE = "pageInfo { hasNextPage endCursor }"
POST = "fullDatabaseId url body createdAt author { __typename login } editor { login }"


def nodes_of(connection: Any) -> list[Any]:
    """GitHub sends null for what the token may not see."""
    return [node for node in (connection or {}).get("nodes") or () if node]


def every_page(page: Any, after: Callable[[str], Any]) -> list[Any]:
    """The nodes of a list, given its first page and a way to get the page after a cursor."""
    nodes = nodes_of(page)
    while page and page["pageInfo"]["hasNextPage"]:
        page = after(page["pageInfo"]["endCursor"])
        nodes += nodes_of(page)
    return nodes


def login_of(account: Any) -> str:
    return str(account["login"]) if account else ""


def kind_of(account: Any) -> str:
    return str(account["__typename"]) if account else ""


def full_login_of(account: Any) -> str:
    """In lower case and with the [bot] that GraphQL drops, since a person may have an App's bare name."""
    suffix = "[bot]" if kind_of(account) == "Bot" else ""
    return login_of(account).lower().removesuffix("[bot]") + suffix


def is_own(post: Any, bot: str) -> bool:
    # `viewerDidAuthor` is not known to hold for an App, so the login counts too.
    is_by_the_bot = post.get("viewerDidAuthor") or full_login_of(post["author"]) == bot.lower()
    bears_mark = was_signed if _was_tampered_with(post) else is_signed
    return bool(is_by_the_bot) and bears_mark(post["body"])


def is_trusted(post: Any, bot: str) -> bool:
    return is_own(post, bot) and not _was_tampered_with(post)


def _was_tampered_with(post: Any) -> bool:
    """People with write access can edit the bot's posts."""
    return bool(post["editor"]) and login_of(post["editor"]) != login_of(post["author"])
