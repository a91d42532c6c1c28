"""Credentials with no name of their own, such as an argument to a call or a command that takes one."""

import re
from collections.abc import Iterator

from pr_verdict.credentials.found import Credential
from pr_verdict.credentials.values import is_credential, is_unmistakable

HINT = re.compile(
    r"pass|secret|token|cred|auth(?!or\b)|api.?key"
    r"|connect|login|securestring|accounts|basic |identified |mysql|curl "
)
LONGEST_LINE = 600
STRING = re.compile(r"""(["'])(?P<value>[^\s"'\\]{8,200})\1""")
KNOWN_POSITIONS = (
    re.compile(r"\b(?i:identified (with \w+ )?by) ['\"](?P<value>[^\s'\"]{6,})['\"]"),
    re.compile(r"\b(mysql.*? -p|sshpass -p ?)['\"]?(?P<value>[^\s'\"]{6,})"),
    re.compile(r"\bcurl .*?(-u|--user) ['\"]?[^\s:'\"]+:(?P<value>[^\s'\"]{6,})"),
    re.compile(r"""(?i:login)\([^,()]+,\s*["'](?P<value>[^\s"']{6,})["']\s*\)"""),
    re.compile(r"""(?i:getconnection)\(.+?,[^,()]+,\s*["'](?P<value>[^\s"']{6,})["']\s*\)"""),
    re.compile(r"\bBasic (?P<value>(?=[A-Za-z]*[\d=])[A-Za-z0-9+/]{14,}={0,2})(?![\w(])"),
)


def positional_credentials(text: str, lower: str) -> Iterator[Credential]:
    """Looks only at lines that speak of logging in. `lower` is the text in lower case."""
    end = 0
    while hint := HINT.search(lower, end):
        start = max(end, text.rfind("\n", end, hint.start()) + 1)
        end = text.find("\n", hint.end())
        end = len(text) if end < 0 else end
        if end - start <= LONGEST_LINE:
            yield from _on_line(text, start, end)


def _on_line(text: str, start: int, end: int) -> Iterator[Credential]:
    for match in STRING.finditer(text, start, end):
        if is_unmistakable(match["value"]):
            yield Credential(match.start("value"), match["value"], "secret")
    for pattern in KNOWN_POSITIONS:
        for match in pattern.finditer(text, start, end):
            if is_credential(match["value"], "password"):
                yield Credential(match.start("value"), match["value"], "password")
