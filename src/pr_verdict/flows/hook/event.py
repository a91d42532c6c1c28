"""The plan review as Claude Code's PreToolUse hook on ExitPlanMode."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, tolerating
from pr_verdict.findings import Finding
from pr_verdict.flows.files import write_whole
from pr_verdict.flows.hook.transcript import Transcript, read_transcript
from pr_verdict.flows.local import ready_reviewers
from pr_verdict.flows.plan.files import Plan, read_plan
from pr_verdict.flows.plan.review import find_code, review_plan
from pr_verdict.report.report import Report
from pr_verdict.review.prompts import fill
from pr_verdict.settings import Settings
from pr_verdict.text import count, digest, shorten, squeeze

MOST_SEND_BACKS = 2
LIST_LENGTH = 8_000  # Claude Code cuts a hook's text at 10,000 characters
TALLY_SECONDS = 7 * 24 * 3600  # no prompt is worked on for longer
NO_TRANSCRIPT = "The transcript could not be read, so the plan was judged without the conversation."


class ToolInput(BaseModel):
    plan: str | None = None
    path: Path | None = Field(None, alias="planFilePath")


class HookEvent(BaseModel):
    hook_event_name: str
    tool_name: str = ""
    tool_input: ToolInput = ToolInput(planFilePath=None)
    session_id: str = ""
    prompt_id: str | None = None
    transcript_path: Path | None = None
    cwd: Path = Path()


@dataclass(frozen=True)
class HookReply:
    """There is no way to say `allow`, which would skip the user's own approval."""

    to_user: str = ""
    send_back: str = ""  # to Claude


def answer_event(data: bytes, settings: Settings, deadline: Deadline, tallies: Path) -> HookReply:
    """`tallies` is the folder in which send-backs are counted."""
    event = _event(data)
    if (event.hook_event_name, event.tool_name) != ("PreToolUse", "ExitPlanMode"):
        return HookReply()
    reviewers = ready_reviewers(settings, deadline)
    plan, transcript = _plan(event), _transcript(event)
    code = find_code([event.cwd], deadline)
    report = review_plan(plan, code, settings, reviewers, transcript.turns if transcript else ())
    notes = [*report.caveats, *report.review.caveats, *([] if transcript else [NO_TRANSCRIPT])]
    blockers = report.blockers
    prompt = event.prompt_id or (transcript.last_prompt if transcript else "")
    if blockers and (attempt := _count_send_back(tallies / digest(event.session_id, prompt), notes)):
        news = f"Sent the plan back with {count(len(blockers), 'blocker')} ({attempt} of {MOST_SEND_BACKS})."
        reason = fill("plan_send_back", attempt=attempt, most=MOST_SEND_BACKS, blockers=_listed(blockers))
        return HookReply("\n".join([news, *notes]), reason)
    return HookReply("\n".join([*_result(report), *notes]))


def _event(data: bytes) -> HookEvent:
    try:
        return HookEvent.model_validate_json(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = "".join(f"{key}: " for key in problem["loc"])
        raise InputError(f"The input is not a hook event ({where}{problem['msg']}).") from None


def _plan(event: HookEvent) -> Plan:
    """The file is the latest version. The copy in the event serves when there is no file."""
    given = event.tool_input
    if given.path and (path := event.cwd / given.path.expanduser()).is_file():
        return read_plan(path)
    if given.plan and given.plan.strip():
        return Plan(event.cwd / ".git", {"plan.md": given.plan})  # a folder that holds no code
    raise InputError(f"There is no plan at {given.path}." if given.path else "The event holds no plan.")


def _transcript(event: HookEvent) -> Transcript | None:
    with tolerating(OSError):
        return read_transcript(event.transcript_path.expanduser()) if event.transcript_path else None
    return None


def _count_send_back(tally: Path, notes: list[str]) -> int:
    """Which send-back this is, or 0 when there may be no more. One that cannot be counted might never end."""
    try:
        attempt = 1 + (tally.stat().st_size if tally.exists() else 0)
        if attempt > MOST_SEND_BACKS:
            return 0
        write_whole(tally, b"." * attempt)
    except (OSError, InputError) as error:
        notes.append(f"It was not sent back, since send-backs cannot be counted. {error}")
        return 0
    with tolerating(OSError):
        for old in tally.parent.iterdir():
            if old.stat().st_mtime < time.time() - TALLY_SECONDS:
                old.unlink()
    return attempt


def _result(report: Report) -> list[str]:
    lines = [f"The plan was not fully reviewed. {cause}" for cause in list(report.review.unread.values())[:1]]
    findings = [each.finding for each in report.open]
    if report.blockers:
        lines += [f"The plan has {count(len(report.blockers), 'open blocker')}:", _listed(findings)]
    elif findings:
        lines += ["Nothing blocks the plan, but these could not be checked against it:", _listed(findings)]
    return lines or ["The plan is ready for development."]


def _listed(findings: Sequence[Finding]) -> str:
    """Each gets an equal share of the room, so that all are named."""
    rows = []
    for number, finding in enumerate(findings, 1):
        line = f" (line {finding.place.start})" if finding.place.start else ""
        unproven = ", unproven" if finding.ungrounded_reason else ""
        rows.append(f"{number}. {finding.title}{line}{unproven}: {finding.description}")
    return "\n".join(shorten(squeeze(row), LIST_LENGTH // len(findings) - 1) for row in rows)
