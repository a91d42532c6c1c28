"""Shows less of deleted files when their diffs would crowd out the code that stays."""

from collections.abc import Sequence
from dataclasses import replace

from pr_verdict.context.related.outline import outline
from pr_verdict.repo.diff import FileChange

DEFINITIONS_A_FILE = 30
DEFINITIONS_BUDGET = 30_000  # characters, for all files


def with_deletions_within(files: Sequence[FileChange], room: int) -> list[FileChange]:
    """Deleted files get the characters that the others leave, the smallest first. The rest are cut short."""
    room -= sum(file.size for file in files if file.new)
    if sum(file.size for file in files if not file.new) <= room:
        return list(files)
    definitions_room = min(DEFINITIONS_BUDGET, room // 4)
    room -= definitions_room
    cut = {}
    for file in sorted((file for file in files if not file.new), key=lambda file: file.size):
        room -= file.size
        if room < 0 and file.hunks:
            cut[file.path] = _what_it_defined(file, definitions_room)
            definitions_room -= cut[file.path].size
    return [cut.get(file.path, file) for file in files]


def _what_it_defined(file: FileChange, room: int) -> FileChange:
    lines = file.changed_lines
    definitions = outline(file.path, [line.text for line in lines]) if room > 0 else []
    hunks = []
    for number in list(dict.fromkeys(each.line for each in definitions if each.name))[:DEFINITIONS_A_FILE]:
        hunks.append(file.hunks[0].part([lines[number - 1]]))
    return replace(file, hunks=tuple(hunks), is_cut_short=True)
