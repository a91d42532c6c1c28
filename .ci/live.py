"""Takes a scratch pull request through block, fix and approval, with the real Action and the real services.

`.github/workflows/live.yml` runs it. It reads the runner's variables, and these:

    GITHUB_TOKEN    the reviewer's
    AUTHOR_TOKEN    another account's, since GitHub lets nobody block or approve their own pull request
    GEMINI_API_KEY
    TRACE_FILE      where the model calls are kept

Both of its branches are scratch ones, so nothing can be merged. They are deleted however the run ends.
"""

import base64
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, VerdictError
from pr_verdict.github.client import Client
from pr_verdict.github.pull_query import read_pull
from pr_verdict.github.status import read_statuses
from pr_verdict.settings import Keys, Settings

NEEDED = ("GITHUB_TOKEN", "AUTHOR_TOKEN", "GEMINI_API_KEY", "TRACE_FILE", "GITHUB_RUN_ID", "GITHUB_SHA")
REVIEW_SECONDS = 600
WHOLE_SECONDS = 3 * REVIEW_SECONDS  # two reviews, and ample time for the rest
PUSH_POLLS = 60  # a second apart; a pull request shows a push a little after it is made

PATH = "live-check/basket.py"
BEFORE = '''def total(prices):
    """What the customer pays: the sum of all the prices, in cents."""
    return sum(prices)
'''
FIXED = BEFORE.replace("return sum(prices)", "cents = sum(prices)\n    return cents")
BROKEN = FIXED.replace("sum(prices)", "sum(prices[1:])")


class Scratch:
    """The author's side. Whatever it makes, it puts on `undo`."""

    def __init__(self, author: Client, undo: ExitStack) -> None:
        self._author = author
        self._undo = undo
        self._blob = ""

    def branch(self, name: str, commit: str) -> None:
        fields = {"ref": f"refs/heads/{name}", "sha": commit}
        self._author.write_once(f"create {name}", "POST", "git/refs", fields)
        self._undo.callback(self._author.write, f"delete {name}", "DELETE", f"git/refs/heads/{name}")

    def commit(self, branch: str, text: str, message: str) -> str:
        fields = {
            "branch": branch,
            "content": base64.b64encode(text.encode()).decode(),
            "message": f"{message}\n\n[skip ci]",  # the repository's own workflows must not review it too
        }
        if self._blob:
            fields["sha"] = self._blob
        reply = self._author.write_once("commit", "PUT", f"contents/{PATH}", fields)
        self._blob = reply["content"]["sha"]
        return str(reply["commit"]["sha"])

    def open_pull(self, base: str, head: str) -> int:
        fields = {"title": "Name the basket's total", "base": base, "head": head}
        number = int(self._author.write_once("open a pull request", "POST", "pulls", fields)["number"])
        closing = {"state": "closed"}
        self._undo.callback(self._author.write, "close the pull request", "PATCH", f"pulls/{number}", closing)
        return number


def live_through(environ: Mapping[str, str]) -> None:
    if missing := [name for name in NEEDED if not environ.get(name)]:
        raise InputError(f"Set {', '.join(missing)}.")
    reviewer = _client(environ, "GITHUB_TOKEN")
    name = f"live-check/{environ['GITHUB_RUN_ID']}-{environ.get('GITHUB_RUN_ATTEMPT', '1')}"
    base, head = f"{name}-base", f"{name}-head"
    with ExitStack() as undo:
        scratch = Scratch(_client(environ, "AUTHOR_TOKEN"), undo)
        scratch.branch(base, environ["GITHUB_SHA"])
        scratch.branch(head, scratch.commit(base, BEFORE, "Add up a basket"))
        broken = scratch.commit(head, BROKEN, "Name the total")
        number = scratch.open_pull(base, head)
        print(f"Opened {reviewer.site}/pull/{number}", flush=True)

        _review(reviewer, number, broken, environ)
        _expect(reviewer, number, review="CHANGES_REQUESTED", status="failure")
        fixed = scratch.commit(head, FIXED, "Count the first price")
        _review(reviewer, number, fixed, environ)
        _expect(reviewer, number, review="APPROVED", status="success")


def _client(environ: Mapping[str, str], token: str) -> Client:
    addresses = Settings.read({}, environ).github
    keys = Keys(github_token=environ[token].strip())
    return Client(addresses, keys, environ["GITHUB_REPOSITORY"], Deadline(WHOLE_SECONDS))


def _review(reviewer: Client, number: int, head: str, environ: Mapping[str, str]) -> None:
    """Runs the Action as its container does, once the pull request is at `head`."""
    for _ in range(PUSH_POLLS):
        if read_pull(reviewer, number).head == head:
            break
        time.sleep(1)
    else:
        raise VerdictError(f"The pull request never showed commit {head}.")
    with tempfile.TemporaryDirectory() as folder:
        variables = {name: value for name, value in environ.items() if name != "AUTHOR_TOKEN"}
        variables |= {
            "INPUT_PR_NUMBER": str(number),
            "INPUT_TIMEOUT": str(REVIEW_SECONDS),
            "INPUT_TRACE_FILE": environ["TRACE_FILE"],
            "GITHUB_OUTPUT": str(Path(folder, "outputs")),
        }
        command = [sys.executable, "-I", "-m", "pr_verdict", "action", "--verbose"]
        if subprocess.run(command, env=variables).returncode:
            raise VerdictError("The Action failed. Its log is above.")


def _expect(reviewer: Client, number: int, *, review: str, status: str) -> None:
    """Checks what GitHub shows, and not what the Action says that it did."""
    pull = read_pull(reviewer, number)
    standing = [own.state for own in pull.reviews if own.state != "DISMISSED"]
    statuses = [each.state for each in read_statuses(reviewer, pull.head, number)]
    seen = f"reviews {standing}, status {statuses[:1]}, threads {len(pull.threads)}"
    if standing != [review] or statuses[:1] != [status] or not pull.threads:
        raise VerdictError(f"Expected {review}, the status {status} and a thread. GitHub shows {seen}.")
    print(f"As expected: {seen}", flush=True)


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a cancelled run cleans up
    try:
        live_through(os.environ)
    except VerdictError as error:
        print(f"The live check failed. {error}", file=sys.stderr)
        return 1
    print("Blocked, fixed and approved.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
