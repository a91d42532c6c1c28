"""`pr-verdict hook`, as Claude Code calls it. Whatever goes wrong, the plan goes through and it says why."""

import json
import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread

from pr_verdict.cli.arguments import EXIT_CLEAN, NOT_REVIEWED
from pr_verdict.cli.console import read_settings
from pr_verdict.cli.hook_switch import HOOK_SECONDS, home, switch
from pr_verdict.deadline import Deadline
from pr_verdict.errors import VerdictError
from pr_verdict.flows.hook.event import HookReply, answer_event
from pr_verdict.settings.secrets import mask, secrets_in
from pr_verdict.text import printable, shorten

log = logging.getLogger(__name__)

START_UP_SECONDS = 4  # of the hook's time, for starting Python on a busy machine
REVIEW_SHARE = 0.95  # of the rest, so that a review that runs out of time can still name the cause
MESSAGE_LENGTH = 9_500


def hook(options: Namespace, environ: Mapping[str, str]) -> int:
    if options.switch or sys.stdin.isatty():
        return switch(options, environ)
    answer = _guarded(lambda: _in_time(options, environ))
    reply: dict[str, object] = {}
    if answer.to_user:
        reply["systemMessage"] = _safe(f"pr-verdict: {answer.to_user}", environ)
    if answer.send_back:
        reply["hookSpecificOutput"] = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": _safe(answer.send_back, environ),
        }
    print(json.dumps(reply))
    return EXIT_CLEAN


def _in_time(options: Namespace, environ: Mapping[str, str]) -> HookReply:
    """Works in a thread that can be left behind, since even reading the input may hang."""
    settings = read_settings(options, environ)
    seconds = min(settings.run.timeout, HOOK_SECONDS - START_UP_SECONDS)
    deadline = Deadline(seconds * REVIEW_SHARE)
    tallies = Path(environ.get("XDG_CACHE_HOME") or home(environ) / ".cache") / "pr-verdict" / "send-backs"
    answers: SimpleQueue[HookReply] = SimpleQueue()

    def review() -> HookReply:
        return answer_event(sys.stdin.buffer.read(), settings, deadline, tallies)

    Thread(target=lambda: answers.put(_guarded(review)), daemon=True).start()
    try:
        return answers.get(timeout=seconds)
    except Empty:
        return HookReply(f"{NOT_REVIEWED} It took more than {seconds} s. Try a lower --thinking or --depth.")


def _guarded(work: Callable[[], HookReply]) -> HookReply:
    try:
        return work()
    except VerdictError as error:
        return HookReply(f"{NOT_REVIEWED} {error}")
    except Exception as error:
        log.debug("The hook crashed", exc_info=True)
        return HookReply(f"{NOT_REVIEWED} It crashed with {type(error).__name__}: {error}")


def _safe(text: str, environ: Mapping[str, str]) -> str:
    return shorten(printable(mask(text, secrets_in(environ))), MESSAGE_LENGTH)
