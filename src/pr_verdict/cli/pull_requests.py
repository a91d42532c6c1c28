"""`review` and `verify` with a pull request's URL. A local review need not import any of this."""

from argparse import Namespace
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

from pr_verdict.cli.arguments import EXIT_ERROR
from pr_verdict.cli.console import present, progress, say
from pr_verdict.cli.github_token import require_token
from pr_verdict.deadline import Deadline
from pr_verdict.errors import GitHubError, InputError, tolerating
from pr_verdict.flows.local import OpenedChange
from pr_verdict.flows.pull_request.preview import open_pull
from pr_verdict.flows.pull_request.review import mark_stopped, review_pull_request
from pr_verdict.flows.pull_request.session import Session
from pr_verdict.github.client import Client
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.github.events import Push
from pr_verdict.settings import Settings


def open_url(
    options: Namespace, settings: Settings, deadline: Deadline, tell: Callable[[str], None]
) -> AbstractContextManager[OpenedChange]:
    return open_pull(*_session(options, settings, deadline, tell))


def post(options: Namespace, settings: Settings) -> int:
    if not options.url:
        raise InputError("--post needs a pull request. Give its URL.")
    if options.path:
        raise InputError("A posted verdict is about the whole change. Leave out --path or --post.")
    require_token(settings, "--post")
    with progress() as tell:
        session, number = _session(options, settings, Deadline(settings.run.timeout), tell)
        outcome = review_pull_request(session, Push(number, asked=True))
    for warning in outcome.warnings:
        say(warning)
    code = present(outcome.report, options.format, settings) if outcome.report else EXIT_ERROR
    say(outcome.review_url or outcome.message)
    return code


def mark_commit_failed(options: Namespace, settings: Settings, started: float) -> None:
    """For a `--post` that was stopped before it could do so itself."""
    session, number = _session(options, settings, Deadline(0), say)
    with tolerating(GitHubError):
        mark_stopped(replace(session, started=started), Push(number, asked=True))


def _session(
    options: Namespace, settings: Settings, deadline: Deadline, tell: Callable[[str], None]
) -> tuple[Session, int]:
    """Also gives the pull request's number."""
    if options.repo or options.base or options.head or options.staged or options.commit is not None:
        raise InputError("Give a pull request's URL, or flags that name a local change, but not both.")
    if "/pull" not in options.url:
        raise InputError(f"{options.url!r} is not a pull request's URL. For a branch, use --base or --head.")
    repository, number = Endpoints.named_in(settings.github).parse_pull_url(options.url)
    client = Client(settings.github, settings.keys, repository, deadline)
    return Session(settings, client, deadline, tell), number
