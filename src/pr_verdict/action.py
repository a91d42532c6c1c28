"""The container's entry point: reads the step's inputs and event, runs a flow, and reports to the runner."""

import json
import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, SettingError, VerdictError, tolerating
from pr_verdict.flows.pull_request.command import answer_comment, honour_dismissal
from pr_verdict.flows.pull_request.merge_queue import mirror_status
from pr_verdict.flows.pull_request.review import mark_stopped, review_pull_request
from pr_verdict.flows.pull_request.session import Outcome, Session, skipped
from pr_verdict.github import events, runner
from pr_verdict.github.client import Client
from pr_verdict.github.commands import parse_command
from pr_verdict.report import data, markdown
from pr_verdict.report.escape import prose
from pr_verdict.review.decide import Verdict
from pr_verdict.settings import FIELDS, Settings

log = logging.getLogger(__name__)


def run(environ: Mapping[str, str]) -> int:
    settings, started = Settings.read({}, {}), time.time()
    try:
        settings, bad_input = _read_inputs(environ)
        outcome = _dispatch(settings, environ, bad_input)
        if outcome.report and settings.run.sarif_file:
            data.write_sarif(outcome.report, settings.run.sarif_file)
    except VerdictError as error:
        outcome = Outcome(Verdict.ERROR, str(error), fails=True)
    except Exception as error:  # a fault of ours must still show as a failed review
        log.warning("The run crashed.", exc_info=True)
        crash = VerdictError(f"The run crashed with {type(error).__name__}. Please report it, with the log.")
        return report_stop(environ, crash, started)
    _report(outcome, settings, environ)
    return 1 if outcome.fails else 0


def timeout_of(environ: Mapping[str, str]) -> int | None:
    """None if the inputs cannot be read, which `run` reports at once."""
    with tolerating(SettingError):
        return _read_inputs(environ)[0].run.timeout
    return None


def report_stop(environ: Mapping[str, str], error: VerdictError, started: float) -> int:
    """Writes the outputs and the error status for a run that was stopped before it could."""
    settings, _ = _read_inputs(environ)
    _report(Outcome(Verdict.ERROR, str(error), fails=True), settings, environ)
    with tolerating(VerdictError):
        session, trigger = _open(settings, environ, Deadline(0))
        if push := _review_asked_by(trigger, session):
            mark_stopped(replace(session, started=started), push)
    return 1


def _review_asked_by(trigger: events.Trigger, session: Session) -> events.Push | None:
    if not isinstance(trigger, events.Said):
        return trigger if isinstance(trigger, events.Push) else None
    command = parse_command(trigger.body)
    if command and command.name in ("review", "full") and session.can_write(trigger.author):
        return events.Push(trigger.number, asked=True)
    return None


def _read_inputs(environ: Mapping[str, str]) -> tuple[Settings, InputError | None]:
    """The settings without any bad input, and the first such: a stale approval must still be withdrawn."""
    inputs = {name: environ.get(f"INPUT_{name.upper()}", "") for name in FIELDS}
    first = None
    while True:
        try:
            return Settings.read(inputs, environ), first
        except SettingError as error:
            if not inputs[error.name] or error.name in ("github_token", "dry_run"):
                raise
            log.debug("Leaving out an input: %s", error)
            inputs[error.name], first = "", first or error


def _open(
    settings: Settings, environ: Mapping[str, str], deadline: Deadline
) -> tuple[Session, events.Trigger]:
    try:
        name, repository = environ["GITHUB_EVENT_NAME"], environ["GITHUB_REPOSITORY"]
        payload = json.loads(Path(environ["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        raise InputError("Found no workflow event. Outside GitHub Actions, run pr-verdict review.") from None
    if not settings.keys.github_token:
        raise InputError("github_token is empty. Leave the input out to use the workflow's own token.")
    client = Client(settings.github, settings.keys, repository, deadline)
    session = Session(
        settings,
        client,
        deadline,
        progress=lambda message: runner.log(settings.keys.redact(message)),
        run_url=runner.run_url(environ, client.site),
        lacks_secrets=events.lacks_secrets(name, payload),
    )
    trigger = events.read_trigger(name, payload, settings.run.pr_number, client)
    log.debug("The %s event on %s is taken as: %s", name, repository, type(trigger).__name__)
    return session, trigger


def _dispatch(settings: Settings, environ: Mapping[str, str], bad_input: InputError | None) -> Outcome:
    session, trigger = _open(settings, environ, Deadline(settings.run.timeout))
    session = replace(session, bad_input=bad_input)
    match trigger:
        case events.Push() as push:
            return review_pull_request(session, push)
        case events.Said() as said:
            return answer_comment(session, said)
        case events.Dismissed(number):
            return honour_dismissal(session, number)
        case events.Queued() as queued:
            return mirror_status(session, queued)
        case events.Ignored(why):
            return skipped(why)


def _report(outcome: Outcome, settings: Settings, environ: Mapping[str, str]) -> None:
    report, message = outcome.report, settings.keys.redact(outcome.message)
    for warning in outcome.warnings:
        runner.log(settings.keys.redact(warning), "warning")
    runner.log(message, "error" if outcome.fails else "notice")
    issues = data.issues(report.open if report else [], indent=None)
    runner.write_outputs(
        environ, {"verdict": outcome.verdict, "issues": issues, "review_url": outcome.review_url}
    )
    plain = f"### {outcome.verdict.capitalize().replace('_', ' ')}\n\n{prose(message)}\n"
    runner.write_summary(environ, markdown.summary(report) if report else plain)
