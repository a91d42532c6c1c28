"""What the commands share: settings from flags, progress, and printing a report."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from pr_verdict.cli.arguments import EXIT_CLEAN, EXIT_ERROR, EXIT_FINDINGS
from pr_verdict.report import data, markdown
from pr_verdict.report.report import Report, by_cause
from pr_verdict.review.decide import Verdict
from pr_verdict.settings import FIELDS, Settings
from pr_verdict.text import inert, shorten

LIST_LENGTH = 500


def read_settings(options: Namespace, environ: Mapping[str, str]) -> Settings:
    given = {}
    for name, value in vars(options).items():
        if name in FIELDS:
            given[name] = "\n".join(value) if isinstance(value, list) else value  # a flag may be repeated
    return Settings.read(given, environ)


def say(message: str) -> None:
    """To standard error, so that standard output holds only the result."""
    print(inert(message), file=sys.stderr, flush=True)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A spinner at a terminal, and a line a step elsewhere."""
    if not sys.stderr.isatty():
        yield say
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Starting") as status:
        yield lambda message: status.update(Text(inert(message)))


def present(report: Report, form: str, settings: Settings) -> int:
    """Prints the report, and returns the exit code for it."""
    if form == "terminal":
        from pr_verdict.report.terminal import show

        show(report)
    elif form == "markdown":
        print(inert(markdown.summary(report)), end="")
    elif form == "sarif":
        print(data.sarif(report))
    else:
        print(data.posted_issues(report) if report.posted_at else data.issues(report.open))
    if form in ("json", "sarif"):
        _say_what_data_cannot(report)
    if settings.run.sarif_file:
        data.write_sarif(report, settings.run.sarif_file)
    if report.decision.verdict is Verdict.INCOMPLETE:
        say(f"pr-verdict: The review is incomplete. {' '.join(report.failures[:1])}")
        return EXIT_ERROR
    is_blocked = report.blockers or report.decision.verdict is Verdict.CHANGES_REQUESTED
    return EXIT_FINDINGS if is_blocked else EXIT_CLEAN


def _say_what_data_cannot(report: Report) -> None:
    if report.posted_at:
        say(report.closing_line)
    if report.review.base_name:
        say(f"Compared with {report.review.base_name}.")
    for why, paths in by_cause(report.review.skipped).items():
        say(f"Not read ({why}): {shorten(', '.join(paths), LIST_LENGTH)}")
    for caveat in report.caveats:
        if caveat not in report.failures:
            say(caveat)
