"""One tool on one change, with the check that it did the whole job."""

from functools import cached_property
from pathlib import Path

from benchmarks.harness.changes import Change
from benchmarks.harness.script import choose_defects, in_sight
from benchmarks.harness.stage import Run, staged
from benchmarks.race.environments import require_isolation
from benchmarks.race.routes import PeerRoutes
from benchmarks.race.tools import Ours, Tool
from standins.models.wire import tokens


class Course:
    def __init__(self, change: Change, *, thinking: bool = False) -> None:
        self._thinking = thinking
        self._change, self._files, self._defects = change, change.files(), choose_defects(change)

    @cached_property
    def diff_tokens(self) -> int:
        return tokens(self._change.diff().decode(errors="replace"))

    def run(self, tool: Tool, python: Path, *, latency: bool = True) -> tuple[Run, dict[str, float]]:
        is_peer = not isinstance(tool, Ours)
        if is_peer:
            require_isolation()
        defects = [] if tool.finds_nothing else self._defects
        with staged(self._change.clone, latency=latency, thinking=self._thinking) as stage:
            stage.github.enterprise = is_peer  # they tell an API's address by /api/v3
            pull = stage.open_pull(self._change.base, self._change.head)
            if is_peer:
                PeerRoutes(pull, self._files).install()
            stage.models.respond = lambda call: tool.answer(call, defects)
            run, job = tool.start(stage, pull, python)
            published = tool.published(pull, job)
        shown: dict[str, set[str]] = {}
        for call in run.calls:
            for path, lines in tool.shown(call).items():
                shown.setdefault(path, set()).update(lines)
        reported = in_sight(defects, shown)
        run.require(run.process.code == 0, "It failed")
        run.require(shown and all(call.status == 200 for call in run.calls), "A model call failed")
        run.require(published and all(d.title in published for d in reported), "A finding was not published")
        read = [
            line.text.strip() in shown.get(file.path, ())
            for file in self._files
            for line in file.changed
            if line.text.strip()  # tools differ in how they show a blank line
        ]
        return run, run.figures | {"read": sum(read) / len(read), "findings": len(reported)}
