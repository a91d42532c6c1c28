"""A page for a person at a terminal."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from pr_verdict.report.measure.page import Heading, ListEntry, Paragraph, Part, Table, Verbatim
from pr_verdict.report.terminal import WIDTH
from pr_verdict.text import inert, squeeze

BLOCKS = "█░"
PLAIN_BLOCKS = str.maketrans(BLOCKS, "#.")


def show(page: Sequence[Part]) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, WIDTH)
    for index, part in enumerate(page):
        if index and not isinstance(page[index - 1], Heading):
            console.print()
        _print(console, part)


def _print(console: Console, part: Part) -> None:
    match part:
        case Heading():
            console.print(_text(part.text, "bold underline"))
        case Paragraph():
            console.print(_text(part.text))
        case ListEntry():
            console.print(_text(part.title, "bold"))
            details = [_text(detail) for detail in part.details]
            for line in filter(None, [_text(part.place, "cyan"), *details, _text(part.mark, "yellow")]):
                console.print(Padding(line, (0, 0, 0, 2), expand=False))
        case Table():
            console.print(_grid(part))
        case Verbatim():
            text = inert("\n".join(part.lines))
            console.out(text.translate(PLAIN_BLOCKS) if console.options.ascii_only else text)


def _grid(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    grid.add_column(_text(table.header[0]), overflow="fold")
    for name in table.header[1:]:
        grid.add_column(_text(name), justify="right", no_wrap=True)
    for row in table.rows:
        grid.add_row(*map(_text, row))
    return grid


def _text(text: str, style: str = "") -> Text:
    return Text(inert(squeeze(text)), style)
