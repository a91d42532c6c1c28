"""The functions and types in a file: from its syntax tree, or else from its indentation."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from pr_verdict.repo.kinds import language_of

_SCRIPT_FUNCTIONS = (
    "function_declaration generator_function_declaration method_definition arrow_function function_expression"
)
_TYPESCRIPT_TYPES = "class_declaration abstract_class_declaration interface_declaration enum_declaration"
_JAVA_TYPES = "class_declaration interface_declaration enum_declaration record_declaration"
# For each grammar, the kinds of node that are functions, and those that are types.
KINDS = {
    "bash": ("function_definition", ""),
    "c": ("function_definition preproc_function_def", "struct_specifier enum_specifier type_definition"),
    "cpp": ("function_definition preproc_function_def", "class_specifier struct_specifier enum_specifier"),
    "csharp": ("method_declaration constructor_declaration", f"{_JAVA_TYPES} struct_declaration"),
    "go": ("function_declaration method_declaration", "type_spec"),
    "java": ("method_declaration constructor_declaration", _JAVA_TYPES),
    "javascript": (_SCRIPT_FUNCTIONS, "class_declaration"),
    "kotlin": ("function_declaration", "class_declaration object_declaration"),
    "lua": ("function_declaration", ""),
    "php": ("function_definition method_declaration", "class_declaration interface_declaration"),
    "python": ("function_definition", "class_definition"),
    "ruby": ("method singleton_method", "class module"),
    "rust": ("function_item macro_definition", "struct_item enum_item impl_item trait_item"),
    "scala": ("function_definition", "class_definition object_definition trait_definition"),
    "swift": ("function_declaration", "class_declaration"),
    "tsx": (_SCRIPT_FUNCTIONS, _TYPESCRIPT_TYPES),
    "typescript": (_SCRIPT_FUNCTIONS, _TYPESCRIPT_TYPES),
}
_UNNAMED_KINDS = ("arrow_function", "function_expression")  # named by what they are assigned to

LONGEST_PARSED_LINE = 2_000  # the parser counts columns anew for each node, which is quadratic in a bundle

WORD = re.compile(r"[A-Za-z_]\w+", re.ASCII)
_COMMENT = re.compile(r"\s*(//|/\*|\*[ /]|\*$|#(?!\s*(include|define|if|else|endif))|--|@\w|;)")
_CLOSER = re.compile(r"\s*([)\]}]|(end|fi|done|esac)\b)")
_BLOCK_NAME = re.compile(r"([A-Za-z_]\w+)[\"']?\s*([(:={]|do$|$)")
_CONTROL = re.compile(r"\W*(if|elif|else|for|foreach|while|switch|case|try|catch|do|return|with)\b")


class Definition(NamedTuple):
    """Lines count from 1, and `end` is the last."""

    name: str
    line: int  # where the name stands
    end: int
    is_function: bool


def outline(path: str, lines: Sequence[str]) -> list[Definition]:
    """In order of line, an outer definition before those inside it."""
    grammar = "tsx" if path.endswith(".tsx") else language_of(path).replace("shell", "bash")
    lines = [line if len(line) <= LONGEST_PARSED_LINE else "" for line in lines]
    found = _parsed(grammar, lines) if grammar in KINDS else _indented(lines)
    return sorted(found, key=lambda definition: (definition.line, -definition.end))


def is_comment(line: str) -> bool:
    """Or a decorator, which also belongs to the line below."""
    return bool(_COMMENT.match(line))


def block_end(lines: Sequence[str], line: int) -> int:
    """The last line that is indented under `line`, with its closing bracket."""
    depth, end = _depth(lines[line - 1]), line
    for number in range(line + 1, len(lines) + 1):
        text = lines[number - 1]
        if text.strip():
            if _depth(text) <= depth:
                return number if end > line and _CLOSER.match(text) else end
            end = number
    return end


def _parsed(grammar: str, lines: Sequence[str]) -> Iterator[Definition]:
    text = "\n".join(lines) + "\n"
    functions, types = (kinds.split() for kinds in KINDS[grammar])
    for node in SgRoot(text, grammar).root().find_all(any=[{"kind": kind} for kind in functions + types]):
        kind = node.kind()
        if kind.endswith("_specifier") and not node.field("body"):
            continue  # a mention of a C type
        name, span = _name(node), node.range()
        end = min(span.end.line + bool(span.end.column), len(lines))
        words = WORD.findall(name.text().partition("<")[0]) if name else []
        line = (name.range() if name else span).start.line + 1
        if line < end or (line == end and words):
            yield Definition(words[-1] if words else "", line, end, kind in functions)


def _name(node: SgNode) -> SgNode | None:
    if name := node.field("name"):
        return name
    if node.kind() in _UNNAMED_KINDS and (parent := node.parent()):
        return parent.field("name") or parent.field("key") or parent.field("property") or parent.field("left")
    if name := node.field("declarator"):
        while inner := name.field("declarator"):
            name = inner
        return name
    return node.field("type") or next((c for c in node.children() if c.kind().endswith("identifier")), None)


def _indented(lines: Sequence[str]) -> Iterator[Definition]:
    """A line with deeper lines under it opens a block, in nearly every language and data format."""
    opened: list[tuple[int, int]] = []
    last = 0
    for number, text in enumerate([*lines, "."], 1):
        if not text.strip():
            continue
        depth = _depth(text)
        while opened and opened[-1][0] >= depth:
            level, line = opened.pop()
            opener = lines[line - 1]
            if line < last and not _CONTROL.match(opener) and (name := _BLOCK_NAME.search(opener[:200])):
                end = number if level == depth and _CLOSER.match(text) else last
                yield Definition(name[1], line, end, is_function=level > 0 or "(" in opener)
        opened.append((depth, number))
        last = number


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
