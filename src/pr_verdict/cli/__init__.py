"""The command line. A command imports what it needs only once it is chosen, so that `--help` is quick."""

import gc
import os
import signal
import sys
import traceback
from argparse import Namespace
from collections.abc import Mapping, Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from pr_verdict.cli.arguments import EXIT_ERROR, EXIT_INTERRUPTED, is_hook_call, parse

# New objects. A run makes millions and few cycles; at Python's own pace, collecting takes a quarter of it.
COLLECT_AFTER = 2_000_000
EXIT_HOOK_FAILED = 1  # Claude Code shows the error and goes on; 2 would block the plan


def run(arguments: Sequence[str], environ: Mapping[str, str], *, may_fork: bool = False) -> int:
    """`may_fork` is for a caller that owns the process. A run that is stuck can then be stopped."""
    options = parse(arguments)

    from pr_verdict.cli.logs import logging_to_stderr
    from pr_verdict.errors import VerdictError

    with logging_to_stderr(options.verbose, environ):
        try:
            return _run_command(options, environ, may_fork)
        except VerdictError as error:
            _complain(f"pr-verdict: {error}", environ)
            return EXIT_ERROR


def _run_command(options: Namespace, environ: Mapping[str, str], may_fork: bool) -> int:
    from pr_verdict import network
    from pr_verdict.cli.backstop import supervise

    module = import_module(options.module)
    # `fix` has none, since it waits for a person and for tests. The hook keeps its own time.
    if may_fork and hasattr(module, "time_limit"):
        limit = module.time_limit(options, environ)
        if limit and (ending := supervise(limit)) is not None:
            return ending
    with network.shared_settings():
        code: int = getattr(module, options.command)(options, environ)
    return code


def main() -> NoReturn:
    gc.set_threshold(COLLECT_AFTER)
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as nohup leaves it
            signal.signal(ending, signal.default_int_handler)  # so that temporary files are removed
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a narrow locale must not cost the result
    try:
        code = run(sys.argv[1:], os.environ, may_fork=True)
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = EXIT_INTERRUPTED
    except BrokenPipeError:
        code = EXIT_ERROR
    except Exception:  # noqa: BLE001 - Python's own exit code, 1, would say "findings"
        _complain(traceback.format_exc(), os.environ)
        code = EXIT_ERROR
    if code == EXIT_ERROR and is_hook_call(sys.argv[1:]):
        code = EXIT_HOOK_FAILED
    sys.stderr.flush()
    # Waits for no thread that is still in a request, and skips a tenth of a second of teardown.
    os._exit(code)


def _complain(message: str, environ: Mapping[str, str]) -> None:
    from pr_verdict.settings.secrets import mask, secrets_in
    from pr_verdict.text import inert

    print(inert(mask(message, secrets_in(environ))), file=sys.stderr)
