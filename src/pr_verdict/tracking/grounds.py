"""Records what a ruling rested on, and tells later whether that has changed."""

from collections.abc import Sequence

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.findings import Finding
from pr_verdict.text import digest
from pr_verdict.tracking.finding import Code, Grounds, TrackedFinding

MOST_PATHS = 20  # they are stored with each finding; past this, every file counts
DIGEST_LENGTH = 16


def code_of(finding: Finding, change_set: ChangeSet) -> Code:
    return Code(change_set.tree, change_set.change.base, _rules_digest(finding, change_set))


def grounds_of(finding: Finding, paths_shown: Sequence[str], change_set: ChangeSet) -> Grounds:
    paths = tuple(dict.fromkeys((finding.place.path, *paths_shown)))
    changed = tuple(path for path in paths if path in change_set.paths)[:MOST_PATHS]
    if len(paths) > MOST_PATHS:
        paths = ()
    return Grounds(paths, _digest(finding, paths, change_set), changed, _is_in_diff(finding, change_set))


def is_code_new(tracked: TrackedFinding, change_set: ChangeSet) -> bool:
    return tracked.judged.differs_from(code_of(tracked.finding, change_set))


def have_changed(tracked: TrackedFinding, change_set: ChangeSet) -> bool:
    """Whether any file or rule differs from what the finding's last ruling was shown."""
    return tracked.grounds.digest != _digest(tracked.finding, tracked.grounds.paths, change_set)


def has_left_the_change(grounds: Grounds, finding: Finding, change_set: ChangeSet) -> bool:
    """Whether the finding's lines, or a file that it rested on, are no longer part of the change."""
    if grounds.is_in_diff and not _is_in_diff(finding, change_set):
        return True
    return any(path not in change_set.paths for path in grounds.changed_paths)


def _digest(finding: Finding, paths: Sequence[str], change_set: ChangeSet) -> str:
    tree = change_set.change.repo.tree(change_set.change.head)
    files = [tree.get(path) for path in paths] or change_set.tree
    return digest(files, _rules_digest(finding, change_set))[:DIGEST_LENGTH]


def _rules_digest(finding: Finding, change_set: ChangeSet) -> str:
    """Covers only the rules that the finding depends on, so that no other can count as news for it."""
    rules: list[object] = []
    if finding.reason in ("CLAUDE.md", "plan"):
        rules += [each.text for each in change_set.guidelines.governing([finding.place.path])]
    if finding.reason == "spec" and finding.source:
        cited = (finding.source.path, finding.source.url)
        rules += [spec.text for spec in change_set.specs if (spec.source.path, spec.source.url) == cited]
        rules.append(change_set.change.description)
    return digest(rules)[:DIGEST_LENGTH]


def _is_in_diff(finding: Finding, change_set: ChangeSet) -> bool:
    place = finding.place
    file = change_set.by_path.get(place.path)
    numbers = [line.old if place.removed else line.new for line in file.lines] if file else []
    return any(number and place.start <= number <= place.end for number in numbers)
