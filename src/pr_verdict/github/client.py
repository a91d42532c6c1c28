"""Requests to one repository through PyGithub, repeated only where repeating is safe."""

import json
import logging
import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import tenacity

from pr_verdict.deadline import Deadline, call_within
from pr_verdict.errors import GitHubError
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.network import TRUST_THE_CA, is_about_a_certificate
from pr_verdict.settings import GitHubAddresses, Keys
from pr_verdict.text import shorten, squeeze

if TYPE_CHECKING:
    from github.Requester import Requester

log = logging.getLogger(__name__)

Result = TypeVar("Result")

ATTEMPTS = 4
FIRST_WAIT = 1.0  # seconds, doubled at each attempt
RATE_LIMIT_WAIT = 60.0  # GitHub's advice where it names no time
REQUEST_SECONDS = 20  # GitHub itself gives up after 10
LAST_REQUEST_SECONDS = 1  # past the deadline, the error status is still worth one try
NO_ANSWER = (OSError, RuntimeError, AssertionError)  # the last two are PyGithub's, for a stray host
UNTRUSTED = 495  # stands for a certificate that was refused, which another try will not cure
GRAPHQL_STATUSES = {
    "NOT_FOUND": 404,
    "FORBIDDEN": 403,
    "INSUFFICIENT_SCOPES": 403,
    "RATE_LIMIT": 429,
    "RATE_LIMITED": 429,
}
CURES = {
    401: "Check github_token, or GITHUB_TOKEN at a terminal.",
    403: "Give the token contents: read, pull-requests: write and statuses: write.",
    404: "Check the number, and that the token can see the repository.",
}


class RateLimitedError(GitHubError):
    def __init__(self, doing: str, wait: float) -> None:
        super().__init__(
            f"Could not {doing}: GitHub's rate limit is used up. Run again in {wait:.0f} s.", 429
        )
        self.wait = wait


class Client:
    """Safe to share between threads."""

    def __init__(self, addresses: GitHubAddresses, keys: Keys, repository: str, deadline: Deadline) -> None:
        self.endpoints = Endpoints.named_in(addresses)
        self.repository = repository
        self.site = f"{self.endpoints.server}/{repository}"
        self._keys = keys
        self._deadline = deadline
        self._own = threading.local()
        self._unanswered = ""  # what a request was still doing when the time was up

    def get(self, doing: str, path: str, *, attempts: int = ATTEMPTS, **parameters: object) -> Any:
        """`doing` completes the sentence "Could not ..."."""
        self._check_time_to_read()
        return self.retrying(lambda: self._send(doing, "GET", self._url(path), parameters, None), attempts)

    def write(self, doing: str, verb: str, path: str, body: Mapping[str, object] | None = None) -> Any:
        """For a write that does no harm when it happens twice."""
        return self.retrying(lambda: self.write_once(doing, verb, path, body))

    def write_once(self, doing: str, verb: str, path: str, body: Mapping[str, object] | None) -> Any:
        return self._send(doing, verb, self._url(path), {}, body)

    def graphql(self, doing: str, query: str, **variables: object) -> Any:
        self._check_time_to_read()
        body = {"query": query, "variables": variables}
        return self.retrying(lambda: self._send(doing, "POST", self.endpoints.graphql, {}, body)["data"])

    def retrying(self, action: Callable[[], Result], attempts: int = ATTEMPTS, patience: int = 1) -> Result:
        def wait(state: tenacity.RetryCallState) -> float:
            error = state.outcome and state.outcome.exception()
            return (
                error.wait
                if isinstance(error, RateLimitedError)
                else patience * FIRST_WAIT * 2 ** (state.attempt_number - 1)
            )

        def stop(state: tenacity.RetryCallState) -> bool:
            return state.attempt_number >= attempts or wait(state) >= self._deadline.remaining()

        retry = tenacity.retry_if_exception(lambda error: isinstance(error, GitHubError) and may_pass(error))
        return tenacity.Retrying(retry=retry, wait=wait, stop=stop, reraise=True)(action)

    def _url(self, path: str) -> str:
        return f"/repos/{self.repository}/{path}"

    def _check_time_to_read(self) -> None:
        """The last moments go to the writes that mark the failure."""
        if self._unanswered:
            raise _too_slow(self._unanswered)

    def _request(
        self, doing: str, verb: str, url: str, parameters: dict[str, Any], body: object
    ) -> tuple[int, dict[str, Any], str]:
        requester = self._requester()
        seconds = max(LAST_REQUEST_SECONDS, self._deadline.remaining())
        try:
            return call_within(seconds, lambda: requester.requestJson(verb, url, parameters, input=body))
        except TimeoutError:
            self._own.client = None  # it is still in that request
            self._unanswered = doing
            raise _too_slow(doing) from None
        except NO_ANSWER as error:
            raise _no_answer(doing, self._keys.redact(str(error))) from None

    def _send(self, doing: str, verb: str, url: str, parameters: dict[str, Any], body: object) -> Any:
        started = time.monotonic()
        try:
            status, headers, text = self._request(doing, verb, url, parameters, body)
        except GitHubError as error:
            log.debug("%s %s: %s", verb, url, error)
            raise
        log.debug("%s %s, to %s: %s after %.1f s", verb, url, doing, status, time.monotonic() - started)
        try:
            data = json.loads(text) if status != 204 else {}
        except ValueError:
            data = None
        errors = data.get("errors") if isinstance(data, dict) else None
        is_query = url == self.endpoints.graphql
        is_whole = isinstance(data, dict) and data.get("data") if is_query else isinstance(data, dict | list)
        if 200 <= status < 300 and is_whole and not errors:
            return data
        failure = _failure(doing, status, headers, data if isinstance(data, dict) else {})
        log.debug("%s", failure)
        raise failure

    def _requester(self) -> "Requester":
        """One for each thread: a shared one can hand a thread another's response."""
        from github import Auth, Github  # slow to import, and a fetch can start without it

        if not getattr(self._own, "client", None):
            token = self._keys.github_token
            self._own.client = Github(
                auth=Auth.Token(token) if token else None,
                base_url=self.endpoints.api,
                timeout=REQUEST_SECONDS,
                retry=None,  # its default repeats a POST
                seconds_between_requests=None,
                seconds_between_writes=None,
                user_agent="pr-verdict",
            )
        requester: Requester = self._own.client.requester
        return requester


