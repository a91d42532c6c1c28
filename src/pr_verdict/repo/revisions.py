"""Finds commits in a user's repository: by name, and the one that a branch is best compared with."""

from collections.abc import Sequence

from pr_verdict.errors import InputError
from pr_verdict.repo.git import Git

TRUNKS = ("main", "master", "trunk", "develop")
USUAL_REMOTES = ("origin", "upstream")


def find_commit(git: Git, revision: str) -> str:
    """Empty if there is no such commit."""
    is_search = revision.startswith(":/")  # of messages: a suffix would be taken as more text to find
    name = revision if is_search else f"{revision}^{{commit}}"
    return git.text("rev-parse", "-q", "--verify", "--end-of-options", name, ok=(0, 1))


def resolve(git: Git, revision: str) -> str:
    if ".." in revision:
        raise InputError(f"{revision!r} is a range. Give its ends as --base and --head.")
    if commit := find_commit(git, revision):
        return commit
    is_on_origin = find_commit(git, f"origin/{revision}")
    cure = f"Try origin/{revision}." if is_on_origin else "Check the name, or fetch it."
    raise InputError(f"{revision!r} is not a commit in {git.directory}. {cure}")


def first_parent(git: Git, commit: str) -> str:
    """Empty for a first commit."""
    header = git.run("cat-file", "commit", commit).partition(b"\n\n")[0]
    if b"\nparent " not in header:
        return ""
    if parent := find_commit(git, f"{commit}^"):
        return parent
    raise InputError(f"This shallow clone lacks the parent of {commit[:10]}. Run git fetch --deepen=1.")


def current_branch(git: Git) -> str:
    """Empty when HEAD is detached."""
    return git.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix("refs/heads/")


def tracked_branch(git: Git, branch: str) -> tuple[str, str]:
    """The remote that a branch pulls from, and the name there. Both are empty if it tracks nothing."""
    remote = git.text("config", "--get", f"branch.{branch}.remote", ok=(0, 1))
    name = git.text("config", "--get", f"branch.{branch}.merge", ok=(0, 1))
    return remote, name.removeprefix("refs/heads/")


def default_branches(git: Git) -> list[str]:
    """Those of `origin` and `upstream`, or else a local one. In full, as a tag may share a name."""
    listed = git.text("for-each-ref", "--format=%(refname) %(symref)", *_usual_refs())
    targets = dict(row.split(" ") for row in listed.splitlines())
    found = []
    for remote in USUAL_REMOTES:
        refs = [f"refs/remotes/{remote}/{name}" for name in ("HEAD", *TRUNKS)]
        found += [targets[ref] or ref for ref in refs if ref in targets][:1]
    local = [f"refs/heads/{name}" for name in TRUNKS if f"refs/heads/{name}" in targets]
    return found or local[:1]


def default_base(git: Git, head: str) -> str:
    """The name of the branch that leaves only the user's own commits in `head`.

    In a fork, `origin` is often behind the repository that the work started from.
    """
    names = default_branches(git)
    branch = current_branch(git) if head == "HEAD" else head.removeprefix("refs/heads/")
    remote, tracked = tracked_branch(git, branch)
    # The pushed copy of the branch itself would hide the work that is already on it.
    ref = f"refs/heads/{tracked}" if remote == "." else f"refs/remotes/{remote}/{tracked}"
    if tracked in TRUNKS and tracked != branch and find_commit(git, ref):
        names.insert(0, ref)
    if not names:
        raise InputError("Found no default branch to compare with. Name one with --base.")
    return nearest(git, [*names, *_cut_from(git, branch, names)], head)


def _cut_from(git: Git, branch: str, defaults: Sequence[str]) -> list[str]:
    """The trunks that a branch began on, past the defaults. `git push -u` makes it stop tracking them."""
    refs = [f"refs/remotes/{remote}/{name}" for remote in USUAL_REMOTES for name in TRUNKS if name != branch]
    listed = git.text("for-each-ref", "--format=%(refname)", *refs).split()
    others = [ref for ref in listed if ref not in defaults]
    if not others or not find_commit(git, f"refs/heads/{branch}"):
        return []
    reflog = git.text("log", "--walk-reflogs", "--format=%H %gs", f"refs/heads/{branch}", "--")
    start, _, event = reflog.rpartition("\n")[2].partition(" ")
    # A branch that was checked out from its pushed copy starts at its own work, not at a trunk's.
    source = short_name(event.removeprefix("branch: Created from "))
    if source not in ("HEAD", *TRUNKS, *map(short_name, others)):
        return []
    trunks = []
    for ref in others:
        # A trunk that only merged the branch, as for staging, would hide its work.
        own_commits = git.text("rev-list", "--first-parent", ref, "--not", *defaults, "--").split()
        if start in own_commits:
            trunks.append(ref)
    return trunks


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/remotes/").removeprefix("refs/heads/")


def nearest(git: Git, bases: Sequence[str], head: str) -> str:
    """The first of the bases from which `head` has the fewest commits."""
    if len(set(bases)) == 1:
        return bases[0]
    return min(bases, key=lambda base: int(git.text("rev-list", "--count", f"{base}..{head}", "--")))


def is_ancestor(git: Git, earlier: str, later: str) -> bool:
    return git.text("merge-base", earlier, later, ok=(0, 1)) == earlier


def _usual_refs() -> list[str]:
    remote = [f"refs/remotes/{remote}/{name}" for remote in USUAL_REMOTES for name in ("HEAD", *TRUNKS)]
    return [*remote, *(f"refs/heads/{name}" for name in TRUNKS)]
