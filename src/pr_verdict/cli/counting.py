"""`pr-verdict stats`."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from pr_verdict.cli.arguments import EXIT_CLEAN
from pr_verdict.cli.console import progress, read_settings
from pr_verdict.cli.pages import print_measured
from pr_verdict.deadline import Deadline
from pr_verdict.errors import GitHubError, InputError
from pr_verdict.flows.stats import read_stats
from pr_verdict.github.client import Client
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.github.repository_name import repository_named, repository_of
from pr_verdict.repo.local import open_git
from pr_verdict.report.measure.stats_page import stats_page
from pr_verdict.report.measure.stats_result import as_data

# The client's own cures are for a token that posts, on one pull request.
CURES = {
    403: "Give the token pull-requests: read.",
    404: "Check the name, and that the token can see the repository.",
}


def stats(options: Namespace, environ: Mapping[str, str]) -> int:
    settings = read_settings(options, environ)
    deadline = Deadline(settings.run.timeout)
    repository = _repository(options, Endpoints.named_in(settings.github), deadline)
    if not (bot := options.bot.strip().removeprefix("@")):
        raise InputError("--bot is empty. Give the login that posts the reviews, such as my-app[bot].")
    if not settings.keys.github_token:
        raise InputError("stats needs a token. Set GITHUB_TOKEN, such as to the output of gh auth token.")
    client = Client(settings.github, settings.keys, repository, deadline)
    try:
        with progress() as tell:
            counted = read_stats(client, options.last, bot, tell)
    except GitHubError as error:
        if error.status not in CURES:
            raise
        cause = f"Could not read {repository}: GitHub answered {error.status}, {error.reason.rstrip('.')}."
        raise GitHubError(f"{cause} {CURES[error.status]}", error.status) from None
    print_measured(stats_page(counted), as_data(counted), options.format)
    return EXIT_CLEAN


def _repository(options: Namespace, endpoints: Endpoints, deadline: Deadline) -> str:
    if options.name is None:
        return repository_of(open_git(options.repo or Path(), deadline), endpoints)
    if options.repo:
        raise InputError("Give OWNER/NAME or --repo, but not both.")
    return repository_named(options.name, endpoints)
