"""What a guideline says about itself: the files that it is for, and the documents that it brings in."""

import re
from urllib.parse import unquote

from pr_verdict.context.guidelines.rules import Scope
from pr_verdict.settings.globs import matcher
from pr_verdict.settings.values import expand_braces
from pr_verdict.text import split_lines

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
IMPORT = re.compile(r"(?<![^\s(])@((?:\\ |\S)+)")
POINTER_LENGTH = 1_000  # characters; a shorter guideline with links is there to point at the real ones
CLAUDE, COPILOT, CURSOR = ".claude/rules/", ".github/instructions/", ".cursor/rules/"
SCOPE_KEYS = {CLAUDE: "paths", COPILOT: "applyTo", CURSOR: "globs"}
ALWAYS = re.compile(r"^alwaysApply[ \t]*:\s*[\"']?true", re.MULTILINE | re.IGNORECASE)
NOT_FOR_REVIEW = re.compile(r"^excludeAgent[ \t]*:.*code-review", re.MULTILINE)


def scoped(path: str, text: str, scope: Scope) -> tuple[str, Scope | None]:
    """The text without its front matter, and what it governs. None for a rule that must be asked for."""
    folder = next((folder for folder in SCOPE_KEYS if folder in path), "")
    if not folder:
        return text, scope
    front = FRONT_MATTER.match(text)
    keys = front[1] if front else ""
    if front:
        text = "\n" * front[0].count("\n") + text[front.end() :]  # line numbers stay true
    globs = _globs(keys, SCOPE_KEYS[folder])
    if (folder == CURSOR and ALWAYS.search(keys)) or (folder == CLAUDE and not globs):
        return text, scope
    if not globs or NOT_FOR_REVIEW.search(keys):
        return text, None
    return text, Scope(scope.directory, globs, matcher(globs))


def imports(text: str, *, with_links: bool) -> list[str]:
    """The `@path` mentions outside code. With links, also the Markdown files that a short text links to."""
    with_links = with_links and len(text.strip()) < POINTER_LENGTH and "]" in text
    if "@" not in text and not with_links:
        return []
    from markdown_it import MarkdownIt

    names = []
    for block in MarkdownIt().parse(text):
        for token in block.children or ():
            if token.type == "text":
                mentions = IMPORT.findall(token.content)
                names += [name.replace("\\ ", " ").partition("#")[0].rstrip(".,;:)") for name in mentions]
            elif token.type == "link_open" and with_links:
                target = unquote(str(token.attrs["href"])).partition("#")[0]
                names += [target.removeprefix("mdc:")] if target.lower().endswith(".md") else []
    return names


def _globs(front_matter: str, key: str) -> tuple[str, ...]:
    """Reads them by pattern: people write `- **/*.ts` without quotes, which is not YAML."""
    value = re.search(rf"^{key}[ \t]*:(.*(?:\n(?:[ \t\xa0#\]-].*)?)*)", front_matter, re.MULTILINE)
    if not value:
        return ()
    items = " , ".join(re.sub(r"^\s*-\s|(^|\s)#.*", "", line) for line in split_lines(value[1])).strip(" ,")
    items = items[1:-1] if items.startswith("[") and items.endswith("]") else items
    names = (name.strip().strip("\"'“”‘’") for name in re.split(r",(?![^{]*})", items))
    return tuple(glob for name in names if name for glob in expand_braces(re.sub(r"^\./", "/", name)))
