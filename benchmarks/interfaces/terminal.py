"""Runs of the command line, in a checkout of the change."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace

from benchmarks.harness.changes import Change
from benchmarks.harness.script import VERIFIED, Defect, answer, shown_to_finder
from benchmarks.harness.stage import Run, product
from benchmarks.interfaces.action import Runs, Scene, scene
from standins.github import events
from standins.models import Call
from standins.repos import git
from standins.reviewer import claims_of, is_editing, is_verifying, ruling

CLEAN, FINDINGS = 0, 1
MOST_PLAN_STEPS = 100
REQUEST = {"type": "user", "message": {"role": "user", "content": "Plan how to handle missing values."}}


class Terminal:
    def __init__(self, at: Scene) -> None:
        self._stage = stage = at.stage
        self.checkout = stage.repo.clone(stage.folder / "checkout", branch=at.pull.branch)
        token = stage.github.new_token(at.pull.author)
        own = {"PATH": os.environ["PATH"], "HOME": str(stage.folder), "GITHUB_TOKEN": token}
        self._env = own | stage.models.env | stage.models.keys | stage.github.endpoints

    def run(self, arguments: Sequence[object], code: int, prints: str, stdin: str = "") -> Run:
        run = self._stage.run([*product(), *arguments], self._env, self.checkout, stdin)
        run.require(run.process.code == code and prints in run.process.log, f"Expected {prints!r}")
        return run


def commands(change: Change, latency: bool) -> Runs:
    with scene(change, latency) as at:
        terminal, title = Terminal(at), at.defects[0].title
        yield "--help", terminal.run(["--help"], CLEAN, "usage")
        yield "review", terminal.run(["review"], FINDINGS, title)
        yield "review PR_URL", terminal.run(["review", at.pull.url], FINDINGS, title)
        yield "review --show-prompt", terminal.run(["review", "--show-prompt"], CLEAN, at.defects[0].code)
        findings = json.dumps([defect.as_candidate for defect in at.defects])
        yield "verify", terminal.run(["verify", "-"], FINDINGS, title, findings)
        yield from _parts(at, terminal)
        yield from _posted(at, terminal)
        yield from _plans(change, at, terminal)
        at.stage.models.respond = _Fixing(at.defects)
        yield (
            "fix, with instant tests",
            terminal.run(["fix", "--yes", "--test", "true"], CLEAN, "Nothing blocks"),
        )


def _parts(at: Scene, terminal: Terminal) -> Runs:
    defect, checkout = at.defects[0], terminal.checkout
    yield "review --path, one file", terminal.run(["review", "--path", defect.path], FINDINGS, defect.title)
    git(checkout, "reset", "--soft", git(checkout, "merge-base", "HEAD", at.pull.base_tip))
    yield "review --staged, every file", terminal.run(["review", "--staged"], FINDINGS, defect.title)
    git(checkout, "reset")
    git(checkout, "add", "--", defect.path)
    yield "review --staged, one file", terminal.run(["review", "--staged"], FINDINGS, defect.title)
    git(checkout, "commit", "--message", "Handle missing values")
    yield "review --commit, one file", terminal.run(["review", "--commit", "HEAD"], FINDINGS, defect.title)
    git(checkout, "reset", "--hard", at.pull.head)


def _posted(at: Scene, terminal: Terminal) -> Runs:
    """The commands that start from what the bot has posted."""
    at.act(events.pull_request(at.pull))
    url, title = at.pull.url, at.defects[0].title
    yield "findings", terminal.run(["findings", url], FINDINGS, title)
    yield "stats", terminal.run(["stats", url.partition("/pull/")[0]], CLEAN, "1 pull request")
    yield "backtest, 5 changes", terminal.run(["backtest", "--last", 5, "--yes"], CLEAN, "5 ")
    fixing = ["fix", url, "--yes", "--test", "true"]
    at.stage.models.respond = _Fixing(at.defects, is_posted=True)
    yield "fix PR_URL, with instant tests", terminal.run(fixing, CLEAN, "Nothing blocks")
    git(terminal.checkout, "reset", "--hard")

    # Without their inline comments, the findings have no suggestion.
    for thread in list(at.pull.threads):
        at.pull.delete(thread.comments[0])
    run = terminal.run(fixing, CLEAN, "Nothing blocks")
    run.require(any(map(is_editing, run.calls)), "The model wrote no fix")
    yield "fix PR_URL, the model writes the fixes", run
    git(terminal.checkout, "reset", "--hard")


def _plans(change: Change, at: Scene, terminal: Terminal) -> Runs:
    """The plan has a step for each changed file, and one blocker."""
    defect, folder = at.defects[0], at.stage.folder
    flaw = f"- Rely on `{defect.symbol}` in `{defect.path}` to reject a missing value."
    steps = [f"- Update `{file.path}` to match, and run its tests." for file in change.files()]
    plan, transcript = folder / "plan.md", folder / "transcript.jsonl"
    plan.write_text("\n".join(["# Handle missing values", flaw, *steps[:MOST_PLAN_STEPS], ""]))
    transcript.write_text(json.dumps(REQUEST) + "\n")
    at.stage.models.respond = lambda call: answer(
        call, [replace(defect, path=path, line=2, code=flaw) for path in shown_to_finder(call)]
    )
    yield "plan", terminal.run(["plan", plan], FINDINGS, defect.title)
    event = {
        "hook_event_name": "PreToolUse",
        "tool_name": "ExitPlanMode",
        "tool_input": {"planFilePath": str(plan)},
        "transcript_path": str(transcript),
        "cwd": str(terminal.checkout),
    }
    yield "hook", terminal.run(["hook"], CLEAN, '"deny"', json.dumps(event))


class _Fixing:
    """Reports the defects in the first round, and finds them fixed in the second."""

    def __init__(self, defects: Sequence[Defect], *, is_posted: bool = False) -> None:
        self._all = defects
        self._defects = [] if is_posted else defects

    def __call__(self, call: Call) -> object:
        if "at_odds" in call.fields:
            numbers = range(1, call.prompt.count("\nBefore:\n") + 1)
            return [{"fix": number, "explanation": VERIFIED, "at_odds": False} for number in numbers]
        if is_editing(call):
            own = next(each for each in self._all if each.title in call.prompt)
            return [{"location": f"{own.path}:{own.line}", "old": own.code, "new": own.fix}]
        if not is_verifying(call):
            return answer(call, self._defects)
        self._defects = []
        return [
            ruling(claim, "fixed" if claim.is_earlier else "confirmed", explanation=VERIFIED)
            for claim in claims_of(call.prompt)
        ]
