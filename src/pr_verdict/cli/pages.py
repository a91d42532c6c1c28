"""Prints what `backtest` and `stats` measured."""

from collections.abc import Iterable

from pr_verdict.report.measure.page import Part, as_markdown
from pr_verdict.text import inert, to_json


def print_measured(page: Iterable[Part], data: object, form: str) -> None:
    if form == "json":
        print(to_json(data))
    elif form == "markdown":
        print(inert(as_markdown(list(page))))
    else:
        from pr_verdict.report.measure.terminal import show

        show(list(page))
