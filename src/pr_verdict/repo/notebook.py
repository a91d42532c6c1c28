"""Reads a Jupyter notebook as its cells' source, with each piece on the line where the file has it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pr_verdict.credentials import credentials_in
from pr_verdict.text import digest

# A line of the file can hold several of the source. This parts them without moving a line's number.
INNER_BREAK = "\v"
OUTPUT_MARK = "# saved output: "
OUTPUT = re.compile(f"({OUTPUT_MARK}[^\n{INNER_BREAK}]*)")
JOINED = "[on the same line as the above] "
TOKEN = re.compile(r""""[^"\\]*+(?:\\.[^"\\]*+)*+"(\s*:)?|[{}\[\]]""")
SCRIPT = re.compile(r"<script|javascript|<iframe|<[^<>]{1,500}\son\w+\s*=", re.IGNORECASE)
PICTURES = ("image/png", "image/jpeg", "image/gif", "application/pdf")
AROUND_A_CREDENTIAL = 80  # characters


class Notebook(NamedTuple):
    text: str  # a line that holds no source is empty, and a blank line of source is one space
    scripts: frozenset[str]  # a digest of each output that a browser would run


def read_notebook(text: str) -> Notebook | None:
    """None for a file that is not a notebook, which is then read as the text that it is."""
    try:
        scripts = frozenset(_scripts(json.loads(text)["cells"]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    lines: list[list[str]] = [[] for _ in range(text.count("\n") + 1)]
    is_line_open = False
    for index, keys, value in _strings(text):
        if keys in (["cells", "", "source"], ["cells", "", "source", ""]):
            source = re.sub(r"\r?\n", INNER_BREAK, re.sub(r"\r?\n\Z", "", value))
            lines[index].append(JOINED + source if is_line_open and source else source or " ")
            is_line_open = bool(value) and not value.endswith("\n")
        elif keys == ["cells", "", "cell_type"]:
            is_line_open = False
            lines[index].append(f"# %% [{' '.join(value.split())}]")
        elif not any(key in PICTURES for key in keys):
            lines[index] += _credentials_outside_source(keys[-1], value)
    shown = "\n".join(INNER_BREAK.join(parts) for parts in lines)
    # JSON can spell half a surrogate pair, which UTF-8 cannot.
    return Notebook(shown.encode(errors="backslashreplace").decode(), scripts)


def _strings(text: str) -> Iterator[tuple[int, list[str], str]]:
    """Each string value, with the index of its line and the keys that lead to it. An array's key is ""."""
    keys: list[str] = []
    index = position = 0
    for token in TOKEN.finditer(text):
        index += text.count("\n", position, token.start())
        position = token.start()
        if token[0] in "{[":
            keys.append("")
        elif token[0] in "}]":
            keys.pop()
        elif token[1]:
            keys[-1] = json.loads(token[0].removesuffix(token[1]))
        else:
            yield index, keys, json.loads(token[0])


def _credentials_outside_source(key: str, value: str) -> list[str]:
    """The lines of an output or of metadata that hold a credential. The reader masks it, as in any text."""
    if key and not value.count("\n"):
        value = f'{" ".join(key.split())}: "{value}"'
    credentials = credentials_in(value)
    if not credentials:
        return []
    start = max(value.rfind("\n", 0, credentials[0].start) + 1, credentials[0].start - AROUND_A_CREDENTIAL)
    if credentials[0].kind == "private key":
        start = max(0, value.rfind("-----BEGIN", 0, credentials[0].start))
    end = credentials[-1].end
    return [f"{OUTPUT_MARK}{' '.join(value[start : end + 1].split())}"]


def _scripts(cells: Any) -> Iterator[str]:
    for cell in cells:
        for output in cell.get("outputs") or ():
            for kind, content in (output.get("data") or {}).items():
                runs_in_a_browser = kind not in PICTURES and kind != "text/plain"
                text = "".join(content) if isinstance(content, list) else str(content)
                if runs_in_a_browser and ("javascript" in kind or SCRIPT.search(text)):
                    yield digest(text)
