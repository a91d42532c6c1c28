"""Prose that a change is held against: specs, the rest of a plan, and what the team said before."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from pr_verdict.errors import InputError
from pr_verdict.findings import Source
from pr_verdict.repo.change import Change
from pr_verdict.repo.kinds import MEDIA, is_binary, is_secret_path
from pr_verdict.repo.repository import SUBMODULE
from pr_verdict.settings.globs import matcher

CLOSED_ISSUES = "issues"  # the word in `spec` that stands for the issues a pull request closes
PLAN_PARTS = ("/plan.md", "/phase-*.md", "/research/**")


@dataclass(frozen=True)
class Document:
    name: str
    text: str
    source: Source


@dataclass(frozen=True)
class Remark:
    """A maintainer's words about a file, in an earlier pull request."""

    path: str
    author: str
    text: str
    dismissed: str = ""  # the title of the finding that these words dismissed


def read_specs(change: Change, spec: Sequence[str]) -> list[Document]:
    """From the base where a document is there, so that a change cannot rewrite what it is held to."""
    documents: dict[str, Document] = {}
    for glob in spec:
        if glob == CLOSED_ISSUES or glob.startswith("!"):
            continue
        matches = matcher([glob, *(other for other in spec if other.startswith("!"))])
        found: dict[str, Document] = {}
        for commit in (change.head, change.base_tip):
            paths = list(filter(matches, change.repo.tree(commit)))
            found |= {document.name: document for document in _read(change, commit, paths)}
        if not found:
            raise InputError(f"spec pattern {glob!r} matches no document. Correct it, or remove it.")
        documents |= found
    return [documents[name] for name in sorted(documents)]


def read_rest_of_plans(
    change: Change, plans: Collection[str], may_send: Callable[[str], bool]
) -> list[Document]:
    """The parts of a plan folder that the change leaves as they were."""
    if not plans:
        return []
    tree, is_part = change.repo.tree(change.head), matcher(PLAN_PARTS)
    folders = {re.sub(r"(?<![^/])research/.*|[^/]*$", "", path) for path in plans}
    parts = []
    for folder in sorted(folders):
        if folder + "plan.md" in tree:
            inside = [path for path in tree if path.startswith(folder) and path not in plans]
            parts += [path for path in inside if is_part(path.removeprefix(folder))]
    return _read(change, change.head, list(filter(may_send, parts)))


def _read(change: Change, commit: str, paths: Sequence[str]) -> list[Document]:
    tree = change.repo.tree(commit)
    # Markdown is spared the check by name, or a spec called password-reset.md would go unread.
    safe = [path for path in paths if path.endswith(".md") or not is_secret_path(path)]
    prose = [path for path in safe if tree[path].mode != SUBMODULE and not MEDIA.search(path)]
    texts = change.repo.read_all(commit, prose)
    return [
        Document(path, "\n".join(text.splitlines()), Source(commit, path))
        for path, text in texts.items()
        if not is_binary(path, text.encode())
    ]
