"""A model that is a folder: prompts are written to it, and anyone may put the replies there."""

import json
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from benchmarks.quality.digests import digest
from benchmarks.quality.wording import render
from pr_verdict.models.protocol import Answer, Item, Prompt
from pr_verdict.models.provider import Tokens
from pr_verdict.models.schema import array_schema, read_array
from pr_verdict.models.usage import Charge, Meter

Parsed = TypeVar("Parsed")

CHARACTERS_A_TOKEN = 4
NAME_LENGTH = 12
_TODAY = re.compile(r"\AToday is \d{4}-\d\d-\d\d")


class NoReplyError(Exception):
    """Not a `ModelError`, which a review would survive and report as a result."""


class Exchange:
    """`ROLE/NAME.txt` is a prompt. Its reply, by which both are known, is `NAME.json` or `NAME.yaml`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.read: dict[str, str] = {}  # each reply that was looked for, with its state then
        self.waiting: dict[str, str] = {}  # each reply that is still needed, with what was wrong with it

    def prompt_file(self, reply: str) -> Path:
        return (self.folder / reply).with_suffix(".txt")

    def export(self, reply: str, prompt: Prompt, schema: str = "") -> None:
        if not self.prompt_file(reply).exists():
            write_whole(self.prompt_file(reply), render("export", prompt=prompt, schema=schema))

    def state(self, reply: str) -> str:
        """Changes whenever the reply does, or its prompt is removed."""
        file = self.folder / reply
        return digest(self.prompt_file(reply).exists(), file.read_bytes() if file.exists() else None)

    def take(self, reply: str, parse: Callable[[str], Parsed]) -> Parsed:
        """Raises `NoReplyError` if the reply is missing, or `parse` raises `ValueError`."""
        self.read[reply] = self.state(reply)
        try:
            return parse((self.folder / reply).read_text(encoding="utf-8"))
        except FileNotFoundError:
            self.waiting[reply] = ""
        except ValueError as error:
            self.waiting[reply] = str(error)
        raise NoReplyError

    def write_waiting_list(self) -> Path:
        listing = self.folder / "waiting.txt"
        prompts = [self.prompt_file(reply).resolve() for reply in sorted(self.waiting)]
        write_whole(listing, "".join(f"{path}\n" for path in prompts))
        return listing


def write_whole(path: Path, text: str) -> None:
    """Neither a reader nor a run that was interrupted meets half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{threading.get_ident()}")
    partial.write_text(text, encoding="utf-8", errors="replace")
    partial.replace(path)


def charge_estimate(meter: Meter, priced_as: str, prompt_characters: int, reply_characters: int) -> None:
    tokens = Tokens(prompt_characters // CHARACTERS_A_TOKEN, reply_characters // CHARACTERS_A_TOKEN)
    seller, _, model = priced_as.rpartition("/")
    meter.charge(Charge(seller or "google", model, tokens), tokens.input)


class FileModel:
    """Implements `Model`. Its tokens are estimates, priced as if `priced_as` had answered."""

    def __init__(self, exchange: Exchange, role: str, meter: Meter, priced_as: str) -> None:
        self._exchange = exchange
        self._role = role
        self._meter = meter
        self._priced_as = priced_as

    def ask(
        self, prompt: Prompt, item: type[Item], check: Callable[[list[Item]], None] | None = None
    ) -> Answer[Item]:
        def parse(text: str) -> list[Item]:
            items = read_array(text, item, wrapped=False)
            if check:
                check(items)
            charge_estimate(self._meter, self._priced_as, len(prompt.system + prompt.user), len(text))
            return items

        schema = json.dumps(array_schema(item, wrapped=False, bounds=True))
        name = digest(self._role, prompt.system, _TODAY.sub("", prompt.user), schema)[:NAME_LENGTH]
        reply = f"{self._role}/{name}.json"
        self._exchange.export(reply, prompt, schema)
        model = "second" if self._role.endswith("-second") else "first"
        return Answer(self._exchange.take(reply, parse), model)
