"""The stand-ins under the latency model, and the record of one run against them."""

import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.harness.process import Process, meter
from standins.github import GitHub, Job
from standins.github.events import Event
from standins.github.pulls import PullRequest
from standins.github.wire import Reply, Request
from standins.models import Call, ModelServer, peer_latency, thinking_latency
from standins.repos import Repo

GITHUB_SECONDS = 0.1  # a request, git's too
MEGABYTE = 1e6
LOG_TAIL = 3000  # characters


class Failed(Exception):
    """A run did not do its job, so its time says nothing."""


class Span(NamedTuple):
    start: float
    end: float
    kind: str  # rest, graphql, git or model
    what: str


@dataclass(frozen=True)
class Run:
    process: Process
    spans: list[Span]
    calls: list[Call]

    @property
    def outside(self) -> float:
        """Seconds in which no model call was under way."""
        waited = reached = 0.0
        for span in sorted(span for span in self.spans if span.kind == "model"):
            waited += max(0, span.end - max(span.start, reached))
            reached = max(reached, span.end)
        return self.process.wall - waited

    @property
    def figures(self) -> dict[str, float]:
        answered = [call for call in self.calls if call.output_tokens]
        return {
            "wall": self.process.wall,
            "outside": self.outside,
            "cpu": self.process.cpu,
            "memory": self.process.memory / MEGABYTE,
            "api": sum(span.kind in ("rest", "graphql") for span in self.spans),
            "git": sum(span.kind == "git" for span in self.spans),
            "calls": len(self.calls),
            "input": sum(call.input_tokens for call in answered),
            "output": sum(call.output_tokens for call in answered),
        }

    @property
    def timeline(self) -> str:
        zero = self.process.start
        lines = [f"{s.start - zero:7.2f} {s.end - zero:7.2f}  {s.kind:8}{s.what}" for s in sorted(self.spans)]
        return "\n".join([*lines, f"{self.process.wall:15.2f}  exit {self.process.code}"])

    def progress(self, name: str, with_timeline: bool) -> str:
        return f"{name}: {self.process.wall:.2f} s" + (f"\n{self.timeline}" if with_timeline else "")

    def require(self, holds: object, problem: str) -> None:
        if not holds:
            raise Failed(f"{problem} (exit {self.process.code})\n{self.process.log[-LOG_TAIL:]}")


def medians(rounds: Iterable[Mapping[str, float]]) -> dict[str, float]:
    taken = list(rounds)
    return {name: median(figures[name] for figures in taken) for name in taken[0]}


class _TimedModels(ModelServer):
    def __init__(self, spans: list[Span], **options: Any) -> None:
        super().__init__(**options)
        self._spans = spans

    def answer(self, call: Call) -> Any:
        start = time.monotonic()
        response, delay = super().answer(call)
        what = f"{response.status} {call.model}: {call.input_tokens:,} tokens in, {call.output_tokens:,} out"
        self._spans.append(Span(start, time.monotonic(), "model", what))
        return response, delay


class Stage:
    def __init__(self, folder: Path, github: GitHub, models: ModelServer, spans: list[Span]) -> None:
        self.folder, self.github, self.models, self.repo = folder, github, models, github.repo
        self._spans = spans
        github.inject(self._time_request, times=None)

    def set_latency(self, on: bool, thinking: bool = False) -> None:
        model_latency = thinking_latency if thinking else peer_latency
        self.github.latency = GITHUB_SECONDS if on else 0
        self.models.latency = model_latency if on else None

    def open_pull(self, base: str, head: str) -> PullRequest:
        title = self.repo.git("log", "-1", "--format=%s", head)
        return self.github.open_pull(head=head, base_commit=base, title=title)

    def job(self, event: Event, **inputs: object) -> Job:
        key = self.models.keys["GEMINI_API_KEY"]
        return Job(self.github, event, self.folder, env=self.models.env, gemini_api_key=key, **inputs)

    def run(self, command: Sequence[object], env: Mapping[str, str], cwd: Path, stdin: str = "") -> Run:
        self._spans.clear()
        self.models.calls.clear()
        process = meter(command, env, cwd, stdin)
        return Run(process, list(self._spans), list(self.models.calls))

    def act(self, job: Job, python: Path | str = sys.executable) -> Run:
        """The Action, as the container starts it."""
        return self.run([*product(python), "action"], job.env, job.workspace)

    def _time_request(self, request: Request, proceed: Callable[[Request], Reply]) -> Reply:
        start = time.monotonic() - self.github.latency  # the stand-in has already waited
        reply = proceed(request)
        size = f", {len(reply.body):,} bytes" if isinstance(reply.body, bytes) else ""
        path = re.sub(r"^/repos/[^/]+/[^/]+(?=/)", "", request.path)
        what = f"{reply.status} {request.method} {path}{size}"
        self._spans.append(Span(start, time.monotonic(), request.kind, what))
        return reply


def product(python: Path | str = sys.executable) -> list[str]:
    return [str(python), "-I", "-m", "pr_verdict"]


@contextmanager
def staged(clone: Path, *, latency: bool, thinking: bool = False) -> Iterator[Stage]:
    """Fresh stand-ins over the objects of a clone, which is only read."""
    spans: list[Span] = []
    with tempfile.TemporaryDirectory(prefix="pr-verdict-benchmark-") as name:
        repo = Repo(Path(name, "origin"), borrow=clone / ".git" if (clone / ".git").is_dir() else clone)
        with GitHub(repo, actions_may_approve=True) as github, _TimedModels(spans) as models:
            stage = Stage(Path(name), github, models, spans)
            stage.set_latency(latency, thinking)
            yield stage
