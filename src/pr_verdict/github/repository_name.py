"""Which repository a name, an address or a clone stands for."""

import re
from urllib.parse import urlsplit

from pr_verdict.errors import InputError
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.repo.git import Git

NAME = r"(?P<name>[A-Za-z0-9][\w-]*/[\w.-]+?)(?:\.git)?"
BARE_NAME = re.compile(rf"{NAME}/?", re.ASCII)
# https://host/owner/name/pulls, ssh://git@host:22/owner/name.git and git@host:owner/name.git
ADDRESS = re.compile(
    rf"(?:\w+://)?(?:[^/\s]+@)?(?P<host>[\w.-]+)(?::\d+/|:/?|/){NAME}(?:[/?#]\S*)?", re.ASCII
)
ELSEWHERE = "For Enterprise Server, set GITHUB_SERVER_URL."


def repository_named(given: str, endpoints: Endpoints) -> str:
    """As OWNER/NAME. An error never quotes an address, which may hold a password."""
    given = given.strip()
    if bare := BARE_NAME.fullmatch(given):
        return bare["name"]
    address = ADDRESS.fullmatch(given)
    if not address:
        raise InputError(f"That is not a repository. Give OWNER/NAME, or {endpoints.server}/OWNER/NAME.")
    if not _is_on(address["host"], endpoints):
        raise InputError(f"{address['name']} is on {address['host']}, not {endpoints.server}. {ELSEWHERE}")
    return address["name"]


def repository_of(git: Git, endpoints: Endpoints) -> str:
    """That of `origin`, or else of the first remote that is on the server."""
    if remotes := remotes_on_server(git, endpoints):
        return next(iter(remotes.values()))
    raise InputError(f"{git.directory} has no remote on {endpoints.server}. Give OWNER/NAME. {ELSEWHERE}")


def remotes_on_server(git: Git, endpoints: Endpoints) -> dict[str, str]:
    """Each remote's OWNER/NAME, `origin` first."""
    found = {}
    for remote in sorted(git.text("remote").split(), key=lambda name: name != "origin"):
        address = ADDRESS.fullmatch(git.text("remote", "get-url", "--", remote))
        if address and _is_on(address["host"], endpoints):
            found[remote] = address["name"]
    return found


def _is_on(host: str, endpoints: Endpoints) -> bool:
    return host.lower().removeprefix("www.").removeprefix("ssh.") == urlsplit(endpoints.server).hostname
