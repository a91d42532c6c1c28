"""`pr-verdict review` and `pr-verdict verify`."""

import time
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pr_verdict.cli.arguments import EXIT_CLEAN
from pr_verdict.cli.backstop import TimeLimit
from pr_verdict.cli.choosing import open_chosen, why_empty
from pr_verdict.cli.console import present, progress, read_settings, say
from pr_verdict.cli.github_token import with_gh_token
from pr_verdict.deadline import Deadline
from pr_verdict.errors import VerdictError
from pr_verdict.flows.local import ready_reviewers
from pr_verdict.flows.verify import read_candidates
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
        from pr_verdict.cli.pull_requests import mark_commit_failed

        mark_commit_failed(options, _settings(options, environ), started)
        raise error

    if options.command == "review" and options.post:
        return TimeLimit(settings.run.timeout, mark_the_commit)
    return TimeLimit(settings.run.timeout)


def review(options: Namespace, environ: Mapping[str, str]) -> int:
    settings = _settings(options, environ)
    if options.show_prompt:
        return _show_prompts(options, environ, settings)
    if options.post:
        from pr_verdict.cli.pull_requests import post

        return post(options, settings)
    return _print_review(options, environ, settings, None)


def verify(options: Namespace, environ: Mapping[str, str]) -> int:
    return _print_review(options, environ, _settings(options, environ), read_candidates(options.file))


def _settings(options: Namespace, environ: Mapping[str, str]) -> Settings:
    settings = read_settings(options, environ)
    return with_gh_token(settings, environ) if options.url else settings


def _print_review(
    options: Namespace, environ: Mapping[str, str], settings: Settings, candidates: Sequence[Candidate] | None
) -> int:
    deadline = Deadline(settings.run.timeout)
    reviewers = ready_reviewers(settings, deadline)
    with progress() as tell, open_chosen(options, environ, settings, deadline, tell) as opened:
        request = replace(opened.request, candidates=candidates)
        report = Report.local(run_review(opened.change_set, request, reviewers, tell), opened.site)
    if not (options.url or opened.change_set.paths or opened.change_set.skipped):
        say(why_empty(options, report.review.base_name))
    return present(report, options.format, settings)


def _show_prompts(options: Namespace, environ: Mapping[str, str], settings: Settings) -> int:
    deadline = Deadline(settings.run.timeout)
    with progress() as tell, open_chosen(options, environ, settings, deadline, tell) as opened:
        prompts = finder_prompts(opened.change_set, opened.request, settings.models)
    for number, prompt in enumerate(prompts, 1):
        print(printable(f"######## Prompt {number} of {len(prompts)}\n{prompt.system}\n{prompt.user}"))
    if not prompts:
        say("Nothing reviewable changed, so there is no prompt.")
    return EXIT_CLEAN
