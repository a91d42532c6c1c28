"""The commit status. It belongs to a commit, which several pull requests may share, so each names its own."""

import logging
from dataclasses import dataclass

from pr_verdict.errors import GitHubError
from pr_verdict.github.client import Client

log = logging.getLogger(__name__)

NAME = "pr-verdict"
DESCRIPTION_LENGTH = 140  # GitHub's limit
PAGE, PAGES = 100, 10
WAY_OUT = "Comment /verdict review, or /verdict override REASON"  # ends every error status of a review


@dataclass(frozen=True)
class Status:
    state: str
    description: str
    url: str = ""
    created: str = ""


def status_fields(number: int, status: Status) -> dict[str, str]:
    """The status as GitHub takes it."""
    description = f"#{number}: {status.description}"[:DESCRIPTION_LENGTH]
    fields = {"state": status.state, "context": NAME, "description": description}
    return fields | {"target_url": status.url} if status.url else fields


def read_statuses(client: Client, commit: str, number: int) -> list[Status]:
    """Those set for one pull request, newest first. None where the token may not read them."""
    found: list[Status] = []
    prefix = f"#{number}: "
    for page in range(1, PAGES + 1):
        try:
            listed = client.get("read the status", f"commits/{commit}/statuses", per_page=PAGE, page=page)
        except GitHubError as error:
            if error.status == 403:
                log.debug("Going on without the statuses: %s", error)
                break
            raise
        for each in listed:
            description = each["description"] or ""
            if each["context"] == NAME and description.startswith(prefix):
                url, created = each["target_url"] or "", each["created_at"]
                found.append(Status(each["state"], description.removeprefix(prefix), url, created))
        if found or len(listed) < PAGE:
            break
    return found
