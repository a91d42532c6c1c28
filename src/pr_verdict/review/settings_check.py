"""Blocks a change that would break the settings file. The parser rules on this, and no model does."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.context.repository_settings import problem_at_head
from pr_verdict.findings import Finding, Place, RuledFinding
from pr_verdict.review.request import EarlierFinding
from pr_verdict.settings.file import SETTINGS_PATH
from pr_verdict.text import split_lines

TITLE = "The settings file would be broken"
PARSER = "the settings parser"
CERTAIN = 100


@dataclass(frozen=True)
class SettingsCheck:
    others: Sequence[EarlierFinding]  # the earlier findings that are left to the verifier
    new: Sequence[RuledFinding] = ()
    rechecks: dict[str, RuledFinding] = field(default_factory=dict)


def check_settings(change_set: ChangeSet, earlier: Sequence[EarlierFinding]) -> SettingsCheck:
    own = [
        each for each in earlier if (each.finding.place.path, each.finding.title) == (SETTINGS_PATH, TITLE)
    ]
    others = [each for each in earlier if each not in own]
    broken = _broken(change_set)
    rechecks = {}
    for each in own:
        mended = RuledFinding(each.finding, "fixed", "The file can be read.", paths_shown=(SETTINGS_PATH,))
        if each.is_due:
            rechecks[each.id] = broken or mended
    return SettingsCheck(others, [broken] if broken and not own else [], rechecks)


def _broken(change_set: ChangeSet) -> RuledFinding | None:
    change = change_set.change
    problem = problem_at_head(change) if SETTINGS_PATH in change_set.paths else None
    if not problem:
        return None
    lines = split_lines(change.repo.read(change.head, [SETTINGS_PATH])[SETTINGS_PATH])
    line = min(problem.line, len(lines))
    finding = Finding(
        title=TITLE,
        description=f"Once this is merged, every review fails at line {problem.line}: {problem.problem}",
        place=Place(SETTINGS_PATH, line, line, commit=change.head),
        severity=CERTAIN,
        priority="P0",
        quote=lines[line - 1],
    )
    return RuledFinding(finding, "confirmed", str(problem), (PARSER,), paths_shown=(SETTINGS_PATH,))
