"""Fills the templates in prompts/."""

import json
import re
import uuid
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.context.related import Excerpt
from pr_verdict.credentials import MASK
from pr_verdict.models.protocol import Prompt
from pr_verdict.repo.diff import FileChange, Hunk
from pr_verdict.repo.notebook import INNER_BREAK
from pr_verdict.review.context import ReviewContext
from pr_verdict.review.material import Material
from pr_verdict.review.unseen import unseen_files
from pr_verdict.text import digest, line_spans

TAG_LENGTH = 8


def render(name: str, context: ReviewContext, files: Sequence[FileChange], **more: object) -> Prompt:
    """`name`'s instructions as the system text, and the material of `files` as the user's."""
    change_set, request = context.change_set, context.request
    paths = {file.path for file in files}
    prompt = tagged_prompt(
        name,
        change=change_set.change,
        files=files,
        instructions=change_set.policy.instructions,
        folder_instructions=change_set.policy.folder_instructions(paths),
        history=context.history,
        origins=[origin for origin in context.history.origins if origin.path in paths],
        remarks=[remark for remark in request.remarks if remark.path in paths],
        conversation=request.conversation,
        rest_of_plans=context.rest_of_plans,
        **more,
    )
    return _ready_to_send(prompt, change_set, context.today)


def render_task(name: str, change_set: ChangeSet, material: Material, **more: object) -> Prompt:
    """As `render`, for a call that is no part of a review."""
    paths = [file.path for file in material.files]
    prompt = tagged_prompt(
        name,
        change=change_set.change,
        files=material.files,
        code=material.code,
        base_code=material.base_code,
        unseen=unseen_files(change_set, paths, "left out here"),
        instructions=change_set.policy.instructions,
        folder_instructions=change_set.policy.folder_instructions(paths),
        guidelines=change_set.guidelines.for_prompt(paths),
        specs=change_set.specs,
        remarks=(),
        **more,
    )
    return _ready_to_send(prompt, change_set, datetime.now(UTC).date())


def _ready_to_send(prompt: Prompt, change_set: ChangeSet, today: date) -> Prompt:
    # The date is added last, so that the same material has the same tags on any day.
    user = change_set.redact(fill("parts/today", today=today) + prompt.user)
    # A path that is not UTF-8 holds surrogates, which JSON on the wire cannot carry.
    return Prompt(prompt.system, user.encode(errors="backslashreplace").decode())


def tagged_prompt(name: str, **values: object) -> Prompt:
    """Fills a pair of templates. The tags that fence the material end in a code that it does not hold."""
    placeholder = uuid.uuid4().hex
    user = fill(name, tag=placeholder, **values)
    material = user.replace(placeholder, "")
    tag = digest(material)[:TAG_LENGTH]
    while tag in material:
        tag = digest(material, tag)[:TAG_LENGTH]
    system = fill(f"{name}.system", has_masks=bool(MASK.search(material)), **values)
    return Prompt(system, user.replace(placeholder, tag))


def fill(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.jinja").render(values)


def shown_path(path: str) -> str:
    """A path on one line, quoted only when it holds something unprintable."""
    return json.dumps(path) if re.search(r"[\x00-\x1f\x7f\udc80-\udcff]", path) else path


def merged(excerpts: Iterable[Excerpt]) -> list[tuple[str, list[Excerpt]]]:
    """Each path with its runs of lines, in order and with no line twice."""
    lines: dict[str, dict[int, str]] = {}
    for excerpt in excerpts:
        lines.setdefault(excerpt.path, {}).update(enumerate(excerpt.lines, excerpt.start))
    return [(path, _runs(path, numbered)) for path, numbered in lines.items()]


def _runs(path: str, lines: dict[int, str]) -> list[Excerpt]:
    spans = line_spans(lines)
    return [Excerpt(path, first, tuple(lines[n] for n in range(first, last + 1))) for first, last in spans]


def _hunk_lines(hunk: Hunk, file: FileChange) -> str:
    """Carriage returns are noise unless the change is about them."""
    endings = {line.text.endswith("\r") for line in hunk.lines[:-2] or hunk.lines if line.kind != "\\"}
    mark = "␍" if len(endings) > 1 and file.old else ""
    lines = [line.kind + line.text for line in hunk.lines]
    if file.is_notebook:
        lines = [line.replace(INNER_BREAK, "\n" + line[0]) for line in lines]
    text = "\n".join(lines) + "\n"
    return text.replace("\r\n", mark + "\n").replace("\0", "␀")


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("pr_verdict", "prompts"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"path": shown_path, "hunk_lines": _hunk_lines, "merged": merged}
    return environment
