"""Asks the finders for candidates, all chunks and finders at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from pr_verdict.errors import ModelError, TooLargeError
from pr_verdict.findings import PLAN_CHECKS, SPEC_TYPES
from pr_verdict.models.protocol import Model, Prompt
from pr_verdict.repo.kinds import language_of
from pr_verdict.review.context import Chunk, ReviewContext
from pr_verdict.review.groups import halve
from pr_verdict.review.prompts import render
from pr_verdict.review.replies import Candidate, Proposal, candidate_type
from pr_verdict.review.reviewers import PARALLEL_CALLS
from pr_verdict.review.unseen import unseen_files
from pr_verdict.review.weights import CODE_DOMAINS, PLAN_DOMAINS

ACROSS_FILES = "across files"
MOST_HALVINGS = 6  # takes a full group down to what a 4,000-token window holds


@dataclass(frozen=True)
class Task:
    chunk: Chunk
    focus: str  # one dimension, or "" for all
    prompt: Prompt
    item: type[Candidate]


@dataclass
class Found:
    proposals: list[Proposal] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)  # path: cause
    outages: list[str] = field(default_factory=list)  # of one reviewer, where the other stood in
    answered: bool = False


def plan_tasks(context: ReviewContext) -> list[Task]:
    tasks = []
    for chunk in context.chunks:
        is_split = context.change_set.policy.depth == "thorough" and not chunk.is_plan
        foci = (*_dimensions(context, chunk), ACROSS_FILES) if is_split else ("",)
        tasks += [_task(context, chunk, focus) for focus in foci]
    return tasks


def find(context: ReviewContext, tasks: Sequence[Task], finders: Sequence[Model]) -> Found:
    """A file counts as read when at least one finder has done every task on it."""
    with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
        calls = [[pool.submit(_ask, context, task, finder) for finder in finders] for task in tasks]
    whole = Found()
    for same_task in calls:
        results = [call.result() for call in same_task]
        for result in results:
            whole.proposals += result.proposals
            whole.answered |= result.answered
            for path, cause in result.unread.items():
                if all(path in other.unread for other in results):
                    whole.unread.setdefault(path, cause)
                else:
                    whole.outages.append(cause)
    return whole


def _ask(context: ReviewContext, task: Task, finder: Model) -> Found:
    """Splits what does not fit, and stops at the first part that fails for another reason."""
    found = Found()
    pending = [(task, 0)]
    while pending:
        task, halvings = pending.pop()
        try:
            answer = finder.ask(task.prompt, task.item)
        except ModelError as error:
            may_shrink = isinstance(error, TooLargeError) and halvings < MOST_HALVINGS
            if may_shrink and (smaller := _smaller(task.chunk)):
                pending += [(_task(context, part, task.focus), halvings + 1) for part in reversed(smaller)]
                continue
            for left, _ in [(task, halvings), *pending]:
                found.unread |= {file.path: str(error) for file in left.chunk.files}
            break
        found.proposals += [Proposal(candidate, answer.model) for candidate in answer.items]
        found.answered = True
    return found


def _smaller(chunk: Chunk) -> list[Chunk]:
    """Halves of the diff, each with the context of its own files; last, the diff alone."""
    halves = []
    for files in halve(chunk.files):
        paths = {file.path for file in files}
        code = [excerpt for excerpt in chunk.code if excerpt.path in paths]
        edits = [edit for edit in chunk.edits if edit.path in paths]
        halves.append(Chunk(files, code, chunk.is_plan, edits=edits))
    bare = Chunk(chunk.files, is_plan=chunk.is_plan)
    return halves or ([bare] if chunk.code or chunk.edits or chunk.passed else [])


def _dimensions(context: ReviewContext, chunk: Chunk) -> tuple[str, ...]:
    if chunk.is_plan:
        return ("plan",)
    on = {
        "bug": True,
        "CLAUDE.md": context.change_set.guidelines.governing(file.path for file in chunk.files),
        "git history": context.history.recent or context.history.origins,
        "code comments": True,
        "spec": context.change_set.specs,
    }
    return tuple(name for name, is_on in on.items() if is_on)


def _task(context: ReviewContext, chunk: Chunk, focus: str) -> Task:
    change_set, request = context.change_set, context.request
    paths = {file.path for file in chunk.files}
    reasons = _dimensions(context, chunk)
    if focus:
        reasons = ("bug",) if focus == ACROSS_FILES else (focus,)
    domains: tuple[str, ...] = ()
    if context.has_second_reviewer:
        domains = PLAN_DOMAINS if chunk.is_plan else CODE_DOMAINS

    governed = set(paths)
    if chunk.is_plan:  # a plan is also held to the rules of the code that it names
        governed |= {excerpt.path for excerpt in chunk.code}
    shown = paths | {file.path for file in chunk.passed}
    known = [each.finding for each in request.earlier if each.is_known and each.finding.place.path in shown]
    new_paths = [path for path in request.update.new_paths if path in paths] if request.update else []
    prompt = render(
        "plan" if chunk.is_plan else "find",
        context,
        chunk.files,
        reasons=reasons,
        focus=focus,
        domains=domains,
        code=chunk.code,
        passed=chunk.passed,
        edits=chunk.edits,
        new_paths=new_paths,
        guidelines=change_set.guidelines.for_prompt(governed) if {"CLAUDE.md", "plan"} & set(reasons) else [],
        specs=change_set.specs if {"spec", "plan"} & set(reasons) else [],
        languages=sorted({language_of(path) for path in paths} - {""}) if "bug" in reasons else [],
        unseen=unseen_files(change_set, shown, "read earlier" if request.update else "read separately"),
        known=known,
    )
    item = candidate_type(
        reasons,
        domain=domains,
        type=(*SPEC_TYPES, "NONE") if "spec" in reasons else (),
        check=PLAN_CHECKS if chunk.is_plan else (),
    )
    return Task(chunk, focus, prompt, item)
