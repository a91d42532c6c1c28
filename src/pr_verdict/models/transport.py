"""The HTTP client that every SDK is given, and the reading of its errors."""

import logging
import re
import socket
import ssl
from collections.abc import Mapping
from typing import Any

import httpx2

from pr_verdict.models import failures
from pr_verdict.models.failures import Failure

log = logging.getLogger(__name__)

# A host that takes longer to accept a connection is down, and another try is cheap.
CONNECT_SECONDS = 15.0
# A model that thinks is silent for minutes, and hosted runners drop a connection that is idle for four.
KEEP_ALIVE_SECONDS = 30
KEEP_ALIVE_TIMERS = ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL")  # the second is macOS's for the first
# What an SDK, or our reading of its result, raises for a 200 that is not the API's reply.
WRONG_SHAPE = (ValueError, TypeError, AttributeError, LookupError)
# The SDKs add others from the environment, which may hold secrets meant for another host.
_SENT_HEADERS = re.compile(
    r"host|accept.*|content-.*|connection|user-agent|authorization|x-api-key|anthropic-version"
    r"|x-goog-.*|x-server-timeout"
)
_UNIT_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
# Google's RetryInfo, or the same hint in a sentence: "51s", "14h40m7.36s", "820ms".
_HINT = re.compile(r'(?:"retryDelay":\s*"|(?:retry|try again) in )((?:\d+(?:\.\d+)?(?:ms|h|m|s))+)')


def http_client(tls: ssl.SSLContext | None = None) -> httpx2.Client:
    """Follows no redirect, since that would carry the key and the code to another host."""
    return httpx2.Client(verify=tls or True, follow_redirects=False, event_hooks={"request": [_prepare]})


def _prepare(request: httpx2.Request) -> None:
    for name in [name for name in request.headers if not _SENT_HEADERS.fullmatch(name)]:
        del request.headers[name]
    request.extensions["timeout"] = {**request.extensions["timeout"], "connect": CONNECT_SECONDS}
    request.extensions["trace"] = _keep_alive


def _keep_alive(event: str, details: Mapping[str, Any]) -> None:
    """Sets each new connection, since httpx's own `socket_options` do not reach one to a proxy."""
    if not event.endswith(".connect_tcp.complete"):
        return
    connection = details["return_value"].get_extra_info("socket")
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for timer in KEEP_ALIVE_TIMERS:
        if hasattr(socket, timer):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, timer), KEEP_ALIVE_SECONDS)


def from_response(response: httpx2.Response, key_name: str) -> Failure:
    return failures.from_http(
        response.status_code, response.text, _message(response), _delay(response), key_name
    )


def from_exception(error: BaseException) -> Failure:
    if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout):
        return failures.timed_out()
    return failures.unreachable(str(error) or type(error).__name__)


def _message(response: httpx2.Response) -> str:
    try:
        body = response.json()
        error = body.get("error", body)
        return str(error if isinstance(error, str) else error["message"]).partition("\n")[0]
    except WRONG_SHAPE:  # a proxy's page, not the API's error
        log.debug(
            "The body of a %s was not the API's: %r",
            response.status_code,
            response.headers.get("content-type"),
        )
        return response.reason_phrase


def _delay(response: httpx2.Response) -> float:
    """The longest wait that the server asked for, or 0."""
    header = response.headers.get("retry-after", "")
    delays = [float(header)] if re.fullmatch(r"\d+(\.\d+)?", header) else []
    for hint in _HINT.findall(response.text):
        parts = re.findall(r"([\d.]+)([a-z]+)", hint)
        delays.append(sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in parts))
    return max(delays, default=0.0)
