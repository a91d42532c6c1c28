"""A one-line bug beside each kind of awkward file, at a usual size and at ten times that."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness.stage import staged
from benchmarks.interfaces.action import Runs
from standins.github import events
from standins.repos import Repo
from standins.reviewer import Reviewer
from standins.world import BASE_FILES, BUGGY

Files = dict[str, str]
SCALES = (1, 10)


def _functions(count: int, joint: str) -> str:
    return joint.join(f"function f{number}(a){{return a+{number}}}" for number in range(count))


def _notebook(cells: int) -> str:
    output = {"data": {"image/png": "iVBORw0K" * 5_000, "text/plain": ["a row of a table\n"] * 50}}
    made = [{"cell_type": "code", "outputs": [output], "source": [f"plot({n})"]} for n in range(cells)]
    return json.dumps({"cells": made}, indent=1)


def _modules(count: int) -> Files:
    return {f"old/m{number}.js": _functions(300, "\n") for number in range(count)}


# For a scale: the files that the change adds, and those that it deletes.
KINDS: dict[str, Callable[[int], tuple[Files, Files]]] = {
    "a 4 MB CSV": lambda scale: ({"rows.csv": "1,22,333,44,55,6666\n" * 200_000 * scale}, {}),
    "a 90 KB bundle on one line": lambda scale: ({"app.min.js": _functions(2_900 * scale, ";")}, {}),
    "a 2 MB notebook": lambda scale: ({"plots.ipynb": _notebook(50 * scale)}, {}),
    "300 KB of deleted files": lambda scale: ({}, _modules(33 * scale)),
}


def beside_a_bug(kind: str, latency: bool) -> Runs:
    for scale in SCALES:
        added, deleted = KINDS[kind](scale)
        with tempfile.TemporaryDirectory() as folder:
            repo = Repo(Path(folder, "repo"))
            base = repo.commit(BASE_FILES | deleted)
            head = repo.commit(BUGGY | added | dict.fromkeys(deleted))
            with staged(repo.path, latency=latency) as stage:
                stage.models.respond = Reviewer()
                job = stage.job(events.pull_request(stage.open_pull(base, head)))
                run = stage.act(job)
                run.require(job.outputs.get("verdict") == "changes_requested", "The bug did not block")
        yield "usual" if scale == 1 else "ten times", run
