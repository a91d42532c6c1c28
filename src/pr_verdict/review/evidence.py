"""Chooses the parts of the change, and the code around it, that settle some claims."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from pr_verdict.context.related import Excerpt
from pr_verdict.context.related.links import linked, read_names
from pr_verdict.findings import Finding, Place
from pr_verdict.repo.diff import FileChange
from pr_verdict.review.claims import Claim
from pr_verdict.review.context import ReviewContext
from pr_verdict.review.groups import into_hunks, into_parts, rejoined, size_of, within
from pr_verdict.review.look_ups import ASKED_BUDGET, LookedUp, look_up
from pr_verdict.review.mentions import names_mentioned
from pr_verdict.review.request import names_behind, names_in

# Characters in one call.
DIFF_BUDGET = 40_000
DIFF_PART = 2_000
EDITS_BUDGET = 12_000
SEEN_CODE_BUDGET = 32_000
LOOK_UP_BUDGET = 32_000
# And for each claim.
LOOK_UP_PER_CANDIDATE = 8_000
LOOK_UP_PER_RECHECK = 2_000
RELATED_PER_RECHECK = 1_500
LINKED_PER_RECHECK = 2_500


@dataclass(frozen=True)
class Evidence:
    files: Sequence[FileChange]
    edits: Sequence[FileChange]  # since the last review
    code: Sequence[Excerpt]
    base_code: Sequence[Excerpt]

    @property
    def paths(self) -> tuple[str, ...]:
        paths = [file.path for file in (*self.files, *self.edits)]
        paths += [excerpt.path for excerpt in self.code]
        return tuple(dict.fromkeys(paths))


def evidence_for(context: ReviewContext, claims: Sequence[Claim], shrink: int) -> Evidence:
    """Every budget is divided by `shrink`, for a model with a small window."""
    judged = [claim for claim in claims if not claim.is_set_aside]
    rechecked = [claim.finding for claim in judged if claim.earlier]
    parts = _parts(context, min(DIFF_PART, DIFF_BUDGET // shrink))
    own = [part for finding in rechecked for part in nearest_first(finding.place, parts.every)[:1]]

    wanted = within(_linked_to(context, own, parts.every), LINKED_PER_RECHECK * len(rechecked))
    wanted += _read_in_this_run([claim.finding for claim in judged], parts.read)
    if any(not claim.earlier for claim in claims):
        wanted += parts.passed
    closest = [part for claim in judged for part in nearest_first(claim.finding.place, parts.every)[:1]]
    files = _diff(parts.every, closest, wanted, DIFF_BUDGET // shrink)

    named = _named_by_claims(context, judged, files, shrink)
    asked_for = [name for claim in claims for name in claim.looked_up]
    asked = (
        look_up(context.change_set, asked_for, [], files, ASKED_BUDGET // shrink) if asked_for else LookedUp()
    )
    code = [*asked.code, *named.code]
    if own:
        budget = min(RELATED_PER_RECHECK * len(own), LOOK_UP_BUDGET) // shrink
        code += context.change_set.search.related([rejoined(own)], budget)[0]
    new_paths = {claim.finding.place.path for claim in claims if not claim.earlier}
    code += _seen_by_the_finder(context, new_paths, SEEN_CODE_BUDGET // shrink)

    update = context.request.update
    edits = within(into_hunks(update.edits), EDITS_BUDGET // shrink) if update else []
    files += {file.path: file for file in (*named.diffs, *asked.diffs)}.values()
    return Evidence(files, rejoined(edits), code, [*asked.base_code, *named.base_code])


@dataclass(frozen=True)
class _Parts:
    """The change, cut small enough to choose from."""

    every: list[FileChange]
    read: list[FileChange]  # those that this run's finder judged
    passed: list[FileChange]  # those that it had as context


def _parts(context: ReviewContext, size: int) -> _Parts:
    files = dict(context.change_set.by_path)
    read: list[FileChange] = []
    passed: list[FileChange] = []
    for chunk in context.chunks:
        read += chunk.files
        passed += chunk.passed
        if chunk.is_plan:  # it was read whole, not as a diff
            files |= {plan.path: plan for plan in rejoined(chunk.files)}
    every = [part for file in files.values() for part in into_parts(file, size)]
    return _Parts(every, _overlapping(every, read), _overlapping(every, passed))


def _overlapping(parts: Sequence[FileChange], files: Sequence[FileChange]) -> list[FileChange]:
    paths = {file.path for file in files}
    lines = {(file.path, line.old, line.new) for file in files for line in file.changed_lines}
    overlapping = []
    for part in parts:
        own = [(part.path, line.old, line.new) for line in part.changed_lines]
        if part.path in paths and (not own or not lines.isdisjoint(own)):
            overlapping.append(part)
    return overlapping


def nearest_first(place: Place, parts: Sequence[FileChange]) -> list[FileChange]:
    """The parts in the place's file."""

    def distance(part: FileChange) -> float:
        numbers = [line.old if place.removed else line.new for line in part.lines]
        return min((abs(number - place.start) for number in numbers if number), default=float("inf"))

    return sorted((part for part in parts if part.path == place.path), key=distance)


