"""Opens the change that the flags of `review` and `verify` name."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from pr_verdict.cli.console import say
from pr_verdict.context.documents import CLOSED_ISSUES
from pr_verdict.context.narrowing import as_pattern, narrowed
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.flows.local import OpenedChange, open_local
from pr_verdict.repo.change import Change
from pr_verdict.repo.git import Git
from pr_verdict.repo.local import open_change, open_commit, open_git, open_staged
from pr_verdict.settings import Settings


@contextmanager
def open_chosen(
    options: Namespace,
    environ: Mapping[str, str],
    settings: Settings,
    deadline: Deadline,
    tell: Callable[[str], None],
) -> Iterator[OpenedChange]:
    if options.url:
        from pr_verdict.cli.pull_requests import open_url

        opening = open_url(options, settings, deadline, tell)
        patterns = list(options.path)
    else:
        if CLOSED_ISSUES in settings.review.spec:
            say("A local change closes no issues, so none is read as a spec.")
        here = options.repo or Path()
        git = open_git(here, deadline)
        opening = open_local(_local_change(git, options, environ), settings)
        patterns = [as_pattern(given, git.directory, here.resolve()) for given in options.path]
    with opening as opened:
        yield replace(opened, change_set=narrowed(opened.change_set, patterns))


def why_empty(options: Namespace, base: str) -> str:
    if options.staged:
        return "Nothing is staged."
    if options.commit:
        return f"{options.commit} changes no file."
    return f"{options.head or 'The work tree'} has no changes against {base}. Name another with --base."


def _local_change(git: Git, options: Namespace, environ: Mapping[str, str]) -> AbstractContextManager[Change]:
    ways = [options.staged, options.commit is not None, bool(options.base or options.head)]
    if sum(ways) > 1:
        raise InputError("--staged, --commit, and --base with --head each name a change. Give one of them.")
    if environ.get("GIT_DIR") and not options.repo:
        _check_git_dir(git, Path(environ["GIT_DIR"]))
    if options.staged:
        return open_staged(git, _index_of_hook(environ))
    if options.commit is not None:
        return open_commit(git, options.commit)
    return open_change(git, options.base, options.head)


def _check_git_dir(git: Git, named: Path) -> None:
    """Git sets the variable for some hooks. If it names another repository, the wrong one must not pass."""
    if git.path("HEAD").parent.resolve() != named.resolve():
        raise InputError("GIT_DIR names another repository than this folder's. Unset it, or give --repo.")


def _index_of_hook(environ: Mapping[str, str]) -> Path | None:
    """`git commit -a` and `git commit FILE` stage into another index, and name it to their hooks."""
    named = environ.get("GIT_INDEX_FILE")
    return Path(named).absolute() if named and Path(named).is_file() else None
