"""Works out what a review must read when an earlier one has read the same change at another commit.

It compares the two heads. An edit between them counts when it touches the change, or touches related code
that the change depends on. The finder then gets those edits, and every part of the change that they bear on.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.context.related import Excerpt, related_budget
from pr_verdict.context.related.links import closeness, linked, read_names
from pr_verdict.context.related.outline import WORD
from pr_verdict.repo.diff import FileChange, changed_files
from pr_verdict.repo.hunks import with_hunks
from pr_verdict.review.context import chunks_of
from pr_verdict.review.groups import GROUP_SIZE, into_hunks, rejoined, size_of, within
from pr_verdict.review.request import Update

PUSH_SHARE = 0.3  # of what a full review shows
# Characters.
LEAST_ALLOWANCE = 34_000  # for a push, so that a small change keeps its context
LEAST_CODE_BUDGET = 4_000  # enough for the functions around the edits
PASSED_BUDGET = 8_000  # of the parts that passed; a change that is no larger is shown whole
NAMED_CODE_BUDGET = 32_000  # of the code that earlier findings rest on

Lines = set[tuple[str, int]]  # path and number


def update_since(then: ChangeSet, now: ChangeSet, names: Sequence[str], token_budget: int) -> Update | None:
    """None where so much is new that a full review serves better. Earlier findings rest on `names`."""
    between = changed_files(now.change.repo, then.change.head, now.change.head)
    in_change = _paths(then.files) | _paths(now.files)
    own = [file for file in between if file.path in in_change or file.old_path in in_change]
    edits, in_same_files = _touching_the_change(then, now, _read(then, now, own))

    if then.change.base != now.change.base:
        in_other_files = [file for file in between if file.path not in in_change]
        in_other_files = [file for file in in_other_files if file.old_path not in in_change]
        edits += _bearing_on_the_change(then, now, in_same_files, in_other_files, names, token_budget)

    edits += _to_unreviewed_files(then, now, between)
    update = _with_parts(then, now, edits)
    return update if size_of([*update.edits, *update.files]) <= GROUP_SIZE else None


def _read(then: ChangeSet, now: ChangeSet, files: Iterable[FileChange]) -> list[FileChange]:
    """The hunks of those files that may be shown, each on its own."""
    sendable = []
    for file in files:
        if not now.may_send(file.old_path) and file.old_path not in then.by_path:
            file = replace(file, old=None, old_path=file.path)  # what it held there was never to be sent
        if (file.old or file.new) and (now.may_send(file.path) or file.path in now.by_path):
            sendable.append(file)
    texts = [file for file in with_hunks(now.change.repo, sendable) if file.form == "text"]
    return into_hunks(texts)


def _to_unreviewed_files(then: ChangeSet, now: ChangeSet, between: Sequence[FileChange]) -> list[FileChange]:
    """A model hears that a generated or binary file has changed, and may have blocked because one had not."""
    paths = _paths([*then.unreviewed, *now.unreviewed]) - _paths([*then.files, *now.files])
    return [file for file in between if file.path in paths]


def _touching_the_change(
    then: ChangeSet, now: ChangeSet, edits: Sequence[FileChange]
) -> tuple[list[FileChange], list[FileChange]]:
    """Splits edits into those that touch the change, and the base's own work elsewhere in its files."""
    if then.change.base == now.change.base:
        return list(edits), []
    old_lines, new_lines = _lines_at_head(then.files), _lines_at_head(now.files)
    touching, in_same_files = [], []
    for edit in edits:
        is_whole_file = not (edit.hunks and edit.old and edit.new)
        if is_whole_file or _touches(edit, old_lines, new_lines):
            touching.append(edit)
        else:
            in_same_files.append(edit)
    return touching, in_same_files


def _bearing_on_the_change(
    then: ChangeSet,
    now: ChangeSet,
    in_same_files: Sequence[FileChange],
    in_other_files: Sequence[FileChange],
    names: Sequence[str],
    token_budget: int,
) -> list[FileChange]:
    """The base's edits to related code, unless that code was only shown for standing nearby."""
    if not in_same_files and not in_other_files:
        return []
    old_code, new_code = _related(then, names, token_budget), _related(now, names, token_budget)
    old_lines, new_lines = _lines_in(old_code), _lines_in(new_code)
    shown_paths = {excerpt.path for excerpt in (*old_code, *new_code)}
    shown_files = [
        file for file in in_other_files if file.path in shown_paths or file.old_path in shown_paths
    ]
    edits = []
    for edit in (*in_same_files, *_read(then, now, shown_files)):
        if edit.path != edit.old_path or _touches(edit, old_lines, new_lines):
            edits.append(edit)

    change = read_names(now.files, now.search_base, now.search)
    used = _names_used(old_code) | _names_used(new_code) | set(WORD.findall(" ".join(names)))
    for part in change:
        used |= part.seen | part.enclosing
    bearing = []
    for edit, edit_names in zip(edits, read_names(edits, then.search, now.search), strict=True):
        uses_the_change = any(
            part.defined & edit_names.edited or part.shared & edit_names.shared for part in change
        )
        if uses_the_change or used & (edit_names.defined | edit_names.enclosing):
            bearing.append(edit)
    return bearing


