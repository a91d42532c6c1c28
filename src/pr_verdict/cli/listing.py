"""`pr-verdict findings`."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from pr_verdict.cli.console import present, read_settings
from pr_verdict.cli.github_token import bot_named, only_reading, require_token, with_gh_token
from pr_verdict.deadline import Deadline
from pr_verdict.flows.posted import PostedFindings, read_findings
from pr_verdict.github.branch_pull import pull_of_branch
from pr_verdict.github.client import Client
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.repo.local import open_git
from pr_verdict.settings import Settings


def findings(options: Namespace, environ: Mapping[str, str]) -> int:
    settings = with_gh_token(read_settings(options, environ), environ)
    report = fetch_findings(options, settings).report(with_notes=options.notes)
    return present(report, options.format, settings)


def fetch_findings(options: Namespace, settings: Settings) -> PostedFindings:
    """Those of the pull request that the arguments name, or else of the current branch's."""
    deadline, endpoints = Deadline(settings.run.timeout), Endpoints.named_in(settings.github)
    bot = bot_named(options)
    require_token(settings, "Reading a pull request's findings")

    def client_for(repository: str) -> Client:
        return Client(settings.github, settings.keys, repository, deadline)

    with only_reading("the pull request"):
        if options.url is None:
            git = open_git(options.repo or Path(), deadline)
            repository, number = pull_of_branch(git, endpoints, client_for)
        else:
            repository, number = endpoints.parse_pull_url(options.url)
        return read_findings(client_for(repository), number, bot)
