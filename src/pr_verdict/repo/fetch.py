"""Brings pinned commits from a server into the private repository."""

import base64
import logging
import re
from collections.abc import Iterable
from datetime import datetime, timedelta

from pr_verdict.deadline import Deadline
from pr_verdict.errors import GitError
from pr_verdict.network import TRUST_THE_CA, is_about_a_certificate
from pr_verdict.repo.git import config_variables
from pr_verdict.repo.repository import Repository

log = logging.getLogger(__name__)

# Depth counts generations, which merges blow up; a date is steady. With blobs, so blame needs no request.
HISTORY_SPAN = timedelta(days=365)
HISTORY_SECONDS = 10  # history helps a review, but is not worth a longer wait
STALL_SECONDS = 60  # a server may be silent for a while as it packs a large repository
NO_HISTORY = "The history could not be fetched, so the change was not checked against earlier commits."
REFUSAL = re.compile(r"\b40[134]\b|authentication|username|not found|not granted", re.IGNORECASE)


class Remote:
    def __init__(self, repo: Repository, url: str, token: str) -> None:
        self._repo = repo
        self._url = url
        self._fetched: set[str] = set()
        config = {
            "http.followRedirects": "false",  # a redirect would carry the token to another host
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(STALL_SECONDS),
            "fetch.unpackLimit": "1",
            "maintenance.auto": "false",
            "core.fsync": "none",
        }
        if token:
            credentials = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            config[f"http.{url}.extraheader"] = f"Authorization: Basic {credentials}"
        self._env = config_variables(config)

    def fetch(self, commits: Iterable[str]) -> None:
        """The commits' files, with no history. Call it before `deepen`, whose work it would cut off."""
        wanted = set(commits) - self._fetched
        if not wanted:
            return
        try:
            self._run("--depth=1", wanted, self._repo.git.deadline)
        except GitError as error:
            raise GitError(f"Could not fetch the change: {_with_cure(str(error))}") from None
        self._fetched |= wanted

    def try_fetch(self, commits: Iterable[str]) -> bool:
        """For commits that a review can do without, such as those that a force-push left behind."""
        try:
            self.fetch(commits)
        except GitError as error:
            log.debug("Going on without some commits: %s", error)
            return False
        return True

    def fetch_any(self, commits: Iterable[str]) -> None:
        """Fetches those of the commits that the server still has. One that is gone fails a joint request."""
        wanted = sorted(set(commits) - self._fetched)
        if not self.try_fetch(wanted) and len(wanted) > 1:
            for commit in wanted:
                self.try_fetch([commit])

    def deepen(self, commit: str, committed: datetime) -> None:
        """The commit's recent history. Without it the review goes on, and says so."""
        since = f"--shallow-since={(committed - HISTORY_SPAN).isoformat()}"
        try:
            self._run(since, [commit], self._repo.git.deadline.for_optional_step(HISTORY_SECONDS))
        except GitError as error:
            log.debug("Going on without the history: %s", error)
            self._repo.losses.add(NO_HISTORY)

    def _run(self, extent: str, commits: Iterable[str], deadline: Deadline) -> None:
        # Refs tell the server what we have, so that later fetches bring only what is missing.
        refspecs = [f"+{commit}:refs/pinned/{commit}" for commit in sorted(commits)]
        options = ["--quiet", "--no-tags", "--no-recurse-submodules", extent, "--end-of-options"]
        self._repo.git.run("fetch", *options, self._url, *refspecs, env=self._env, deadline=deadline)


def _with_cure(complaint: str) -> str:
    if "ran out of time" in complaint:
        return complaint
    cure = "Check the network and any proxy, and run again"
    if is_about_a_certificate(complaint):
        cure = TRUST_THE_CA
    elif REFUSAL.search(complaint):
        cure = "Check that the token has contents: read, and run again"
    return f"{complaint.rstrip('.')}. {cure}."
