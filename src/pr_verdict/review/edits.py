"""A fix as edits to files: a finding's own suggestion, or what a model writes where there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from pydantic import BaseModel, ConfigDict

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.errors import ModelError
from pr_verdict.findings import Finding, Place
from pr_verdict.models.protocol import Model
from pr_verdict.review.locate import Located, Locator
from pr_verdict.review.material import material_for
from pr_verdict.review.prompts import render_task
from pr_verdict.review.replies import parse_location
from pr_verdict.review.request import names_behind
from pr_verdict.review.suggestions import fit, may_rewrite

NO_FIX = "The model found no fix within the change's files."


@dataclass(frozen=True)
class Edit:
    place: Place
    old: tuple[str, ...]
    new: tuple[str, ...]  # none deletes the lines

    @property
    def size(self) -> int:
        return max(self.place.end - self.place.start + 1, len(self.new))


@dataclass(frozen=True)
class Fix:
    """Edits that stand or fall together, or why there are none."""

    edits: tuple[Edit, ...] = ()
    obstacle: str = ""


class EditReply(BaseModel):
    model_config = ConfigDict(defer_build=True)

    location: str
    old: str
    new: str


def suggested_fix(finding: Finding, change_set: ChangeSet) -> Fix:
    old = Locator(change_set).lines_of(finding.place)
    return Fix((Edit(finding.place, tuple(old), tuple(finding.suggestion.split("\n"))),))


def written_fix(finding: Finding, change_set: ChangeSet, model: Model) -> Fix:
    """Asks the model. One edit that cannot be placed spoils all, since half a fix may be worse than none."""
    material = material_for(change_set, finding.place, names_behind(finding))
    editable = [file.path for file in material.files if file.new]
    prompt = render_task("edit", change_set, material, finding=finding, editable=editable)
    locator = Locator(change_set)

    def placed(replies: Sequence[EditReply]) -> tuple[Edit, ...]:
        edits = tuple(_placed(reply, locator, change_set) for reply in replies if reply.old != reply.new)
        if any(one.place.overlaps(other.place) for one, other in combinations(edits, 2)):
            raise ValueError("two of its edits change the same lines")
        return edits

    def check(replies: list[EditReply]) -> None:
        placed(replies)

    try:
        edits = placed(model.ask(prompt, EditReply, check).items)
    except ModelError as error:
        return Fix(obstacle=f"The model wrote no usable fix. {error}")
    return Fix(edits, "" if edits else NO_FIX)


def _placed(reply: EditReply, locator: Locator, change_set: ChangeSet) -> Edit:
    """Raises `ValueError`, so that the model is asked again."""
    stated = parse_location(reply.location)
    stated = replace(stated, path=locator.resolve(stated.path))
    if stated.path not in change_set.by_path:
        raise ValueError(f"it edits {stated.path!r}, which is not one of the change's files")
    located = _only_match(reply.old, stated, locator)
    if not may_rewrite(located, reply.new):
        raise ValueError(f"it edits a notebook, or a line with a credential, in {stated.path!r}")
    match = located.match
    if not reply.new.strip() and not (match.before or match.after):
        return Edit(located.place, tuple(located.lines), ())
    if new := fit(reply.new, located.lines, match):
        return Edit(located.place, tuple(located.lines), tuple(new.split("\n")))
    raise ValueError(f"its edit of {stated.path!r} does not replace whole lines")


def _only_match(old: str, stated: Place, locator: Locator) -> Located:
    found = locator.exact(old, stated) if old.strip() else []
    found = [each for each in found if each.match.exact and not each.place.removed]
    if len(found) > 1:
        found = [each for each in found if each.place.start <= stated.end and stated.start <= each.place.end]
    if len(found) != 1:
        raise ValueError(f"the lines that it would replace do not stand exactly once in {stated.path!r}")
    return found[0]
