"""Reads the markers of format 1.

Format 1 did not record what a review was shown, so none of its reviews is a baseline: the next one is full.
It also stored credentials as they were quoted, so they are masked here.
"""

from pydantic import BaseModel, ConfigDict

from pr_verdict.credentials import mask_all, masked
from pr_verdict.findings import Finding, Place, Priority, Reason, Source
from pr_verdict.github.markers.content import ReviewMarker, ThreadMarker
from pr_verdict.repo.kinds import is_code
from pr_verdict.tracking.coverage import Coverage, Job
from pr_verdict.tracking.finding import Code, Grounds, State, TrackedFinding
from pr_verdict.tracking.state import TrackingState

USUAL_THRESHOLD = 80


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)


class _Entry(_Stored):
    id: str
    key: str
    state: State = State.OPEN
    title: str = ""
    description: str = ""
    path: str = ""
    start: int = 0
    end: int = 0
    removed: bool = False
    commit: str = ""
    severity: int = 0
    reason: Reason = "bug"
    priority: Priority = "P2"
    quote: str = ""
    evidence: str = ""
    source: tuple[str, str, int, str] | None = None
    look_up: tuple[str, ...] = ()
    labels: tuple[str, str, str] = ("", "", "")
    doubt: str = ""
    also: tuple[str, ...] = ()
    tree: str = ""
    by: str = ""
    why: str = ""


class _Ledger(_Stored):
    run: str = ""
    after: int = 0
    started: float = 0.0
    head: str = ""
    base: str = ""
    base_branch: str = ""
    complete: bool = False
    event: str = ""
    cost: float | None = 0.0
    entries: tuple[_Entry, ...] = ()
    last_id: int = 0
    waived: tuple[str, ...] = ()
    commands: tuple[int, ...] = ()
    held: bool = False


class _Note(_Stored):
    kind: str
    key: str
    entry: _Entry | None = None
    to: int = 0
    cost: float | None = 0.0
    title: str = ""
    by: str = ""
    why: str = ""


def review_marker(data: object) -> ReviewMarker:
    old = _Ledger.model_validate(data)
    review = Coverage(
        Job(""), old.head, old.base_branch, old.base, is_complete=old.complete, started=old.started
    )
    state = TrackingState(
        findings=tuple(map(_tracked, old.entries)),
        last_id=old.last_id,
        coverage=(review,) if old.head else (),
        overridden_commits=old.waived,
        obeyed=old.commands,
        has_unreadable_block=old.held,
    )
    return ReviewMarker(state, old.event, old.run, old.after, old.cost)


def thread_marker(data: object) -> ThreadMarker:
    old = _Note.model_validate(data)
    finding = _tracked(old.entry) if old.entry else None
    return ThreadMarker(
        old.kind, old.key, finding, old.to, old.cost, masked(old.title), old.by, masked(old.why)
    )


def _tracked(entry: _Entry) -> TrackedFinding:
    description = entry.description
    if entry.state in (State.OPEN, State.FIXED):
        # These are later findings on the same lines, which format 1 folded in without asking.
        # Nobody set them aside, so under any other finding they are left for the full review to raise.
        description += "".join(f"\nAlso, on the same lines: {said}" for said in entry.also)
    said = entry.model_dump(include={"title", "quote", "evidence", "why"}) | {"description": description}
    safe = mask_all(said, is_code=is_code(entry.path))
    domain, spec_type, check = entry.labels
    finding = Finding(
        title=safe["title"],
        description=safe["description"],
        place=Place(entry.path, entry.start, entry.end, entry.removed, entry.commit),
        severity=entry.severity,
        reason=entry.reason,
        priority=entry.priority,
        quote=safe["quote"],
        evidence=safe["evidence"],
        source=Source(*entry.source) if entry.source else None,
        look_up=tuple(map(masked, entry.look_up)),
        domain=domain,
        type=spec_type,
        check=check,
        ungrounded_reason=entry.doubt,
    )
    return TrackedFinding(
        id=entry.id,
        key=entry.key,
        finding=finding,
        state=entry.state,
        threshold=min(USUAL_THRESHOLD, entry.severity),
        judged=Code(entry.tree),
        grounds=Grounds(changed_paths=(entry.path,)),
        by=entry.by,
        why=safe["why"],
    )
