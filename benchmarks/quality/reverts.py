"""Whether a change that undoes a fix, long after it, gets that fix's message in its prompt."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from benchmarks.quality.cases import CASE_SECONDS, Case, Clones
from benchmarks.quality.modes import finder_input
from benchmarks.quality.table import share, table
from pr_verdict.context.history import MAX_SUBJECT
from pr_verdict.deadline import Deadline
from pr_verdict.repo.change import Change
from pr_verdict.repo.diff import changed_files
from pr_verdict.repo.fetch import HISTORY_SPAN
from pr_verdict.repo.local import open_git
from pr_verdict.repo.repository import Repository


class Revert(NamedTuple):
    case: Case
    distance: int
    days: int
    in_clone: bool
    in_action: bool


def measure(case: Case, clones: Clones, distances: Sequence[int]) -> list[Revert]:
    made = [_measure_at(case, clones, distance) for distance in distances]
    return [revert for revert in made if revert]


def _measure_at(case: Case, clones: Clones, distance: int) -> Revert | None:
    """None if there are too few later commits, or the fix no longer comes off cleanly."""
    later = _later_commit(case, clones, distance)
    if not later:
        return None
    with clones.open(case) as original:
        repo = original.repo
        head = _revert(repo, case, later)
        if not head:
            return None
        change = Change(repo, later, head, later)
        in_clone = _shows(change, case.fix)
        _cut_history(repo, later)
        days = (_committed(repo, later) - _committed(repo, case.fix)).days
        return Revert(case, distance, days, in_clone, _shows(change, case.fix))


def _later_commit(case: Case, clones: Clones, distance: int) -> str:
    git = open_git(clones.path(case.repo), Deadline(CASE_SECONDS))
    descendants = set(git.text("rev-list", "--ancestry-path", f"{case.fix}..HEAD").split())
    mainline = git.text("rev-list", "--first-parent", "--reverse", f"{case.fix}..HEAD").split()
    later = [commit for commit in mainline if commit in descendants]
    return later[distance - 1] if len(later) >= distance else ""


def _revert(repo: Repository, case: Case, later: str) -> str:
    """Takes the fix off each file where it still applies. That must include a file of the evidence."""
    index = {"GIT_INDEX_FILE": str(repo.directory / "revert-index")}
    repo.git.run("read-tree", later, env=index)
    for file in changed_files(repo, f"{case.fix}^", case.fix):
        patch = repo.git.run("diff", case.fix, f"{case.fix}^", "--", file.path)
        repo.git.run("apply", "--cached", "-C1", stdin=patch, env=index, ok=(0, 1, 128))
    tree = repo.git.text("write-tree", "--missing-ok", env=index)
    if {file.path for file in changed_files(repo, later, tree)}.isdisjoint(e.path for e in case.evidence):
        return ""
    nobody = "benchmark <> 0 +0000"
    commit = f"tree {tree}\nparent {later}\nauthor {nobody}\ncommitter {nobody}\n\nSimplify\n"
    return (
        repo.git.run("hash-object", "-w", "-t", "commit", "--stdin", stdin=commit.encode()).decode().strip()
    )


def _cut_history(repo: Repository, base: str) -> None:
    """Marks the boundary that the Action's `fetch --shallow-since` would leave."""
    since = int((_committed(repo, base) - HISTORY_SPAN).timestamp())
    rows = [
        row.split() for row in repo.git.text("rev-list", "--parents", f"--max-age={since}", base).split("\n")
    ]
    fetched = {row[0] for row in rows}
    (repo.directory / "shallow").write_text("".join(f"{row[0]}\n" for row in rows if not fetched >= set(row)))


def _committed(repo: Repository, commit: str) -> datetime:
    return datetime.fromisoformat(repo.git.text("log", "-1", "--format=%cI", commit))


def _shows(change: Change, fix: str) -> bool:
    """A mention in the recent log does not count: the fix must be tied to the changed lines."""
    prompts, bodies = finder_input(change)
    text = "".join(prompt.user for prompt in prompts)
    subject = change.repo.git.text("log", "-1", "--format=%s", fix)[: MAX_SUBJECT - 1]
    return fix in bodies and subject in text and bodies[fix] in text


def report(results: Sequence[Revert], distances: Sequence[int], cases: int) -> str:
    rows = []
    for distance in distances:
        made = [result for result in results if result.distance == distance]
        too_old = sum(result.days >= HISTORY_SPAN.days for result in made)
        shares = [share(result.in_clone for result in made), share(result.in_action for result in made)]
        rows.append([distance, f"{len(made)} of {cases}", *shares, too_old])
    header = [
        "Commits later",
        "Reverts made",
        "Shown, full clone",
        "Shown, Action",
        "Older than the Action's fetch",
    ]
    return table(header, rows)
