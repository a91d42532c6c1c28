"""The repository's written rules, read from the tip of the base branch."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from pr_verdict.context.globs import matcher
from pr_verdict.errors import InputError
from pr_verdict.repo.kinds import MEDIA, is_binary, is_secret_path
from pr_verdict.repo.repository import SUBMODULE, SYMLINK, Repository
from pr_verdict.settings.values import expand_braces
from pr_verdict.text import split_lines, squeeze

# The group is the directory that the file governs.
GUIDELINE_PATH = re.compile(
    r"(|.*?/)(?:\.claude/(?:CLAUDE|rules/.+)|CLAUDE|AGENTS|GEMINI|REVIEW"
    r"|\.gemini/styleguide|\.github/copilot-instructions)\.md",
    re.DOTALL | re.IGNORECASE,
)
RULES_FOLDER = re.compile(r"(^|/)\.claude(/rules(/.*)?)?$")
FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
IMPORT = re.compile(r"(?<![^\s(])@((?:\\ |\S)+)")
IMPORT_DEPTH = 5  # as in Claude Code
LINK_DEPTH = 8
BUDGET = 80_000  # characters of one guideline file with all that it imports; every call carries them


@dataclass(frozen=True)
class Scope:
    directory: str  # "" for the whole repository, or ending in "/"
    globs: tuple[str, ...] = ()
    _matches: Callable[[str], bool] = field(default=bool, compare=False, repr=False)

    def covers(self, path: str) -> bool:
        return path.startswith(self.directory) and self._matches(path.removeprefix(self.directory))


@dataclass(frozen=True)
class Guideline:
    path: str
    text: str
    scopes: tuple[Scope, ...]

    def governs(self, path: str) -> bool:
        return any(scope.covers(path) for scope in self.scopes)


@dataclass(frozen=True)
class Guidelines:
    documents: tuple[Guideline, ...]
    reached: frozenset[str]  # every link and import followed: editing one edits the rules
    omissions: tuple[Guideline, ...] = ()  # each with why it was left out or cut, in place of its text

    def governing(self, paths: Iterable[str]) -> list[Guideline]:
        wanted = list(paths)
        return [document for document in self.documents if any(map(document.governs, wanted))]

    def caveats(self, paths: Collection[str]) -> list[str]:
        """What a reader should know of the rules for these files."""
        missed = {each.path: each.text for each in self.omissions if any(map(each.governs, paths))}
        return [f"The guideline `{path}` {why}." for path, why in missed.items()]

    def include(self, path: str) -> bool:
        return path in self.reached or bool(GUIDELINE_PATH.fullmatch(path) or RULES_FOLDER.search(path))


def read_guidelines(repo: Repository, commit: str, is_excluded: Callable[[str], bool]) -> Guidelines:
    reader = _Reader(repo, commit, is_excluded)
    by_text: dict[str, Guideline] = {}
    for directory, path in reader.entry_points():
        for source, text, scope in reader.read(path, Scope(directory)):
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
        paths = [path for path in self._tree if path[-3:].lower() == ".md"]
        for link in (
            p for p, entry in self._tree.items() if entry.mode == SYMLINK and RULES_FOLDER.search(p)
        ):
            folder = self._resolve(link) + "/"
            paths += [f"{link}/{path.removeprefix(folder)}" for path in paths if path.startswith(folder)]
        found = sorted((match[1], path) for path in paths if (match := GUIDELINE_PATH.fullmatch(path)))
        self._texts |= self._repo.read(self._commit, (path for _, path in found))
        return found

    def read(self, path: str, scope: Scope) -> Iterator[tuple[str, str, Scope]]:
        """The file and what it imports, as far as the budget goes. The shortest imports are served first."""
        documents = list(self._follow(path, scope, IMPORT_DEPTH))
        room, shares = BUDGET, {}
        for source, text, _ in [*documents[:1], *sorted(documents[1:], key=lambda each: len(each[1]))]:
            shares[source] = min(len(text), room)
            room -= shares[source]
        for source, text, own_scope in documents:
            if shares[source] < len(text):
                why = f"was cut to {shares[source]:,} of its {len(text):,} characters"
                self.omissions.append(Guideline(source, why, (own_scope,)))
            yield source, text[: shares[source]], own_scope

    def _follow(self, path: str, scope: Scope, depth: int) -> Iterator[tuple[str, str, Scope]]:
        real = self._resolve(path)
        is_file = real in self._tree and self._tree[real].mode not in (SUBMODULE, SYMLINK)
        if not is_file or (real, scope) in self._seen:
            return
        self._seen.add((real, scope))
        if why := self._why_not_read(real):
            self.omissions.append(Guideline(real, f"was not read, since {why}", (scope,)))
            return
        text = "\n".join(self._read(real).splitlines())
        if ".claude/rules/" in path and (front := FRONT_MATTER.match(text)):
            scope = _narrow(scope, front[1], real)
            text = "\n" * front[0].count("\n") + text[front.end() :]  # line numbers stay true
        imports = [posixpath.join(posixpath.dirname(real), name) for name in _imports(text)]
        if IMPORT.sub("", text).strip():
            yield real, text, scope
        for imported in imports if depth else ():
            yield from self._follow(imported, scope, depth - 1)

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


def _imports(text: str) -> list[str]:
    """The `@path` mentions outside code."""
    if "@" not in text:
        return []
    from markdown_it import MarkdownIt

    inline = (child for block in MarkdownIt().parse(text) for child in block.children or ())
    names = (name for token in inline if token.type == "text" for name in IMPORT.findall(token.content))
    return [name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)") for name in names]


def _narrow(scope: Scope, front_matter: str, path: str) -> Scope:
    """Reads `paths` by pattern: people write `- **/*.ts` without quotes, which is not YAML."""
    value = re.search(r"^paths[ \t]*:(.*(?:\n(?:[ \t\xa0#\]-].*)?)*)", front_matter, re.MULTILINE)
    if not value:
        return scope
    items = " , ".join(re.sub(r"^\s*-\s|(^|\s)#.*", "", line) for line in split_lines(value[1])).strip(" ,")
    items = items[1:-1] if items.startswith("[") and items.endswith("]") else items
    names = (name.strip().strip("\"'“”‘’") for name in re.split(r",(?![^{]*})", items))
    globs = tuple(glob for name in names if name for glob in expand_braces(re.sub(r"^\./", "/", name)))
    try:
        return Scope(scope.directory, globs, matcher(globs)) if globs else scope
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
