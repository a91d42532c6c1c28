"""Runs of the Action. Each checks its verdict, since a run that failed early would look fast."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from benchmarks.harness.changes import Change
from benchmarks.harness.script import Defect, answer, choose_defects
from benchmarks.harness.stage import Run, Stage, staged
from standins.github import events
from standins.github.pulls import PullRequest
from standins.models import KEYS
from standins.reviewer import is_answering

Runs = Iterator[tuple[str, Run]]

BLOCKED, APPROVED = ("changes_requested",), ("approved", "commented")
ANSWERED = ("skipped",)
SECOND_MODEL = {"second_model": "anthropic/claude-sonnet-5-6", "anthropic_api_key": KEYS["ANTHROPIC_API_KEY"]}
PUSHED = b"\n\ndef is_missing(value):\n    return value is None\n"


@dataclass
class Scene:
    stage: Stage
    pull: PullRequest
    defects: list[Defect]  # what the finder reports from now on

    def act(self, event: events.Event, verdicts: tuple[str, ...] = BLOCKED, **inputs: object) -> Run:
        job = self.stage.job(event, **inputs)
        run = self.stage.act(job)
        verdict = job.outputs.get("verdict")
        run.require(run.process.code == 0 and verdict in verdicts, f"The verdict is {verdict}")
        return run

    def say(self, words: str, verdicts: tuple[str, ...] = BLOCKED) -> Run:
        return self.act(events.issue_comment(self.pull.comment(words)), verdicts)


@contextmanager
def scene(change: Change, latency: bool) -> Iterator[Scene]:
    with staged(change.clone, latency=latency) as stage:
        made = Scene(stage, stage.open_pull(change.base, change.head), choose_defects(change))
        stage.models.respond = lambda call: answer(call, made.defects)
        yield made


def first_review(
    change: Change, latency: bool, limit: tuple[int, float] | None = None, **inputs: object
) -> Run:
    with scene(change, latency) as at:
        at.stage.models.limit = limit
        return at.act(events.pull_request(at.pull), **inputs)


def conversation(change: Change, latency: bool) -> Runs:
    with scene(change, latency) as at:
        yield "first review", at.act(events.pull_request(at.pull))
        at.defects.clear()  # the model is told what is known, and does not raise it again
        yield "the same commit again", at.act(events.pull_request(at.pull))
        reply = at.pull.reply(at.pull.threads[0], "The caller checks this already.")
        yield "a reply in a thread", at.act(events.pull_request_review_comment(reply))
        question = at.pull.reply(at.pull.threads[0], "Which input triggers it?")
        yield (
            "a question in a thread",
            _asking(at.act(events.pull_request_review_comment(question), ANSWERED)),
        )
        yield "/verdict ask", _asking(at.say("/verdict ask What does this change do?", ANSWERED))
        yield "/verdict review", at.say("/verdict review")
        yield "/verdict override", at.say("/verdict override It is urgent.", ("commented",))


def _asking(run: Run) -> Run:
    run.require(any(map(is_answering, run.calls)), "The question was not answered")
    return run


def pushes(change: Change, latency: bool, with_findings: bool) -> Runs:
    """Pushes a new function to a typical file, and to the one with the largest change."""
    files = sorted((file for file in change.files() if file.path.endswith(".py")), key=lambda f: len(f.patch))
    verdicts = BLOCKED if with_findings else APPROVED
    with scene(change, latency) as at:
        at.defects = at.defects if with_findings else []
        yield "first review", at.act(events.pull_request(at.pull), verdicts)
        at.defects.clear()
        for name, file in (("median", files[len(files) // 2]), ("largest", files[-1])):
            at.pull.push({file.path: at.stage.repo.read(file.path, at.pull.head) + PUSHED})
            run = at.act(events.pull_request(at.pull, "synchronize"), verdicts)
            run.require(run.calls, "The push was not read")
            yield f"push to the {name} file", run
