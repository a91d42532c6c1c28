"""`pr-verdict stats`."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from pr_verdict.cli.arguments import EXIT_CLEAN
from pr_verdict.cli.console import progress, read_settings
from pr_verdict.cli.github_token import bot_named, only_reading, require_token, with_gh_token
from pr_verdict.cli.pages import print_measured
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.flows.stats import read_stats
from pr_verdict.github.client import Client
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.github.repository_name import repository_named, repository_of
from pr_verdict.repo.local import open_git
from pr_verdict.report.measure.stats_page import stats_page
from pr_verdict.report.measure.stats_result import as_data


def stats(options: Namespace, environ: Mapping[str, str]) -> int:
    settings = with_gh_token(read_settings(options, environ), environ)
    deadline = Deadline(settings.run.timeout)
    repository = _repository(options, Endpoints.named_in(settings.github), deadline)
    require_token(settings, "stats")
    client = Client(settings.github, settings.keys, repository, deadline)
    with progress() as tell, only_reading(repository):
        counted = read_stats(client, options.last, bot_named(options), tell)
    print_measured(stats_page(counted), as_data(counted), options.format)
    return EXIT_CLEAN


def _repository(options: Namespace, endpoints: Endpoints, deadline: Deadline) -> str:
    if options.name is None:
        return repository_of(open_git(options.repo or Path(), deadline), endpoints)
    if options.repo:
        raise InputError("Give OWNER/NAME or --repo, but not both.")
    return repository_named(options.name, endpoints)
