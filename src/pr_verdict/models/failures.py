"""The few ways in which one attempt can fail, whichever service it went to."""

import re
from collections.abc import Callable
from enum import Enum, auto

from pr_verdict.network import TRUST_THE_CA, is_about_a_certificate

# Enough of a service's own words to search for, while the whole error stays one readable line.
LONGEST_DETAIL = 200
# The longest window of any rate limit is Gemini's for spending. A longer wait means that a quota is spent.
LONGEST_RATE_LIMIT_SECONDS = 600
NO_SERVER = re.compile(r"connection refused|not known|no address associated", re.IGNORECASE)


class Kind(Enum):
    """Named for what can be done next."""

    TRANSIENT = auto()  # try again after a pause
    RATE_LIMIT = auto()  # use another key, or wait for this one
    THINKING = auto()  # try again at the nearest thinking level
    MALFORMED = auto()  # try once more
    KEY = auto()  # this key is useless for every model of its provider
    QUOTA = auto()  # this key is useless for this model
    MODEL = auto()  # this model is useless with every key
    REFUSED = auto()  # this prompt needs another model
    TIMEOUT = auto()  # this model has had its share of the time
    TOO_LONG = auto()  # the prompt needs a larger window, or splitting
    CUT_OFF = auto()  # the reply needs a terser model, or a smaller prompt


class Failure(Exception):
    """`cause` is a few words of ours; `detail` is the service's own, and may hold a secret."""

    def __init__(self, kind: Kind, cause: str, cure: str, detail: str = "", delay: float = 0.0) -> None:
        super().__init__(cause)
        self.kind = kind
        self.cause = cause
        self.cure = cure
        self.detail = detail
        self.delay = delay
        self.is_no_server = False  # nothing listens at the address

    @property
    def may_pass(self) -> bool:
        """Whether waiting may cure it."""
        return self.kind in (Kind.TRANSIENT, Kind.RATE_LIMIT)

    def describe(self, redact: Callable[[str], str]) -> str:
        # Redacted before it is shortened, since half a key would no longer be recognised.
        detail = " ".join(redact(self.detail).split())[:LONGEST_DETAIL].rstrip(". ")
        return f"{self.cause} ({detail})" if detail else self.cause


LATER = "Run again later, or add a fallback to model"
ANOTHER_MODEL = "Add another model to model"
SMALLER = "Exclude the largest files, or split the change"
BILLING = "Turn on billing, or add another key or model"
RAISE_THE_CAP = "Raise the spending cap, or add another key or provider"
MORE_TIME = "Raise timeout, or add another key or model"


def malformed(detail: str) -> Failure:
    return Failure(Kind.MALFORMED, "malformed reply", ANOTHER_MODEL, detail)


def blocked(detail: str) -> Failure:
    return Failure(Kind.REFUSED, "reply blocked", ANOTHER_MODEL, detail)


def cut_off() -> Failure:
    return Failure(Kind.CUT_OFF, "reply cut off", "Lower thinking, or split the change")


def too_long(detail: str) -> Failure:
    return Failure(Kind.TOO_LONG, "prompt too long", SMALLER, detail)


def timed_out() -> Failure:
    return Failure(Kind.TIMEOUT, "no answer in time", "Raise timeout, or lower thinking")


def timed_out_after(earlier: Failure) -> Failure:
    """When waiting has used up the time, the cure is for what was waited for."""
    return Failure(Kind.TIMEOUT, f"{earlier.cause}, then no answer in time", earlier.cure, earlier.detail)


def no_time_left() -> Failure:
    return Failure(Kind.TIMEOUT, "no time was left to ask", "Raise timeout")


def unreachable(detail: str) -> Failure:
    if is_about_a_certificate(detail):
        return Failure(Kind.MODEL, "certificate not trusted", TRUST_THE_CA, detail)
    cure = "Check the network, any proxy and the base URL"
    failure = Failure(Kind.TRANSIENT, "connection failed", cure, detail)
    failure.is_no_server = bool(NO_SERVER.search(detail))
    return failure


