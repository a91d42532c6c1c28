"""Where GitHub is. One address implies the others, so that a token never strays to github.com."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from pr_verdict.errors import InputError
from pr_verdict.settings import GitHubAddresses

PULL_URL = re.compile(
    r"(?:(https?)://)?([^/\s]+)/([\w.-]+/[\w.-]+)/pulls?/(\d{1,9})(?:[/?#]\S*)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Endpoints:
    server: str
    api: str
    graphql: str

    @classmethod
    def named_in(cls, addresses: GitHubAddresses) -> Self:
        implied = addresses.github_api_url.removesuffix("/api/v3").replace("://api.", "://", 1)
        server = addresses.github_server_url or implied or "https://github.com"
        host = urlsplit(server).hostname or ""
        has_api_host = host == "github.com" or host.endswith(".ghe.com")
        api = addresses.github_api_url or (
            server.replace("://", "://api.", 1) if has_api_host else f"{server}/api/v3"
        )
        return cls(server, api, addresses.github_graphql_url or f"{api.removesuffix('/v3')}/graphql")

    def parse_pull_url(self, url: str) -> tuple[str, int]:
        """The repository, as owner/name, and the number."""
        match = PULL_URL.fullmatch(url.strip().strip("<>"))
        if not match:
            raise InputError(
                f"{url!r} is not a pull request. Give one like {self.server}/OWNER/NAME/pull/12."
            )
        if match[2].lower().removeprefix("www.") != urlsplit(self.server).netloc.lower():
            raise InputError(f"{url} is not on {self.server}. For Enterprise Server, set GITHUB_SERVER_URL.")
        return match[3], int(match[4])
