"""`pr-verdict review` and `pr-verdict verify`."""

import time
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from pr_verdict.cli.arguments import EXIT_CLEAN, EXIT_ERROR
from pr_verdict.cli.backstop import TimeLimit
from pr_verdict.cli.console import present, progress, read_settings, say
from pr_verdict.context.documents import CLOSED_ISSUES
from pr_verdict.deadline import Deadline
from pr_verdict.errors import GitHubError, InputError, VerdictError, tolerating
from pr_verdict.flows.local import OpenedChange, open_local, ready_reviewers
from pr_verdict.flows.pull_request.preview import open_pull
from pr_verdict.flows.pull_request.review import mark_stopped, review_pull_request
from pr_verdict.flows.pull_request.session import Session
from pr_verdict.flows.verify import read_candidates
from pr_verdict.github.client import Client
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.github.events import Push
from pr_verdict.report.report import Report
from pr_verdict.review.pipeline import finder_prompts
from pr_verdict.review.pipeline import review as run_review
from pr_verdict.review.replies import Candidate
from pr_verdict.settings import Settings
from pr_verdict.text import printable


def time_limit(options: Namespace, environ: Mapping[str, str]) -> TimeLimit | None:
    if options.command == "verify" and not Path(options.file).is_file():
        return None  # a tool that pipes its findings in takes its own time
    settings, started = read_settings(options, environ), time.time()

    def mark_the_commit(error: VerdictError) -> int:
        session, number = _session(options, settings, Deadline(0), say)
        with tolerating(GitHubError):
            mark_stopped(replace(session, started=started), Push(number, asked=True))
        raise error

    if options.command == "review" and options.post:
        return TimeLimit(settings.run.timeout, mark_the_commit)
    return TimeLimit(settings.run.timeout)


def review(options: Namespace, environ: Mapping[str, str]) -> int:
    settings = read_settings(options, environ)
    if options.show_prompt:
        return _show_prompts(options, settings)
    return _post(options, settings) if options.post else _print_review(options, settings, None)


def verify(options: Namespace, environ: Mapping[str, str]) -> int:
    return _print_review(options, read_settings(options, environ), read_candidates(options.file))


def _print_review(options: Namespace, settings: Settings, candidates: Sequence[Candidate] | None) -> int:
    deadline = Deadline(settings.run.timeout)
    reviewers = ready_reviewers(settings, deadline)
    with progress() as tell, _open(options, settings, deadline, tell) as opened:
        request = replace(opened.request, candidates=candidates)
        report = Report.local(run_review(opened.change_set, request, reviewers, tell), opened.site)
    if not (options.url or opened.change_set.paths or opened.change_set.skipped):
        base = options.base or "the default branch"
        say(f"{options.head or 'The work tree'} has no changes against {base}. Name another with --base.")
    return present(report, options.format, settings)


def _show_prompts(options: Namespace, settings: Settings) -> int:
    with progress() as tell, _open(options, settings, Deadline(settings.run.timeout), tell) as opened:
        prompts = finder_prompts(opened.change_set, opened.request, settings.models)
    for number, prompt in enumerate(prompts, 1):
        print(printable(f"######## Prompt {number} of {len(prompts)}\n{prompt.system}\n{prompt.user}"))
    if not prompts:
        say("Nothing reviewable changed, so there is no prompt.")
    return EXIT_CLEAN


def _post(options: Namespace, settings: Settings) -> int:
    if not options.url:
        raise InputError("--post needs a pull request. Give its URL.")
    if not settings.keys.github_token:
        raise InputError("--post needs a token. Set GITHUB_TOKEN, such as to the output of gh auth token.")
    with progress() as tell:
        session, number = _session(options, settings, Deadline(settings.run.timeout), tell)
        outcome = review_pull_request(session, Push(number, asked=True))
    for warning in outcome.warnings:
        say(warning)
    code = present(outcome.report, options.format, settings) if outcome.report else EXIT_ERROR
    say(outcome.review_url or outcome.message)
    return code


def _open(
    options: Namespace, settings: Settings, deadline: Deadline, tell: Callable[[str], None]
) -> AbstractContextManager[OpenedChange]:
    if options.url:
        return open_pull(*_session(options, settings, deadline, tell))
    if CLOSED_ISSUES in settings.review.spec:
        say("A local change closes no issues, so none is read as a spec.")
    return open_local(options.repo or Path(), options.base, options.head, settings, deadline)


def _session(
    options: Namespace, settings: Settings, deadline: Deadline, tell: Callable[[str], None]
) -> tuple[Session, int]:
    if options.repo or options.base or options.head:
        raise InputError("Give a pull request's URL, or --repo, --base and --head, but not both.")
    if "/pull" not in options.url:
        raise InputError(f"{options.url!r} is not a pull request's URL. For a branch, use --base or --head.")
    repository, number = Endpoints.named_in(settings.github).parse_pull_url(options.url)
    client = Client(settings.github, settings.keys, repository, deadline)
    return Session(settings, client, deadline, tell), number