def _linked_to(
    context: ReviewContext, own: Sequence[FileChange], parts: Sequence[FileChange]
) -> list[FileChange]:
    """The other end of a defect that spans two files, which a push may have left alone."""
    if not own:
        return []
    searches = context.change_set.search_base, context.change_set.search
    indexes = linked(read_names(parts, *searches), read_names(own, *searches))
    own_ids = set(map(id, own))
    return [parts[index] for index in sorted(indexes) if id(parts[index]) not in own_ids]


def _read_in_this_run(findings: Sequence[Finding], read: Sequence[FileChange]) -> list[FileChange]:
    """Each finding takes a turn at the parts nearest to it. The other files follow."""
    turns = zip_longest(*(nearest_first(finding.place, read) for finding in findings))
    return [*(part for turn in turns for part in turn if part), *read]


def _diff(
    every: Sequence[FileChange], needed: Sequence[FileChange], wanted: Sequence[FileChange], budget: int
) -> list[FileChange]:
    """The needed parts and as many of the wanted as fit, in the change's order."""
    chosen = {id(part): part for part in needed}
    others = {id(part): part for part in wanted if id(part) not in chosen}
    for part in within(list(others.values()), budget - size_of(list(chosen.values()))):
        chosen[id(part)] = part
    return rejoined(part for part in every if id(part) in chosen)


def _named_by_claims(
    context: ReviewContext, claims: Sequence[Claim], shown: Sequence[FileChange], shrink: int
) -> LookedUp:
    """The function around each claim, and the code that it or a reply to it names."""
    names: list[str] = []
    around = []
    budget = 0
    for claim in claims:
        place, earlier = claim.finding.place, claim.earlier
        names += names_behind(claim.finding)
        if place.start:
            around.append((place.path, place.start, place.end))
        if earlier:
            names += names_in(earlier.closing_reason)
            names += [name for reply in earlier.thread for name in names_mentioned(reply.text)]
        budget += LOOK_UP_PER_RECHECK if earlier and not earlier.thread else LOOK_UP_PER_CANDIDATE
    return look_up(context.change_set, names, around, shown, min(budget, LOOK_UP_BUDGET) // shrink)


def _seen_by_the_finder(context: ReviewContext, paths: set[str], budget: int) -> list[Excerpt]:
    """The related code that the finder argued from, the claimed files' first."""
    seen: list[Excerpt] = []
    for chunk in context.chunks:
        shown = {file.path for file in (*chunk.files, *chunk.passed)}
        shown |= {excerpt.path for excerpt in chunk.code}
        if shown & paths:
            seen += chunk.code
    kept = []
    for excerpt in sorted(seen, key=lambda excerpt: excerpt.path not in paths):
        budget -= sum(map(len, excerpt.lines))
        if budget < 0:
            break
        kept.append(excerpt)
    return kept
