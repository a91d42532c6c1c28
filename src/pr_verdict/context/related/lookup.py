"""Finds what a model asked to see: a symbol, a path, a part of a file, or a pattern."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pr_verdict.context.related.outline import WORD
from pr_verdict.context.related.places import Nearness
from pr_verdict.context.related.scores import Scores, raise_body, raise_surroundings, raise_use
from pr_verdict.context.related.sources import SourceFile, Sources
from pr_verdict.repo.search import Occurrences, find_pattern, find_words, lines_matching

Ranked = list[tuple[SourceFile, int]]  # lines, the best first

MAX_REQUESTS = 60  # with more, each one's share of a budget would show nothing
MAX_REQUEST_LENGTH = 300
FILES_PER_REQUEST = 12
DEFINITIONS_PER_REQUEST = 4
USES_PER_REQUEST = 10
MAX_PATTERNS = 4  # each may take seconds
MATCHES_PER_FILE = 5
FILE_LINES = 300  # of a file that was asked for whole
USE = 0.1  # beside a definition's 1, so that the definition comes first

_PATTERN = re.compile(r"/([^\0\n]+)/(i?)")
_PATH = re.compile(r"[\w@+./-]*[./][\w@+./-]*\w|\b[A-Z]\w+file\b")
_LINES = re.compile(r"(?:^\W*|\blines?\s+)L?(\d{1,7})(?:\s*(?:[-–:]|\.\.|to)\s*L?(\d{1,7}))?")
_SYMBOL = re.compile(r"[A-Za-z_]\w*(?:(?:\.|::|#|->|\)\.)#?[A-Za-z_]\w*)*", re.ASCII)
_LOOKS_LIKE_CODE = re.compile(r"[_.:#>]|.[A-Z]")
_FILLER = re.compile(
    r"(the|of|in|and|for|from|to|all|its|def|fn|func|function|method|class|struct|type|self|this|lines?"
    r"|definitions?|implementations?|callers?|uses|usages?)",
    re.IGNORECASE,
)


class Wish(NamedTuple):
    path: str = ""
    span: tuple[int, int] | None = None
    name: str = ""
    owner: str = ""  # the class or module before the name


def look_up(sources: Sources, asked: Sequence[str], nearness: Nearness) -> list[Ranked]:
    """One ranking for each thing asked for."""
    patterns, requests = [], []
    for text in dict.fromkeys(text[:MAX_REQUEST_LENGTH] for text in asked):
        if pattern := _PATTERN.fullmatch(text):
            patterns.append(f"(?i){pattern[1]}" if pattern[2] else pattern[1])
        else:
            requests += _parse(text, sources, nearness)
    matches = [_matches(sources, pattern, nearness) for pattern in patterns[:MAX_PATTERNS]]
    return [*_answers(sources, list(dict.fromkeys(requests))[:MAX_REQUESTS], nearness), *matches]


def _matches(sources: Sources, pattern: str, nearness: Nearness) -> Ranked:
    paths = find_pattern(sources.repo, sources.head, pattern, sources.allows)
    files = sources.read(sorted(paths, key=lambda path: -nearness[path])[:FILES_PER_REQUEST])
    scores: dict[SourceFile, Scores] = {source: {} for source in files.values()}
    for path, lines in lines_matching(sources.repo, sources.head, pattern, list(files)).items():
        source = files[path]
        # The lines around one that may not be shown would tell whether a guess at it was right.
        showable = [line for line in lines if line <= len(source.lines) and source.may_show(line)]
        for rank, line in enumerate(showable[:MATCHES_PER_FILE], 1):
            raise_use(scores[source], source, line, nearness[path] ** 0.2 / rank**0.2, reach=3)
    return _ranked(scores)


def _answers(sources: Sources, requests: Sequence[Wish], nearness: Nearness) -> list[Ranked]:
    words = [word for request in requests for word in (request.name, request.owner) if word]
    found = find_words(sources.repo, sources.head, words, sources.allows)
    candidates = [_candidates(request, found, nearness) for request in requests]
    read = sources.read(path for paths in candidates for path in paths)
    return [
        _answer(request, [read[path] for path in paths if path in read], found, nearness)
        for request, paths in zip(requests, candidates, strict=True)
    ]


def surroundings(source: SourceFile, start: int, end: int) -> Ranked:
    scores: Scores = {}
    start = min(max(start, 1), len(source.lines))
    raise_surroundings(scores, source, start, max(start, min(end, len(source.lines))), 1.0)
    return _ranked({source: scores})


def _parse(text: str, sources: Sources, nearness: Nearness) -> list[Wish]:
    path = ""
    for match in _PATH.finditer(text):
        if path := _resolve(match[0], sources.repo.tree(sources.head), nearness):
            if lines := _LINES.search(text[match.end() :]):
                return [Wish(path, (int(lines[1]), int(lines[2] or lines[1])))]
            text = f"{text[: match.start()]} {text[match.end() :]}"
            break
    symbols = [symbol for symbol in _SYMBOL.findall(text) if not _FILLER.fullmatch(symbol)]
    symbols = [symbol for symbol in symbols if _LOOKS_LIKE_CODE.search(symbol)] or symbols
    parts = filter(None, (WORD.findall(symbol) for symbol in symbols[:3]))
    requests = [Wish(path, None, words[-1], "".join(words[-2:-1])) for words in parts]
    return requests or ([Wish(path)] if path else [])


def _resolve(written: str, paths: Mapping[str, object], nearness: Nearness) -> str:
    """The file that a path means, when it lacks its first folders or has some too many."""
    parts = posixpath.normpath(written).strip("/").split("/")
    for tail in ("/".join(parts[index:]) for index in range(len(parts))):
        if tail in paths:
            return tail
        ending = f"/{tail}"
        if matches := [path for path in paths if path.endswith(ending)]:
            return max(matches, key=nearness.__getitem__)
    return ""


def _fit(request: Wish, path: str, found: Occurrences, nearness: Nearness) -> float:
    named_after = posixpath.basename(path).partition(".")[0].replace("_", "").replace("-", "").lower()
    is_home = named_after in (request.owner.lower(), request.name.lower())
    has_owner = path in found.get(request.owner, ())
    return nearness[path] * (1 + 3 * has_owner + 3 * is_home) + 10 * (path == request.path)


def _candidates(request: Wish, found: Occurrences, nearness: Nearness) -> list[str]:
    paths = sorted(found.get(request.name, ()), key=lambda path: -_fit(request, path, found, nearness))
    return list(dict.fromkeys(filter(None, [request.path, *paths[: FILES_PER_REQUEST * 4]])))


def _answer(request: Wish, files: Sequence[SourceFile], found: Occurrences, nearness: Nearness) -> Ranked:
    uses = [(source, line) for source in files for line in found.get(request.name, {}).get(source.path, [])]
    if not uses:
        if not files:
            return []
        if request.span:
            return surroundings(files[0], *sorted(request.span))
        return [(files[0], line) for line in range(1, min(len(files[0].lines), FILE_LINES) + 1)]
    scores: dict[SourceFile, Scores] = {source: {} for source in files}
    defined = [(source, d) for source, line in uses if (d := source.definition_at(line, request.name))]
    defined.sort(key=lambda pair: not _is_owned(request, pair[0], pair[1].line))
    for rank, (source, definition) in enumerate(defined[:DEFINITIONS_PER_REQUEST], 1):
        raise_body(scores[source], source, definition, 1 / rank)
    for rank, (source, line) in enumerate(uses[:USES_PER_REQUEST]):
        raise_use(scores[source], source, line, USE / (1 + rank / USES_PER_REQUEST))
    return _ranked(scores)


def _is_owned(request: Wish, source: SourceFile, line: int) -> bool:
    owners: Iterable[str] = [
        *(scope.name for scope in source.scopes(line)),
        *WORD.findall(source.lines[line - 1]),
    ]
    return request.path in ("", source.path) and (not request.owner or request.owner in owners)


def _ranked(scores: Mapping[SourceFile, Scores]) -> Ranked:
    lines = [(source, line) for source, by_line in scores.items() for line in sorted(by_line)]
    return sorted(lines, key=lambda pair: -scores[pair[0]][pair[1]])