def _with_parts(then: ChangeSet, now: ChangeSet, edits: Sequence[FileChange]) -> Update:
    """Sorts the parts of the change into those to read again, those to show as context, and the rest."""
    new_paths = [file.path for file in now.files if file.path not in then.by_path]
    parts = into_hunks(now.files)
    fresh = _fresh(then, parts, edits)
    if not fresh and not edits:
        return Update()

    part_names = read_names(parts, now.search_base, now.search)
    edited_paths = _paths(edits)
    causes = read_names(edits, then.search, now.search)
    causes += [part_names[index] for index in fresh if parts[index].path not in edited_paths]
    due = fresh | linked(part_names, causes)
    shown_edits = [edit for edit in edits if not _repeats_the_diff(edit, now, new_paths)]
    room = _room_for_context(now, [*shown_edits, *(parts[index] for index in due)])

    scores = closeness(part_names, causes)
    others = [index for index in range(len(parts)) if index not in due]
    others.sort(key=lambda index: -scores[index] - (parts[index].path in edited_paths))
    passed = _fitting(parts, others, min(PASSED_BUDGET, room // 3))
    room -= size_of([parts[index] for index in passed])
    if not due:  # the finder must have something to judge the edits against
        due, passed = passed or set(others[:1]), set()
    # At most, a push gets the related code that it would get as a change of its own.
    as_its_own = related_budget(size_of([*shown_edits, *(now.by_path[path] for path in new_paths)]))
    return Update(
        edits=rejoined(shown_edits),
        files=rejoined(parts[index] for index in sorted(due)),
        passed=rejoined(parts[index] for index in sorted(passed)),
        new_paths=new_paths,
        code_budget=min(as_its_own, max(room, LEAST_CODE_BUDGET)),
    )


def _room_for_context(now: ChangeSet, needed: Sequence[FileChange]) -> int:
    """What must be read is always sent. Context gets what that leaves of a push's share."""
    size = size_of(now.files)
    allowance = max(LEAST_ALLOWANCE, (size + related_budget(size)) * PUSH_SHARE)
    return max(0, int(allowance) - size_of(needed))


def _fresh(then: ChangeSet, parts: Sequence[FileChange], edits: Sequence[FileChange]) -> set[int]:
    """The indexes of the parts that the earlier review did not read as they are, where they are."""
    edited = {(edit.path, number) for edit in edits for number in edit.edited_numbers}
    seen = {file.path: _changed_texts(file) for file in rejoined(into_hunks(then.files))}
    fresh = set()
    for index, part in enumerate(parts):
        was = then.by_path.get(part.path)
        is_same_file = was is not None and was.heading == part.heading
        if not is_same_file or _changed_texts(part) - seen[part.path] or _lines_at_head([part]) & edited:
            fresh.add(index)
    return fresh


def _fitting(parts: Sequence[FileChange], indexes: Sequence[int], room: int) -> set[int]:
    chosen = set(map(id, within((parts[index] for index in indexes), room)))
    return {index for index in indexes if id(parts[index]) in chosen}


def _related(change_set: ChangeSet, names: Sequence[str], token_budget: int) -> list[Excerpt]:
    """The code outside the diff that a full review shows to the finder and the verifier."""
    code = change_set.search.look_up(names, [], change_set.files, NAMED_CODE_BUDGET) if names else []
    for chunk in chunks_of(change_set, change_set.files, token_budget):
        code += chunk.code
    return code


def _touches(edit: FileChange, old_lines: Lines, new_lines: Lines) -> bool:
    for line in edit.changed_lines:
        if (edit.old_path, line.old) in old_lines or (edit.path, line.new) in new_lines:
            return True
    return False


def _repeats_the_diff(edit: FileChange, now: ChangeSet, new_paths: Sequence[str]) -> bool:
    """Whether the edit is all that the change does to its file, so that the diff shows it already."""
    return edit.path in new_paths and edit.old == now.by_path[edit.path].old


def _paths(files: Sequence[FileChange]) -> set[str]:
    return {file.path for file in files} | {file.old_path for file in files}


def _changed_texts(file: FileChange) -> Counter[tuple[str, str]]:
    return Counter((line.kind, line.text) for line in file.changed_lines)


def _lines_at_head(files: Iterable[FileChange]) -> Lines:
    return {(file.path, line.new) for file in files for line in file.lines if line.new}


def _lines_in(code: Iterable[Excerpt]) -> Lines:
    lines: Lines = set()
    for excerpt in code:
        lines.update((excerpt.path, excerpt.start + offset) for offset in range(len(excerpt.lines)))
    return lines


def _names_used(code: Iterable[Excerpt]) -> set[str]:
    """The words on more than one line. A definition that nothing shown refers to is named only once."""
    texts = {}
    for excerpt in code:
        for number, text in enumerate(excerpt.lines, excerpt.start):
            texts[excerpt.path, number] = text
    counts = Counter(word for text in texts.values() for word in set(WORD.findall(text)))
    return {word for word, times in counts.items() if times > 1}