def may_pass(error: GitHubError) -> bool:
    return error.status in (0, 429) or error.status >= 500


def _too_slow(doing: str) -> GitHubError:
    return GitHubError(f"Could not {doing}: no answer from GitHub in time. Run again, or raise timeout.")


def _no_answer(doing: str, complaint: str) -> GitHubError:
    # requests puts the address first, and the cause last.
    cause = shorten(complaint.rpartition("(Caused by ")[2], 200)
    if is_about_a_certificate(complaint):
        message = f"Could not {doing}: GitHub's certificate is not trusted ({cause}). {TRUST_THE_CA}."
        return GitHubError(message, UNTRUSTED)
    return GitHubError(f"Could not {doing}: no answer from GitHub ({cause}). Run again.")


def _failure(doing: str, status: int, headers: Mapping[str, str], data: Mapping[str, Any]) -> GitHubError:
    errors = data.get("errors") or []
    details = [
        str(each.get("message") or each.get("code")) if isinstance(each, dict) else str(each)
        for each in errors
    ]
    reason = shorten(squeeze(" ".join(details) or str(data.get("message", "an unreadable reply"))), 300)
    if 200 <= status < 300:  # GraphQL's errors, or a page that is not GitHub's
        kind = str(errors[0].get("type")) if errors and isinstance(errors[0], dict) else ""
        status = GRAPHQL_STATUSES.get(kind, 502)
    says_limit = "rate limit" in reason.lower()
    if status == 429 or (status in (403, 502) and says_limit) or (status == 403 and "retry-after" in headers):
        return RateLimitedError(doing, _rate_limit_wait(headers))
    cure = CURES.get(status, "Run again." if status >= 500 else "See docs/troubleshooting.md.")
    return GitHubError(
        f"Could not {doing}: GitHub answered {status}, {reason.rstrip('.')}. {cure}", status, reason
    )


def _rate_limit_wait(headers: Mapping[str, str]) -> float:
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(FIRST_WAIT, int(headers["x-ratelimit-reset"]) - time.time())
    return RATE_LIMIT_WAIT
