"""`pr-verdict plan`."""

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from pr_verdict.cli.backstop import TimeLimit
from pr_verdict.cli.console import present, progress, read_settings
from pr_verdict.cli.recording import save
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.flows.local import ready_reviewers
from pr_verdict.flows.plan.files import read_plan
from pr_verdict.flows.plan.review import find_code, review_plan
from pr_verdict.repo.local import open_git
from pr_verdict.report.record import Record, Round
from pr_verdict.review.triage import Step


def time_limit(options: Namespace, environ: Mapping[str, str]) -> TimeLimit:
    return TimeLimit(read_settings(options, environ).run.timeout)


def plan(options: Namespace, environ: Mapping[str, str]) -> int:
    settings, files = read_settings(options, environ), read_plan(options.path)
    if options.record and options.record.resolve() in (path.resolve() for path in files.paths):
        raise InputError(f"{options.record} is part of the plan. Give --record another file.")
    deadline = Deadline(settings.run.timeout)
    reviewers = ready_reviewers(settings, deadline)
    code = open_git(options.repo, deadline) if options.repo else find_code([Path(), files.folder], deadline)
    with progress() as tell:
        report = review_plan(files, code, settings, reviewers, progress=tell)
    exit_code = present(report, options.format, settings)
    if options.record:
        context = {"plan": str(options.path), "repository": str(code.directory) if code else "none"}
        steps = [Step("", finding, "discuss", "It is a blocker.") for finding in report.blockers]
        save(
            Record("plan", context, [Round(report, steps)], f"{report.headline}."),
            options.record,
            settings.keys,
        )
    return exit_code
