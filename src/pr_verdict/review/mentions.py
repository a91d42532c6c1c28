"""Finds the code that a person's words point to, however they wrote it."""

import re
from urllib.parse import unquote

from pr_verdict.review.request import names_in

MOST_NAMES = 20
ADDRESS = re.compile(r"https?://[^\s<>)\]]+")
# The revision may hold slashes. A look-up drops the leading folders that a path has too many.
PERMALINK = re.compile(r"/(?:blob|blame)/[^/]+/([^#?]+)(?:\?[^#]*)?(?:#L(\d+)(?:C\d+)?(?:-L(\d+))?)?")
WORD = re.compile(r"(?<![\w@])[A-Za-z_.][\w./-]*(?:::\w+)*(?::\d+(?:-\d+)?|\()?")
# snake_case, camelCase, a.b, a/b, a::b or call(
LOOKS_LIKE_CODE = re.compile(r"\w_|_\w|[a-z0-9][A-Z]|\w\w[./]\w|\w[./]\w\w|::|\($")


def names_mentioned(text: str) -> list[str]:
    """As look-ups: what is in backticks, links to code, paths, and words that are spelled like code."""
    names = names_in(text)
    for address in ADDRESS.findall(text):
        if link := PERMALINK.search(address):
            path = unquote(link[1]).rstrip(".,")
            names.append(f"{path}:{link[2]}-{link[3] or link[2]}" if link[2] else path)
    for word in WORD.findall(ADDRESS.sub(" ", text)):
        if LOOKS_LIKE_CODE.search(word):
            names.append(word.rstrip("(./-"))
    return list(dict.fromkeys(names))[:MOST_NAMES]
