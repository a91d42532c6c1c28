"""Credentials that can be told by their own shape, wherever they stand."""

import re
import string
from collections.abc import Iterator
from functools import cache

from pr_verdict.credentials.found import Credential

# Trying the rules on long words alone keeps the scan fast and linear.
SHORTEST_TOKEN = 20
IN_A_WORD = (string.ascii_letters + string.digits + "_.-").encode()
WORD_BYTES = bytes(byte in IN_A_WORD for byte in range(256))
LONG_RUN = re.compile(b"\x01" * SHORTEST_TOKEN + b"\x01*")
# An escape such as `\n`, or the dash of a shell's default, is no part of the word after it.
BEFORE_A_WORD = re.compile(r"(?:(?<=\\)[nrt])?[.-]*")
DIGIT = re.compile(r"\d")
REST_OF_TOKEN = re.compile(r"[\w-]*", re.ASCII)
LONGEST_TOKEN = 4_000

# Those that detect-secrets has no rule for.
MORE_TOKENS = {
    "Anthropic key": r"sk-ant-[\w-]{30}",
    "API key": r"(sk|gsk|xai|pplx)[-_](?=[\w-]*[A-Za-z0-9]{24})[\w-]{30}",
    "DigitalOcean token": r"do[opr]_v1_[0-9a-f]{64}",
    "Docker Hub token": r"dckr_pat_[\w-]{20}",
    "GitHub token": r"github_pat_\w{30}|gh[pousr]_\w{30}",
    "GitLab token": r"gl(pat|dt|rt|ptt)-[\w-]{20}",
    "Google credential": r"AIza[\w-]{35}|GOCSPX-[\w-]{20}|ya29\.[\w.-]{40,}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30}",
    "Mailgun key": r"key-[0-9a-f]{32}",
    "PyPI token": r"pypi-Ag[\w-]{40}",
    "Shopify token": r"shp(at|ca|pa|ss)_[0-9a-f]{32}",
    "Slack token": r"(xox[a-z]|xapp)-\d[\w-]{15}",
    "SonarQube token": r"sq[pau]_[0-9a-f]{40}",
    "Stripe key": r"([sr]k_(live|test)|whsec)_[A-Za-z0-9]{16}",
    "Telegram token": r"AA[E-H][\w-]{32}$",
    "Vault token": r"hv[sb]\.[\w-]{24}",
}
# In an address, only the part that grants access. The host stays, since a reviewer must see where data goes.
IN_ADDRESS = {
    "password": re.compile(
        r"://[^\s/:@\"']{0,100}:(?P<value>[^\s/\"'`${%<*\[(][^\s/\"'`{(]{2,200})@[\w$\[{]"
    ),
    "database password": re.compile(r""":(?P<value>[^\s"'`${%:][^\s"'`{:]{2,100})@(tcp|unix)\("""),
    "token": re.compile(r"://(?P<value>(?=[A-Za-z]*\d)[A-Za-z0-9]{24,200})@\w"),
    "webhook token": re.compile(
        r"\.com/(services/T\w+/B\w+|api/webhooks/\d+|webhookb2/[\w@-]+/IncomingWebhook)/(?P<value>[\w-]{20,200})"
    ),
}

KEY_START = re.compile(r"PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+")
KEY_LINE = re.compile(r"[A-Za-z0-9+/]{2,}+={0,2}")
# Between two lines of a key: line breaks, written or escaped, the marks that join strings, and PEM headers.
KEY_GAP = re.compile(
    r"""(?:\\+[nr]|b?["']|[\s+,.\\#*>]|(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]*)*+"""
)
FULL_KEY_LINE = 40


def tokens(text: str) -> Iterator[Credential]:
    for start, word in _long_words(text):
        is_called = text.startswith("(", start + len(word))
        if len(word) <= LONGEST_TOKEN and not is_called and (DIGIT.search(word) or _is_mixed(word)):
            yield from _token_in(word, start)
    for kind, pattern in IN_ADDRESS.items():
        for match in pattern.finditer(text):
            yield Credential(match.start("value"), match["value"], kind)


def private_keys(text: str) -> Iterator[Credential]:
    """Each line of a key's body. Any other line ends it, so that code cannot hide between a key's marks."""
    for start in KEY_START.finditer(text):
        position, is_first = start.end(), True
        while (gap := KEY_GAP.match(text, position)) and (line := KEY_LINE.match(text, gap.end())):
            is_full = len(line[0]) >= FULL_KEY_LINE
            after = KEY_GAP.match(text, line.end())
            is_last = after is not None and text.startswith(("-----END", "Private-MAC"), after.end())
            if not is_full and (is_first or not is_last):
                break
            yield Credential(line.start(), line[0], "private key")
            position, is_first = line.end(), False


def _long_words(text: str) -> Iterator[tuple[int, str]]:
    """Each with its position. A search for a run of one byte is many times as fast as one for a class."""
    for run in LONG_RUN.finditer(text.encode("ascii", "replace").translate(WORD_BYTES)):
        before = BEFORE_A_WORD.match(text, run.start(), run.end())
        start = before.end() if before else run.start()
        yield start, text[start : run.end()]


def _is_mixed(word: str) -> bool:
    """Some random tokens happen to have no digit."""
    return not word.islower()


def _token_in(word: str, start: int) -> Iterator[Credential]:
    kinds, any_token = _rules()
    if match := any_token.match(word):
        rest = REST_OF_TOKEN.match(word, match.end())
        value = word[: rest.end() if rest else match.end()].rstrip(".")
        yield Credential(start, value, kinds[str(match.lastgroup)])


@cache
def _rules() -> tuple[dict[str, str], re.Pattern[str]]:
    """One pattern for all tokens, and the kind that each of its named groups stands for."""
    from detect_secrets.plugins import (
        aws,
        discord,
        github_token,
        jwt,
        mailchimp,
        npm,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        twilio,
    )

    detectors = (
        aws.AWSKeyDetector(),
        discord.DiscordBotTokenDetector(),
        github_token.GitHubTokenDetector(),
        jwt.JwtTokenDetector(),
        mailchimp.MailchimpDetector(),
        npm.NpmDetector(),
        sendgrid.SendGridDetector(),
        slack.SlackDetector(),
        square_oauth.SquareOAuthDetector(),
        stripe.StripeDetector(),
        twilio.TwilioKeyDetector(),
    )
    rules = list(MORE_TOKENS.items())
    for detector in detectors:
        rules += [(detector.secret_type, pattern.pattern) for pattern in detector.denylist]
    kinds = {f"rule{index}": kind for index, (kind, _) in enumerate(rules)}
    groups = [f"(?P<rule{index}>{pattern})" for index, (_, pattern) in enumerate(rules)]
    return kinds, re.compile("|".join(groups), re.ASCII)
