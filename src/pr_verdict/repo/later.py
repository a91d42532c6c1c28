"""Finds the later change that first touched some lines."""

import re
from collections.abc import Sequence

from pr_verdict.findings import Place
from pr_verdict.repo.git import Git
from pr_verdict.repo.merged import MergedChange

BLAMED = re.compile(rb"^([0-9a-f]{40,64}) \d+ \d+ \d+$", re.MULTILINE)


def first_to_change(git: Git, place: Place, later: Sequence[MergedChange]) -> MergedChange | None:
    """`later` holds every change since the one that `place` is in, oldest first."""
    if not later:
        return None
    span = f"{later[0].parent}..{later[-1].commit}"
    if not place.start:
        touching = git.text("rev-list", "--first-parent", span, "--", place.path).split()
        return next((change for change in later if change.commit in touching), None)
    # In reverse, blame names the last commit that still had each line, through moves and renames.
    options = ("--reverse", "--first-parent", "--incremental", "--no-ignore-revs-file", "--no-textconv")
    output = git.run("blame", *options, f"-L{place.start},{place.end}", span, "--", place.path)
    last_seen = BLAMED.findall(output)
    return next((change for change in later if change.parent.encode() in last_seen), None)
