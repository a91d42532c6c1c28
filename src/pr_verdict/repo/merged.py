"""The changes that were merged into a branch: one for each commit on its first-parent line."""

import re
from dataclasses import dataclass

from pr_verdict.credentials import masked
from pr_verdict.errors import InputError
from pr_verdict.repo.git import Git
from pr_verdict.repo.revisions import default_branches, find_commit
from pr_verdict.text import decode

MERGED_PULL = re.compile(r"Merge pull request (#\d+) from \S+")
SHORT_ID = 10


@dataclass(frozen=True)
class MergedChange:
    commit: str
    parent: str  # the branch as it was just before
    date: str
    title: str

    @property
    def short_id(self) -> str:
        return self.commit[:SHORT_ID]


def merged_changes(git: Git, branch: str, most: int) -> list[MergedChange]:
    """Newest first. With no `branch`, those of the default branch."""
    options = ("--first-parent", f"--max-count={most}", "--no-show-signature", "--encoding=UTF-8", "-z")
    output = git.run("log", *options, "--format=%H%n%P%n%cs%n%s%n%b", _tip(git, branch), "--")
    changes = []
    for entry in output.split(b"\0")[:-1]:
        commit, parents, date, subject, body = decode(entry).text.split("\n", 4)
        # The first commit, or the edge of a shallow clone, has nothing to be compared with.
        if parents:
            changes.append(MergedChange(commit, parents.split()[0], date, masked(_title(subject, body))))
    return changes


def is_shallow(git: Git) -> bool:
    return git.text("rev-parse", "--is-shallow-repository") == "true"


def _title(subject: str, body: str) -> str:
    """GitHub's merge commit has the pull request's title in its body."""
    first_line = body.strip().partition("\n")[0]
    pull = MERGED_PULL.fullmatch(subject)
    return f"{first_line} ({pull[1]})" if pull and first_line else subject


def _tip(git: Git, branch: str) -> str:
    names = [branch] if branch else default_branches(git)
    if not branch and git.text("rev-parse", "--is-bare-repository") == "true":
        names = ["origin/HEAD", "HEAD", *names]  # with nothing checked out, HEAD names the default
    for name in names:
        commit = find_commit(git, name)
        if commit.isalnum():  # a range gives more than an id
            return commit
    if branch:
        raise InputError(f"{branch!r} is not a commit in {git.directory}. Check the name, or fetch it.")
    raise InputError(f"Found no default branch in {git.directory}. Name one with --base.")