def not_the_api() -> Failure:
    return Failure(Kind.TRANSIENT, "the answer was not the API's", "Check the base URL and any proxy")


# A limit on spending is a rate limit, and not a cap, when its window is minutes.
_SPENDING_RATE = r"spend.based rate limit|spend(ing)?.rate|spend.{0,80}(10|ten).?min"
# The services disagree on statuses (Gemini's bad key is a 400; a 429 may be final), so their words
# are read first: statuses, words in the body, then what that means. The first match wins.
_BY_WORDS = (
    ((400,), r"API_KEY_INVALID|API key (not valid|expired)", Kind.KEY, "key rejected", "Check {key}"),
    ((429,), _SPENDING_RATE, Kind.RATE_LIMIT, "spending rate limit", MORE_TIME),
    (
        (400, 402, 403, 429),
        r"spend(ing)?.(cap|limit)|usage.limit|billing.hard.limit|budget.(has been )?exceeded",
        Kind.KEY,
        "spending cap reached",
        RAISE_THE_CAP,
    ),
    ((400, 429), r"credits are depleted|credit.balance|insufficient_quota", Kind.KEY, "no credit", BILLING),
    ((400,), r"FAILED_PRECONDITION", Kind.KEY, "not offered in this region or tier", BILLING),
    ((429,), r"limit: 0\b", Kind.QUOTA, "not in this key's tier", BILLING),
    ((429,), r"per ?day|daily", Kind.QUOTA, "daily quota", BILLING),
    ((429,), r"request too large", Kind.TOO_LONG, "prompt over the tokens-a-minute limit", SMALLER),
    ((429,), r"QuotaFailure|per.?min", Kind.RATE_LIMIT, "rate limit", MORE_TIME),
    (
        (400, 422, 500),
        r"input token count|too long|context.(size|length|window|limit)|payload size",
        Kind.TOO_LONG,
        "prompt too long",
        SMALLER,
    ),
    ((400, 422), r"thinking|effort", Kind.THINKING, "thinking level refused", "Change thinking"),
)
_BY_STATUS = {
    401: (Kind.KEY, "key rejected", "Check {key}"),
    402: (Kind.KEY, "no credit", BILLING),
    403: (Kind.QUOTA, "permission denied", "Check what {key} may use"),
    404: (Kind.MODEL, "unknown or retired model", "Name a current model in model"),
    408: (Kind.TRANSIENT, "request timed out", LATER),
    413: (Kind.TOO_LONG, "prompt too long", SMALLER),
    429: (Kind.TRANSIENT, "overloaded", LATER),  # it names no quota and no wait, as from a busy Vertex
    503: (Kind.TRANSIENT, "overloaded", LATER),
    529: (Kind.TRANSIENT, "overloaded", LATER),
}


def from_http(status: int, body: str, message: str, delay: float, key_name: str) -> Failure:
    """What an HTTP error means. `key_name` is what the user should look at if access was refused."""
    kind, cause, cure = _meaning(status, body, delay)
    if kind is Kind.RATE_LIMIT and delay > LONGEST_RATE_LIMIT_SECONDS:
        kind, cause, cure = Kind.QUOTA, "quota spent", BILLING
    return Failure(kind, cause, cure.format(key=key_name), f"{status} {message}", delay)


def _meaning(status: int, body: str, delay: float) -> tuple[Kind, str, str]:
    for statuses, words, kind, cause, cure in _BY_WORDS:
        if status in statuses and re.search(words, body, re.IGNORECASE):
            return kind, cause, cure
    if status == 429 and delay:
        return Kind.RATE_LIMIT, "rate limit", MORE_TIME
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if status >= 500:
        return Kind.TRANSIENT, "server error", LATER
    if status < 400:
        return Kind.MODEL, "redirect not followed", "Give the final address as the base URL"
    return Kind.REFUSED, "request refused", ANOTHER_MODEL
