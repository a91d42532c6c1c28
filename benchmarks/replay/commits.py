"""Chooses commits, and sends one through the Action."""

import random
import traceback
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path

from benchmarks.harness.changes import Change
from benchmarks.harness.stage import staged
from benchmarks.replay import checks
from benchmarks.replay.passages import Quoter, choose_passages
from standins.github import events
from standins.repos import GitError, git
from standins.world import run_cli

COSTLY_TOKENS = 50_000  # a review past this is named, for someone to read


def choose_commits(clone: Path, count: int, seed: int, tally: Counter[str]) -> Iterator[str]:
    commits = sorted(git(clone, "rev-list", "--min-parents=1", "HEAD").split())
    random.Random(seed).shuffle(commits)
    return islice((commit for commit in commits if _is_whole(clone, commit, tally)), count)


def _is_whole(clone: Path, commit: str, tally: Counter[str]) -> bool:
    """A partial clone cannot serve a commit whose files it lacks."""
    needed = git(clone, "rev-list", "--parents", "-1", commit).split()
    with suppress(GitError):  # one parent, or no common ancestor
        needed += git(clone, "merge-base", *needed[1:3]).split()
    if "\n?" in git(clone, "rev-list", "--objects", "--no-walk", "--missing=print", *needed):
        tally["commits passed over, since the clone lacks a file"] += 1
        return False
    return True


def replay(clone: Path, commit: str, seed: int, tally: Counter[str]) -> list[str]:
    """The problems that the commit shows. The Action runs in this process, which saves its start-up."""
    commit, base_tip, *merged = git(clone, "rev-list", "--parents", "-1", commit).split()
    chance = random.Random(f"{seed} {commit}")
    tally.update({"commits": 1, "merges": len(merged[:1])})
    with staged(clone, latency=False) as stage, ThreadPoolExecutor(1) as pool:
        # Half the merges become the pull request that they closed, whose base had moved on.
        is_branch = merged and chance.random() < 0.5 and stage.github.merge_base(base_tip, merged[0])
        head = merged[0] if is_branch else commit
        change = Change(stage.repo.path, stage.github.merge_base(base_tip, head), head)
        pull = stage.open_pull(base_tip, head)
        stage.models.respond = quoter = Quoter(choose_passages(change.files(), chance))
        job = stage.job(events.pull_request(pull), summary=False)
        running = pool.submit(run_cli, ["action"], job.env)
        if crash := running.exception():
            return ["".join(traceback.format_exception(crash))]
        done, verdict = running.result(), job.outputs["verdict"]
        tally[f"verdict: {verdict}"] += 1
        tokens = sum(call.input_tokens for call in stage.models.calls)
        if verdict == "incomplete" or tokens > COSTLY_TOKENS:
            largest = max(change.files(), key=lambda file: len(file.patch)).path
            print(f"{commit[:10]}: {verdict}, {tokens:,} tokens; the largest diff is {largest}", flush=True)
        if done.code and not (verdict == "incomplete" and "token_budget" in job.summary):
            return [f"the step failed: {done.out[-1000:]}"]
        return [
            *checks.unread_files(change, stage.models.calls, job.summary, tally),
            *checks.refused_posts(pull),
            *(fault for quoted in quoter.reported for fault in checks.misplaced(change, pull, quoted, tally)),
        ]
