"""Seeded repositories of Python modules that call one another."""

import random
from collections.abc import Iterator
from datetime import timedelta
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness.changes import Change
from standins.repos import FIRST_DATE, Repo

NOUNS = "order user cart price stock route token batch queue event report invoice session cache record job"
VERBS = "load save check merge parse build send count fetch apply close split match clean rank copy"
FUNCTIONS = 20  # in a module, which makes it about 5 kB
FILES_A_COMMIT = 3
HISTORY = timedelta(days=5 * 365)


class Shape(NamedTuple):
    files: int
    commits: int
    changed_files: int
    changed_functions: int  # in each changed file, a line each


class _Project:
    def __init__(self, files: int) -> None:
        self.chance = random.Random(files)
        words = list(product(VERBS.split(), NOUNS.split()))
        self._names = [
            [
                f"{verb}_{noun}_{self.chance.getrandbits(24):06x}"
                for verb, noun in self.chance.sample(words, FUNCTIONS)
            ]
            for _ in range(files)
        ]
        self._bodies = [[self._body() for _ in names] for names in self._names]

    def edit(self, module: int, functions: int) -> None:
        for function in self.chance.sample(range(FUNCTIONS), functions):
            self._bodies[module][function][2] = self._call("result")

    def file(self, module: int) -> tuple[str, str]:
        functions = zip(self._names[module], self._bodies[module], strict=True)
        text = "\n\n".join(f"def {name}(value):\n{''.join(body)}" for name, body in functions)
        return f"src/area_{module // 900}/part_{module // 30 % 30}/module_{module}.py", text

    def _body(self) -> list[str]:
        note = " ".join(self.chance.sample(NOUNS.split(), 6))
        return [
            f'    """Handles the {note}."""\n',
            self._call("value"),
            self._call("result"),
            "    return result\n",
        ]

    def _call(self, target: str) -> str:
        callee = self.chance.choice(self.chance.choice(self._names))
        return f"    {target} = {callee}(value, limit={self.chance.randrange(10_000)})\n"


def generate(cache: Path, shape: Shape) -> Change:
    """A repository whose newest commit is the change. One that is already in the cache is used again."""
    path = cache / "-".join(map(str, ["generated", *shape]))
    repo = Repo(path)
    if not repo.resolve("refs/tags/ready"):
        repo.git("fast-import", "--quiet", "--force", stdin="".join(_history(shape)).encode())
        repo.git("repack", "-adfq")  # as a server keeps it
        repo.git("tag", "ready", "main")
    return Change(path, repo.resolve("main~"), repo.resolve("main"))


def _history(shape: Shape) -> Iterator[str]:
    project, modules = _Project(shape.files), range(shape.files)
    for number in range(shape.commits + 1):
        touched = list(modules)
        if number:
            is_change = number == shape.commits
            touched = project.chance.sample(modules, shape.changed_files if is_change else FILES_A_COMMIT)
            for module in touched:
                project.edit(module, shape.changed_functions if is_change else 1)
        when = int((FIRST_DATE - HISTORY * (1 - number / shape.commits)).timestamp())
        yield f"commit refs/heads/main\ncommitter Developer <developer@example.com> {when} +0000\n"
        yield _data(f"Adjust the limits of module {touched[0]}")
        for path, text in map(project.file, touched):
            yield f"M 100644 inline {path}\n{_data(text)}"


def _data(text: str) -> str:
    return f"data {len(text)}\n{text}\n"
