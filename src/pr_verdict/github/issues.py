"""The issues that a description says it closes. GitHub lists none to a token that may not read issues."""

import re
from collections.abc import Sequence

from pr_verdict.text import first_few

ISSUES_NAMED = 5

# GitHub reads no keyword in a comment, such as a template's example, or in code.
_NOT_PROSE = re.compile(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|`[^`\n]*`", re.DOTALL)
_CLOSES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_:]*+[ \t]*+[*\[<]*+"
    r"(?:(?:https?://[^/\s]+/)?(?P<repository>[\w.-]+/[\w.-]+)(?:#|/issues/)|#|GH-)(?P<number>\d{1,9})\b",
    re.IGNORECASE,
)


def unlisted_issues(description: str, repository: str, listed: Sequence[str]) -> list[str]:
    """The closed issues, as `#9` or `owner/name#9`, whose addresses are not in `listed`."""
    missing = []
    for named in _CLOSES.finditer(_NOT_PROSE.sub("\n", description)):
        home, number = named["repository"] or repository, int(named["number"])
        ending = f"/{home}/issues/{number}".lower()
        if not any(address.lower().endswith(ending) for address in listed):
            missing.append(f"#{number}" if home.lower() == repository.lower() else f"{home}#{number}")
    return list(dict.fromkeys(missing))


def why_withheld(unread: Sequence[str]) -> str:
    named = first_few(unread, ISSUES_NAMED)
    return f"an issue that it closes could not be read ({named}); check that the token has `issues: read`"
