"""The files at the head that may be sent, read and outlined once each."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from pr_verdict.context.related.outline import Definition, block_end, is_comment, outline
from pr_verdict.repo.kinds import is_binary
from pr_verdict.repo.reading import read_file
from pr_verdict.repo.repository import SUBMODULE, SYMLINK, Repository
from pr_verdict.text import split_lines

MAX_SOURCE_BYTES = 2_000_000  # beyond this a file is data or a bundle
MAX_LINE = 400  # a longer line is minified or data
MAX_COMMENT_LINES = 15  # above a definition; more is a licence or a manual

_DEFINE = re.compile(r"\s*#\s*define\s+")
_BEFORE_CALLED = re.compile(r"(.*[=(]\s*|\s*((return|assert|await|if|yield) )*)[\w.]+")
_BEFORE_DECLARED = re.compile(r"""(?!\s*(import|use|return)\b)[\w\s<>\[\]*&,?"']*(?<!\w)""")
_AFTER_DECLARED = re.compile(r"""["'?!]?(\[\w*\])?\s*(:(?!:)|[?+]?=(?!=)|;)""")


class SourceFile:
    """Lines count from 1."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.lines = split_lines(text)

    @cached_property
    def definitions(self) -> list[Definition]:
        return outline(self.path, self.lines)

    @cached_property
    def _scopes(self) -> list[tuple[Definition, ...]]:
        scopes: list[tuple[Definition, ...]] = [()] * (len(self.lines) + 1)
        for definition in self.definitions:
            nest = (*scopes[definition.line], definition)
            scopes[definition.line : definition.end + 1] = [nest] * (definition.end - definition.line + 1)
        return scopes

    def scopes(self, line: int) -> tuple[Definition, ...]:
        """The definitions around a line, outermost first."""
        return self._scopes[min(line, len(self.lines))]

    def function_at(self, line: int) -> Definition | None:
        """The innermost named function around a line, or failing that the innermost unnamed one."""
        functions = [scope for scope in reversed(self.scopes(line)) if scope.is_function]
        return next(
            (function for function in functions if function.name), functions[0] if functions else None
        )

    def definition_at(self, line: int, name: str) -> Definition | None:
        """The function, type, constant or field that this line defines under that name."""
        text = self.lines[line - 1]
        if _is_only_called(text, name):  # most uses are, and this spares parsing their files
            return None
        scopes = self.scopes(line)
        for scope in scopes:
            if scope.line == line and scope.name == name:
                return scope
        if any(scope.is_function for scope in scopes) or len(text) > MAX_LINE or not _declares(text, name):
            return None
        return Definition(name, line, block_end(self.lines, line), is_function=False)

    def top(self, definition: Definition) -> int:
        """The first line of the comments and decorators above a definition."""
        line = definition.line
        while line > max(1, definition.line - MAX_COMMENT_LINES) and is_comment(self.lines[line - 2]):
            line -= 1
        return line

    def may_show(self, line: int) -> bool:
        text = self.lines[line - 1]
        return len(text) <= MAX_LINE and "\0" not in text


def _is_only_called(line: str, name: str) -> bool:
    before, _, after = line.partition(f".{name}(")
    return bool(after) and line.count(name) == 1 and bool(_BEFORE_CALLED.fullmatch(before[-MAX_LINE:]))


def _declares(line: str, name: str) -> bool:
    before, _, after = line.partition(name)
    if _DEFINE.fullmatch(before):
        return True
    return bool(_AFTER_DECLARED.match(after) and _BEFORE_DECLARED.fullmatch(before))


class Sources:
    """Threads may race to fill the caches, but they store the same values."""

    def __init__(self, repo: Repository, head: str, may_send: Callable[[str], bool]) -> None:
        self.repo = repo
        self.head = head
        self._may_send = may_send
        self._allowed: dict[str, bool] = {}
        self._read: dict[str, SourceFile | None] = {}

    def allows(self, path: str) -> bool:
        if path not in self._allowed:
            entry = self.repo.tree(self.head).get(path)
            is_file = entry is not None and entry.mode not in (SYMLINK, SUBMODULE)
            self._allowed[path] = is_file and self._may_send(path)
        return self._allowed[path]

    def read(self, paths: Iterable[str]) -> dict[str, SourceFile]:
        """Those of the paths that may be sent, in the order given."""
        wanted = [path for path in paths if self.allows(path)]
        tree = self.repo.tree(self.head)
        oids = {path: tree[path].oid for path in wanted if path not in self._read}
        sizes = self.repo.sizes(oids.values())
        blobs = self.repo.blobs(oid for oid, size in sizes.items() if size <= MAX_SOURCE_BYTES)
        for path, oid in oids.items():
            self._read[path] = _source(path, blobs.get(oid, b""))
        return {path: source for path in wanted if (source := self._read[path])}


def _source(path: str, data: bytes) -> SourceFile | None:
    if not data or is_binary(path, data):
        return None
    text = read_file(path, data).text
    return SourceFile(path, text) if text else None
