"""Reviews a plan against the code as it is now, by laying its files over the work tree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pr_verdict.context.change_set import ChangeSet, read_change_set
from pr_verdict.context.guidelines import GUIDELINE_PATH
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError, tolerating
from pr_verdict.flows.plan.files import Plan
from pr_verdict.repo.change import Change
from pr_verdict.repo.diff import FileChange
from pr_verdict.repo.git import Git
from pr_verdict.repo.hunks import with_hunks
from pr_verdict.repo.local import open_git, open_work_tree
from pr_verdict.repo.repository import Repository
from pr_verdict.report.report import Report
from pr_verdict.review.pipeline import review
from pr_verdict.review.request import Reply, ReviewRequest
from pr_verdict.review.result import Review
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.settings import Settings

OUTSIDE = ".plan/"  # where a plan from outside the repository is laid
NO_CODE = "No git repository was found, so the plan was read without code or guidelines."


def find_code(places: Sequence[Path], deadline: Deadline) -> Git | None:
    """The repository of the first place that is in one."""
    for place in places:
        with tolerating(InputError):
            return open_git(place, deadline)
    return None


def review_plan(
    plan: Plan,
    code: Git | None,
    settings: Settings,
    reviewers: Reviewers,
    conversation: Sequence[Reply] = (),
    progress: Callable[[str], None] = lambda _: None,
) -> Report:
    policy = settings.review.model_copy(update={"plans": ("*",)})  # the change holds nothing else
    prefix = _folder_in(code, plan.folder)
    with _open(code, settings) as unchanged:
        change_set = _with_plan(
            read_change_set(unchanged, policy, settings.models, settings.keys), plan, prefix
        )
        result = review(change_set, ReviewRequest(conversation=conversation), reviewers, progress)
    names = {prefix + name: str(plan.folder / name) for name in (*plan.reviewed, *plan.background)}
    return replace(Report.local(_renamed(result, names)), caveats=() if code else (NO_CODE,))


@contextmanager
def _open(code: Git | None, settings: Settings) -> Iterator[Change]:
    if not code:
        with Repository(Deadline(settings.run.timeout)) as repo:
            yield _at(repo, repo.write({}))
        return
    with open_work_tree(code) as change:
        # A plan often comes before the first commit of the guidelines.
        paths = {path: code.directory / path for path in change.untracked if GUIDELINE_PATH.fullmatch(path)}
        new = {name: path.read_bytes() for name, path in paths.items() if not path.is_symlink()}
        yield _at(change.repo, change.repo.write(new, change.head) if new else change.head)


def _at(repo: Repository, commit: str) -> Change:
    return Change(repo, commit, commit, commit)


def _folder_in(code: Git | None, folder: Path) -> str:
    """Where the plan lies in the repository, which decides the guidelines that govern it."""
    if not code or not folder.resolve().is_relative_to(code.directory):
        return OUTSIDE
    parts = folder.resolve().relative_to(code.directory).parts
    return OUTSIDE if ".git" in parts else "".join(f"{part}/" for part in parts)


def _with_plan(code: ChangeSet, plan: Plan, prefix: str) -> ChangeSet:
    """The plan's files count as new, so they are read even if committed, ignored or excluded."""
    repo = code.change.repo
    texts = {**plan.background, **plan.reviewed}
    head = repo.write({prefix + name: text.encode() for name, text in texts.items()}, code.change.head)
    paths = [prefix + name for name in plan.reviewed]
    files = with_hunks(repo, [FileChange(path, path, None, repo.tree(head)[path]) for path in paths])
    return replace(code, change=replace(code.change, head=head), files=tuple(files))


def _renamed(result: Review, names: Mapping[str, str]) -> Review:
    def known(path: str) -> str:
        return names.get(path, path)

    candidates = []
    for ruled in result.candidates:
        place = replace(ruled.finding.place, path=known(ruled.finding.place.path))
        candidates.append(replace(ruled, finding=replace(ruled.finding, place=place)))
    return replace(
        result,
        candidates=candidates,
        read=list(map(known, result.read)),
        unread={known(path): cause for path, cause in result.unread.items()},
        plans=list(map(known, result.plans)),
    )
