"""Finds the open pull request of the branch that a clone has checked out."""

import re
from collections.abc import Callable

from pr_verdict.errors import GitHubError, InputError
from pr_verdict.github.client import Client
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.github.repository_name import ELSEWHERE, remotes_on_server
from pr_verdict.repo.git import Git
from pr_verdict.repo.revisions import TRUNKS, current_branch, tracked_branch

PULL_REF = re.compile(r"refs/pull/(\d+)/head")  # what `gh pr checkout` tracks for a fork's branch
GIVE_A_URL = "Give the pull request's URL."


def pull_of_branch(git: Git, endpoints: Endpoints, client_for: Callable[[str], Client]) -> tuple[str, int]:
    """The repository, as owner/name, and the number."""
    branch = current_branch(git)
    if not branch:
        raise InputError(f"No branch is checked out. {GIVE_A_URL}")
    remotes = remotes_on_server(git, endpoints)
    if not remotes:
        raise InputError(f"{git.directory} has no remote on {endpoints.server}. {GIVE_A_URL} {ELSEWHERE}")
    remote, tracked = tracked_branch(git, branch)
    if (pull := PULL_REF.fullmatch(tracked)) and remote in remotes:
        return remotes[remote], int(pull[1])
    # A fork's pull request is in `upstream`, and its branch in `origin`.
    homes = [remotes[name] for name in sorted(remotes, key=lambda name: name != "upstream")]
    for home in dict.fromkeys(homes):
        for head in _heads(remotes, branch, remote, tracked):
            if number := _open_pull(client_for(home), head):
                return home, number
    raise InputError(f"The branch {branch!r} has no open pull request that the token can see. {GIVE_A_URL}")


def _open_pull(client: Client, head: str) -> int:
    try:
        pulls = client.get("find the pull request", "pulls", state="open", head=head)
    except GitHubError as error:
        if error.status == 404:  # clones keep remotes that are long gone
            return 0
        raise
    return int(pulls[0]["number"]) if pulls else 0


def _heads(remotes: dict[str, str], branch: str, remote: str, tracked: str) -> list[str]:
    """Where the branch may have been pushed, as owner:branch, the likeliest first."""
    places = [(name, branch) for name in remotes]
    if remote in remotes and tracked == branch:
        places.insert(0, (remote, branch))
    elif (
        remote in remotes and tracked not in TRUNKS
    ):  # its own copy, or else the branch that it is stacked on
        places.append((remote, tracked))
    return list(dict.fromkeys(f"{remotes[name].partition('/')[0]}:{pushed}" for name, pushed in places))
