"""Things that go wrong, for `GitHub.inject`.

A fault is a function `(request, proceed) -> Reply`; `proceed(request)` does what GitHub would have done.
"""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from standins.github.server import DROP, HANG
from standins.github.wire import Reply, error_reply, unprocessable


@dataclass
class Injection:
    fault: Callable
    when: Callable | str
    nth: int
    times: int | None
    seen: int = 0
    fired: int = 0

    def claims(self, request):
        if not (self.when(request) if callable(self.when) else re.search(self.when, str(request))):
            return False
        self.seen += 1
        due = self.seen >= self.nth and self.fired != self.times
        self.fired += due
        return due


def answer(status, body=None, headers=None):
    """Does nothing, and gives this answer. With no body, it is GitHub's `Server Error`."""
    reply = error_reply(status, "Server Error", headers=headers)
    return lambda request, proceed: reply if body is None else replace(reply, body=body)


def refuse(status, message, errors=None):
    return lambda request, proceed: error_reply(status, message, errors)


def html(status=502):
    return answer(status, "<html><body><h1>Unicorn!</h1></body></html>", {"Content-Type": "text/html"})


def rate_limit(status=403, reset_in=0, kind="RATE_LIMITED"):
    """The hourly limit. GraphQL reports it with status 200, as RATE_LIMITED or RATE_LIMIT."""
    message = "API rate limit exceeded for installation ID 1."

    def fault(request, proceed):
        headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time() + reset_in))}
        if request.kind == "graphql":
            return Reply(200, {"errors": [{"type": kind, "message": message}]}, headers)
        return error_reply(status, message, headers=headers)

    return fault


def secondary_rate_limit(status=403, retry_after=0):
    message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    headers = {} if retry_after is None else {"retry-after": str(retry_after)}
    return lambda request, proceed: error_reply(status, message, headers=headers)


def redirect(status=307):
    """Does nothing, and points at the same address, as after a repository was renamed."""

    def fault(request, proceed):
        url = f"http://{request.headers['Host']}{request.target}"
        return Reply(status, {"message": "Moved Permanently", "url": url}, {"Location": url})

    return fault


def drop():
    return lambda request, proceed: DROP


def hang():
    """Never answers; the connection closes when the stand-in stops."""
    return lambda request, proceed: HANG


def done_then(outcome=502):
    """Does the work, then answers with this status or fault: `done_then(504)`, `done_then(drop())`."""
    then = answer(outcome) if isinstance(outcome, int) else outcome

    def fault(request, proceed):
        proceed(request)
        return then(request, proceed)

    return fault


def body_only_review():
    """Refuses a review's comments with 422, yet leaves the review without them."""

    def fault(request, proceed):
        reply = proceed(replace(request, body=json.dumps(request.json | {"comments": []}).encode()))
        return unprocessable("Line could not be resolved").reply if reply.status == 200 else reply

    return fault


def before(callback):
    """Calls `callback()`, then serves the request."""

    def fault(request, proceed):
        callback()
        return proceed(request)

    return fault


def after(callback):
    """Serves the request, and calls `callback()` before the answer leaves."""

    def fault(request, proceed):
        reply = proceed(request)
        callback()
        return reply

    return fault
