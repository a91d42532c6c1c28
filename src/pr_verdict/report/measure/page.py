"""A page of plain text in a few shapes. Only the renderers escape it, so no part can forget to."""

from collections.abc import Sequence
from dataclasses import dataclass

from pr_verdict.report.escape import block, cell, code, prose


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class ListEntry:
    """An entry in a list."""

    title: str
    place: str = ""
    details: Sequence[str] = ()
    mark: str = ""  # what should catch the eye


@dataclass(frozen=True)
class Table:
    """A name, then figures, in each row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Verbatim:
    """Lines that are never wrapped: a drawing, or text to copy."""

    lines: Sequence[str]


Part = Heading | Paragraph | ListEntry | Table | Verbatim


def as_markdown(page: Sequence[Part]) -> str:
    return "\n\n".join(map(_markdown, page))


def _markdown(part: Part) -> str:
    match part:
        case Heading():
            return f"### {prose(part.text)}"
        case Paragraph():
            return prose(part.text)
        case ListEntry():
            return _item(part)
        case Table():
            rule = "|---" + "|--:" * (len(part.header) - 1) + "|"
            return "\n".join([_row(part.header), rule, *map(_row, part.rows)])
        case Verbatim():
            return block("\n".join(part.lines), "text")


def _item(item: ListEntry) -> str:
    lines = [f"- **{prose(item.title)}**"]
    if item.place:
        lines.append(code(item.place))
    lines += map(prose, item.details)
    if item.mark:
        lines.append(f"**{prose(item.mark)}**")
    return "  \n  ".join(lines)


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell(prose(text)) for text in cells) + " |"
