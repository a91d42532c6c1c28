"""`pr-verdict action`."""

import time
from argparse import Namespace
from collections.abc import Mapping

from pr_verdict.action import report_stop, run, timeout_of
from pr_verdict.cli.backstop import TimeLimit


def time_limit(_: Namespace, environ: Mapping[str, str]) -> TimeLimit | None:
    seconds, started = timeout_of(environ), time.time()
    return TimeLimit(seconds, lambda error: report_stop(environ, error, started)) if seconds else None


def action(_: Namespace, environ: Mapping[str, str]) -> int:
    return run(environ)
