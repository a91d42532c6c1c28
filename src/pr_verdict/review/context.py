"""Gathers all that the models will be shown."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.context.documents import Document, read_rest_of_plans
from pr_verdict.context.history import History, read_history
from pr_verdict.context.related import Excerpt, related_budget
from pr_verdict.models.usage import ASCII_CHARACTERS_A_TOKEN
from pr_verdict.repo.diff import FileChange
from pr_verdict.repo.hunks import with_hunks
from pr_verdict.review.groups import GROUP_SIZE, FileGroup, into_groups, size_of
from pr_verdict.review.replies import parse_location
from pr_verdict.review.request import ReviewRequest, Update, names_in
from pr_verdict.settings import ModelSettings
from pr_verdict.settings.globs import matcher

PLAN_CODE_BUDGET = 30_000  # characters of the code that a plan names
PLAN_NAMES = 40
BULK_FROM = 40_000  # characters of diff


@dataclass(frozen=True)
class Chunk:
    """The material of one finder's call."""

    files: FileGroup
    code: Sequence[Excerpt] = ()
    is_plan: bool = False
    passed: Sequence[FileChange] = ()  # parts of the change that an earlier review read
    edits: Sequence[FileChange] = ()  # what has changed since then


@dataclass(frozen=True)
class ReviewContext:
    change_set: ChangeSet
    request: ReviewRequest
    has_second_reviewer: bool
    chunks: Sequence[Chunk]
    rest_of_plans: Sequence[Document]
    history: History
    today: date


def files_to_read(change_set: ChangeSet, request: ReviewRequest) -> Sequence[FileChange]:
    if request.update:
        return request.update.files
    if request.candidates is None or size_of(change_set.files) <= GROUP_SIZE:
        return change_set.files
    # No verifier could hold the whole change, so it gets the files that the other tool names.
    paths = [parse_location(candidate.location).path for candidate in request.candidates]
    names = tuple(path.rpartition("/")[2] for path in paths)
    return [file for file in change_set.files if file.path.endswith(names)]


def gather(
    change_set: ChangeSet, request: ReviewRequest, models: ModelSettings, files: Sequence[FileChange]
) -> ReviewContext:
    code, plans = _code_and_plans(change_set, files)
    with ThreadPoolExecutor(1) as pool:
        history = pool.submit(read_history, change_set.change, code)
        chunks = chunks_of(change_set, files, models.token_budget, request.update)
    return ReviewContext(
        change_set=change_set,
        request=request,
        has_second_reviewer=bool(models.second_model),
        chunks=chunks,
        rest_of_plans=read_rest_of_plans(
            change_set.change, {file.path for file in plans}, change_set.may_send
        ),
        history=history.result(),
        today=datetime.now(UTC).date(),
    )


def chunks_of(
    change_set: ChangeSet, files: Sequence[FileChange], token_budget: int, update: Update | None = None
) -> list[Chunk]:
    """Splits the files into calls, each with its related code."""
    code, plans = _code_and_plans(change_set, files)
    # Related code must never cost the review itself.
    affordable = max(0, token_budget - size_of(code) // ASCII_CHARACTERS_A_TOKEN)
    if update and code:
        chunks = [_update_chunk(change_set, code, update, affordable)]
    else:
        chunks = _code_chunks(change_set, code, affordable)
    # A plan is judged whole, however little of it changed.
    whole_plans = with_hunks(change_set.change.repo, [replace(plan, old=None) for plan in plans])
    for group in into_groups(whole_plans):
        chunks.append(Chunk(group, _code_named_in(group, change_set), is_plan=True))
    return chunks


def _code_and_plans(
    change_set: ChangeSet, files: Sequence[FileChange]
) -> tuple[list[FileChange], list[FileChange]]:
    is_plan = matcher(change_set.policy.plans)
    code, plans = [], []
    for file in files:
        if file.new and is_plan(file.path):
            plans.append(file)
        else:
            code.append(file)
    return code, plans


def _code_chunks(change_set: ChangeSet, files: Sequence[FileChange], affordable: int) -> list[Chunk]:
    """A bundle is read in calls of its own, so that it neither buries other code nor takes its context."""
    written = [file for file in files if not is_bulk(change_set, file)]
    groups = into_groups(written)
    related = change_set.search.related(groups, min(related_budget(size_of(written)), affordable))
    chunks = [Chunk(group, code) for group, code in zip(groups, related, strict=True)]
    bulk = [file for file in files if is_bulk(change_set, file)]
    return chunks + [Chunk(group) for group in into_groups(bulk)]


def is_bulk(change_set: ChangeSet, part: FileChange) -> bool:
    """Whether it is of a large bundle or generated source that nobody marked as such."""
    return part.looks_generated and change_set.by_path[part.path].size > BULK_FROM


def _update_chunk(
    change_set: ChangeSet, files: Sequence[FileChange], update: Update, affordable: int
) -> Chunk:
    group = tuple(part for parts in into_groups(files) for part in parts)
    (code,) = change_set.search.related([[*update.edits, *group]], min(update.code_budget, affordable))
    return Chunk(group, code, passed=update.passed, edits=update.edits)


def _code_named_in(plan: FileGroup, change_set: ChangeSet) -> list[Excerpt]:
    text = "\n".join(line.text for file in plan for line in file.lines)
    return change_set.search.look_up(names_in(text)[:PLAN_NAMES], [], plan, PLAN_CODE_BUDGET)
