"""A developer's own access to GitHub: where the token comes from, and what to say when it falls short."""

import os
import subprocess
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

from pr_verdict.errors import GitHubError, InputError, tolerating
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.settings import Settings

GH_SECONDS = 10  # a locked keyring can wait for ever
# The client's own cures are for a token that posts.
CURES = {
    403: "Give the token pull-requests: read.",
    404: "Check the name, and that the token can see the repository.",
}


def with_gh_token(settings: Settings, environ: Mapping[str, str]) -> Settings:
    """Where no variable holds a token, asks `gh` for the one that it keeps for this server."""
    if settings.keys.github_token:
        return settings
    host = urlsplit(Endpoints.named_in(settings.github).server).netloc
    with tolerating(OSError, subprocess.SubprocessError):
        done = subprocess.run(
            ["gh", "auth", "token", "--hostname", host],
            env={"PATH": os.defpath, **environ},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=GH_SECONDS,
            check=True,
        )
        return replace(settings, keys=settings.keys.model_copy(update={"github_token": done.stdout.strip()}))
    return settings


def require_token(settings: Settings, purpose: str) -> None:
    if not settings.keys.github_token:
        raise InputError(f"{purpose} needs a token. Set GITHUB_TOKEN, or run gh auth login.")


def bot_named(options: Namespace) -> str:
    bot: str = options.bot.strip().removeprefix("@")
    if not bot:
        raise InputError("--bot is empty. Give the login that posts the reviews, such as my-app[bot].")
    return bot


@contextmanager
def only_reading(what: str) -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        if error.status not in CURES:
            raise
        cause = f"Could not read {what}: GitHub answered {error.status}, {error.reason.rstrip('.')}."
        raise GitHubError(f"{cause} {CURES[error.status]}", error.status) from None
