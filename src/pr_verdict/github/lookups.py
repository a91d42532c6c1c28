"""Small questions for GitHub's REST API: a merge base, a person's access, and one file."""

import base64
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from pr_verdict.errors import GitHubError
from pr_verdict.github.client import Client
from pr_verdict.repo.reading import read_file

CAN_WRITE = ("admin", "write")


@dataclass(frozen=True)
class Comparison:
    base: str
    merge_base: str
    merge_base_date: datetime


def compare(client: Client, base: str, head: str) -> Comparison:
    """GitHub's word, since a merge base worked out in a shallow repository can be silently wrong."""
    # The first page carries the files' patches, which nothing here needs.
    data = client.get("find the merge base", f"compare/{quote(base)}...{head}", per_page=1, page=2)
    try:
        commit = data["merge_base_commit"]
        committed = datetime.fromisoformat(commit["commit"]["committer"]["date"])
        return Comparison(data["base_commit"]["sha"], commit["sha"], committed)
    except (KeyError, TypeError):
        raise GitHubError("Could not find the merge base: GitHub's reply names none. Run again.") from None


def permission_of(client: Client, login: str, attempts: int = 3) -> str:
    """Asks, since `author_association` hides private members and says nothing of access."""
    path = f"collaborators/{quote(login)}/permission"
    try:
        return str(client.get(f"check {login}'s access", path, attempts=attempts)["permission"])
    except GitHubError as error:
        if error.status == 404:
            return "none"
        raise


def file_text(client: Client, path: str, commit: str) -> str:
    """For a run that fetches nothing with git. Empty if there is no such file."""
    try:
        found = client.get(f"read {path}", f"contents/{quote(path)}", ref=commit)
    except GitHubError as error:
        if error.status == 404:
            return ""
        raise
    content = found.get("content", "") if isinstance(found, dict) else ""
    return read_file(path, base64.b64decode(content)).text
