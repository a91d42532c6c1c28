"""Chooses what a model is shown for one small task, such as answering a question or writing a fix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.context.related import Excerpt, related_budget
from pr_verdict.findings import Place
from pr_verdict.repo.diff import FileChange
from pr_verdict.review.evidence import DIFF_BUDGET, DIFF_PART, LOOK_UP_BUDGET, nearest_first
from pr_verdict.review.groups import into_parts, rejoined, size_of, within
from pr_verdict.review.look_ups import ASKED_BUDGET, LookedUp, look_up

RELATED_BUDGET = 16_000  # characters; the model has named what it needs most


@dataclass(frozen=True)
class Material:
    files: Sequence[FileChange]
    code: Sequence[Excerpt] = ()
    base_code: Sequence[Excerpt] = ()

    def plus(self, more: LookedUp) -> "Material":
        return replace(
            self,
            files=[*self.files, *more.diffs],
            code=[*self.code, *more.code],
            base_code=[*self.base_code, *more.base_code],
        )


def material_for(change_set: ChangeSet, place: Place | None, names: Sequence[str]) -> Material:
    """As much of the change as fits, and the code around it. What is at `place` or named comes first."""
    parts = [part for file in change_set.files for part in into_parts(file, DIFF_PART)]
    wanted = nearest_first(place, parts) if place else []
    wanted += [part for part in parts if _is_named(part, names)]
    wanted += parts
    in_order = list({id(part): part for part in wanted}.values())
    chosen = set(map(id, within(in_order, DIFF_BUDGET)))
    files = rejoined(part for part in parts if id(part) in chosen)

    budget = min(related_budget(size_of(files)), RELATED_BUDGET)
    related = change_set.search.related([files], budget)[0] if files else []
    around = [(place.path, place.start, place.end)] if place and place.start else []
    return Material(files, related).plus(look_up(change_set, names, around, files, LOOK_UP_BUDGET))


def with_look_ups(change_set: ChangeSet, material: Material, names: Sequence[str]) -> Material:
    return material.plus(look_up(change_set, names, [], material.files, ASKED_BUDGET))


def _is_named(part: FileChange, names: Sequence[str]) -> bool:
    for name in names:
        word = name.partition(":")[0]
        if part.path.endswith(word) or any(word in line.text for line in part.changed_lines):
            return True
    return False
