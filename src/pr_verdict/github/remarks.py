"""What maintainers said in earlier pull requests about the files now changed."""

import logging
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pr_verdict.context.documents import Remark
from pr_verdict.credentials import masked
from pr_verdict.errors import GitHubError
from pr_verdict.github.client import Client
from pr_verdict.github.commands import parse_command
from pr_verdict.github.lookups import CAN_WRITE, permission_of
from pr_verdict.github.markers import is_signed, read_thread_marker
from pr_verdict.github.pull import Pull
from pr_verdict.text import squeeze

log = logging.getLogger(__name__)

AUTHORS_CHECKED = 2  # each takes a request, and a first review makes ten at most
REMARKS_SHOWN = 15
SHORTEST_REMARK = 20  # characters; "Done" and "Thanks" teach nothing


def recent_comments(client: Client) -> list[Any]:
    """The repository's newest review comments. A review goes on without them."""
    newest = {"sort": "created", "direction": "desc", "per_page": 100}
    try:
        comments = client.get("read earlier comments", "pulls/comments", attempts=1, **newest)
    except GitHubError as error:
        log.debug("Going on without maintainers' earlier comments: %s", error)
        return []
    return comments if isinstance(comments, list) else []


def remarks(client: Client, pull: Pull, comments: Sequence[Any], paths: Collection[str]) -> list[Remark]:
    dismissed, spoken = [], []
    for comment in comments:
        user, body = comment["user"] or {}, comment["body"]
        if comment["path"] not in paths or comment["pull_request_url"].endswith(f"/{pull.number}"):
            continue
        if is_signed(body):
            is_own = user.get("login", "").removesuffix("[bot]") == pull.viewer.removesuffix("[bot]")
            if is_own and (marker := read_thread_marker(body)) and marker.why:
                dismissed.append(Remark(comment["path"], marker.by, marker.why, marker.title))
        elif user.get("type") == "User" and len(body) >= SHORTEST_REMARK and not parse_command(body):
            spoken.append(
                (comment["author_association"], Remark(comment["path"], user["login"], squeeze(masked(body))))
            )
    likeliest = sorted(spoken, key=lambda pair: pair[0] not in ("OWNER", "MEMBER", "COLLABORATOR"))
    authors = list(dict.fromkeys(remark.author for _, remark in likeliest))[:AUTHORS_CHECKED]
    with ThreadPoolExecutor(AUTHORS_CHECKED) as pool:
        access = dict(
            zip(authors, pool.map(lambda author: _surely_writes(client, author), authors), strict=True)
        )
    return [*dismissed, *(remark for _, remark in spoken if access.get(remark.author))][:REMARKS_SHOWN]


def _surely_writes(client: Client, login: str) -> bool:
    try:
        return permission_of(client, login, attempts=1) in CAN_WRITE
    except GitHubError as error:
        log.debug("Leaving out what %s said earlier: %s", login, error)
        return False
