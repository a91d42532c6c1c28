"""The guidelines, the files that each governs, and how much of them one prompt holds."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace

# The group is the directory that the file governs. Below the root, `gemini.md` is more likely a page of docs.
GUIDELINE_PATH = re.compile(
    r"(|.*?/)(?:(?:(?-i:CLAUDE|AGENTS|GEMINI|REVIEW)|^(?:claude|agents|gemini|review)"
    r"|\.claude/(?:CLAUDE|rules/.+)|\.gemini/styleguide|\.cursor/BUGBOT"
    r"|\.github/(?:copilot-instructions|instructions/.+\.instructions))\.md|\.cursor/rules/.+\.mdc)",
    re.DOTALL | re.IGNORECASE,
)
RULES_FOLDER = re.compile(r"(^|/)(\.(claude|cursor)(/rules(/.*)?)?|\.github/instructions)$")
BUDGET = 100_000  # characters in one prompt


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
    omissions: tuple[Guideline, ...] = ()  # each with why it was left out, in place of its text

    def governing(self, paths: Iterable[str]) -> list[Guideline]:
        wanted = list(paths)
        return [document for document in self.documents if any(map(document.governs, wanted))]

    def for_prompt(self, paths: Iterable[str]) -> list[Guideline]:
        """Those that govern the files. Past the budget, the longest are cut to an equal share of it."""
        documents = self.governing(paths)
        room, lengths = BUDGET, {}
        for index, document in enumerate(sorted(documents, key=lambda each: len(each.text))):
            lengths[document.path] = min(len(document.text), room // (len(documents) - index))
            room -= lengths[document.path]
        return [replace(each, text=each.text[: lengths[each.path]]) for each in documents]

    def caveats(self, paths: Collection[str]) -> list[str]:
        """What a reader should know of the rules for these files."""
        missed = {each.path: each.text for each in self.omissions if any(map(each.governs, paths))}
        for whole, sent in zip(self.governing(paths), self.for_prompt(paths), strict=True):
            if sent.text != whole.text:
                missed[whole.path] = f"was cut to {len(sent.text):,} of its {len(whole.text):,} characters"
        return [f"The guideline `{path}` {why}." for path, why in missed.items()]

    def include(self, path: str) -> bool:
        return path in self.reached or bool(GUIDELINE_PATH.fullmatch(path) or RULES_FOLDER.search(path))
