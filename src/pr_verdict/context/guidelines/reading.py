"""Finds the guideline files in a commit, and follows their symlinks, imports and links."""

import posixpath
from collections.abc import Callable, Iterator

from pr_verdict.context.guidelines.rules import GUIDELINE_PATH, RULES_FOLDER, Guideline, Guidelines, Scope
from pr_verdict.context.guidelines.syntax import IMPORT, imports, scoped
from pr_verdict.errors import InputError
from pr_verdict.repo.kinds import MEDIA, is_binary, is_secret_path
from pr_verdict.repo.repository import SUBMODULE, SYMLINK, Repository
from pr_verdict.text import squeeze

IMPORT_DEPTH = 5  # as in Claude Code
LINK_DEPTH = 8


def read_guidelines(repo: Repository, commit: str, is_excluded: Callable[[str], bool]) -> Guidelines:
    reader = _Reader(repo, commit, is_excluded)
    by_text: dict[str, Guideline] = {}
    for directory, path in reader.entry_points():
        for source, text, scope in reader.follow(path, Scope(directory), IMPORT_DEPTH):
            known = by_text.setdefault(squeeze(text), Guideline(source, text, ()))
            by_text[squeeze(text)] = Guideline(known.path, known.text, (*known.scopes, scope))
    by_text.pop("", None)
    return Guidelines(tuple(by_text.values()), frozenset(reader.reached), tuple(reader.omissions))


class _Reader:
    def __init__(self, repo: Repository, commit: str, is_excluded: Callable[[str], bool]) -> None:
        self._is_excluded = is_excluded
        self._repo = repo
        self._commit = commit
        self._tree = repo.tree(commit)
        self._seen: set[tuple[str, Scope]] = set()
        self._texts: dict[str, str] = {}
        self.reached: set[str] = set()
        self.omissions: list[Guideline] = []

    def entry_points(self) -> list[tuple[str, str]]:
        """Each guideline file with the directory that it governs, outermost first."""
        paths = [path for path in self._tree if path.lower().endswith((".md", ".mdc"))]
        links = [path for path, entry in self._tree.items() if entry.mode == SYMLINK]
        for link in filter(RULES_FOLDER.search, links):
            folder = self._resolve(link) + "/"
            paths += [f"{link}/{path.removeprefix(folder)}" for path in paths if path.startswith(folder)]
        found = sorted((match[1], path) for path in paths if (match := GUIDELINE_PATH.fullmatch(path)))
        self._texts |= self._repo.read(self._commit, (path for _, path in found))
        return found

    def follow(self, path: str, scope: Scope, depth: int) -> Iterator[tuple[str, str, Scope]]:
        real = self._resolve(path)
        is_file = real in self._tree and self._tree[real].mode not in (SUBMODULE, SYMLINK)
        if not is_file or (real, scope) in self._seen:
            return
        self._seen.add((real, scope))
        if why := self._why_not_read(real):
            self.omissions.append(Guideline(real, f"was not read, since {why}", (scope,)))
            return
        text = "\n".join(self._read(real).splitlines())
        try:
            text, narrowed = scoped(path, text, scope)
        except InputError as error:  # to fail would also stop the change that repairs it
            why = f"was not read, since a pattern in it is wrong ({str(error).rstrip('.')})"
            self.omissions.append(Guideline(real, why, (scope,)))
            return
        if not narrowed:
            return
        if IMPORT.sub("", text).strip():
            yield real, text, narrowed
        is_guideline = bool(GUIDELINE_PATH.fullmatch(path))
        for name in imports(text, with_links=is_guideline) if depth else ():
            # On GitHub, a link that starts with a slash is from the repository's root.
            folder = "" if name.startswith("/") else posixpath.dirname(real)
            yield from self.follow(posixpath.join(folder, name.lstrip("/")), narrowed, depth - 1)

    def _why_not_read(self, path: str) -> str:
        if GUIDELINE_PATH.fullmatch(path):  # `exclude: "*.md"` is not meant to turn the rules off
            return ""
        if self._is_excluded(path):
            return "it is excluded"
        if is_secret_path(path) and not path.endswith(".md"):  # docs/secrets.md is about secrets
            return "it may hold secrets"
        return "it is not text" if MEDIA.search(path) or is_binary(path, self._read(path).encode()) else ""

    def _resolve(self, path: str) -> str:
        """The path with its symlinks followed. One that leaves the repository names no file in it."""
        for _ in range(LINK_DEPTH):
            parts = posixpath.normpath(path).split("/")
            prefixes = ("/".join(parts[:length]) for length in range(1, len(parts) + 1))
            link = next((p for p in prefixes if p in self._tree and self._tree[p].mode == SYMLINK), "")
            path = "/".join(parts)
            self.reached.add(link or path)
            if not link:
                break
            path = posixpath.join(posixpath.dirname(link), self._read(link)) + path.removeprefix(link)
        return path

    def _read(self, path: str) -> str:
        if path not in self._texts:
            self._texts |= self._repo.read_all(self._commit, [path])
        return self._texts[path]
