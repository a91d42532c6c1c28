"""A repository's newest pull requests, ten in a request, with what one account posted on them as the bot."""

import logging
from collections.abc import Iterator

from pr_verdict.errors import GitHubError
from pr_verdict.github.as_posted import FIELDS, PostedPull, as_posted
from pr_verdict.github.client import Client
from pr_verdict.github.posts import PAGE, nodes_of

log = logging.getLogger(__name__)

PULLS_A_REQUEST = 10  # about 100,000 nodes, of the 500,000 that GitHub allows
TOO_SLOW = (502, 504)  # GitHub gives up on a query after 10 s
NEWEST = f"""query($owner: String!, $name: String!, $size: Int!, $older: String, $after: String) {{
    repository(owner: $owner, name: $name) {{
        pullRequests(first: $size, after: $older, orderBy: {{field: CREATED_AT, direction: DESC}}) {{
            {PAGE} nodes {{ {FIELDS} }} }} }} }}"""


def recent_pulls(client: Client, most: int, bot: str) -> Iterator[PostedPull]:
    """Newest first."""
    owner, name = client.repository.split("/")
    doing = f"read the pull requests of {client.repository}"
    size, older = PULLS_A_REQUEST, None
    while most > 0:
        try:
            data = client.graphql(doing, NEWEST, owner=owner, name=name, size=min(size, most), older=older)
        except GitHubError as error:
            if error.status not in TOO_SLOW or size == 1:
                raise
            size = max(1, size // 3)
            log.debug("Asking for %s pull requests at a time: %s", size, error)
            continue
        page = data["repository"]["pullRequests"]
        for node in nodes_of(page):
            yield as_posted(client, node, bot)
        if not page["pageInfo"]["hasNextPage"]:
            return
        most -= size
        older = page["pageInfo"]["endCursor"]
