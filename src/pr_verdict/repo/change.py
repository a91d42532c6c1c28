"""The thing under review."""

from concurrent.futures import Future
from dataclasses import dataclass

from pr_verdict.repo.repository import Repository


@dataclass(frozen=True)
class Change:
    repo: Repository
    base: str  # the merge base: the diff runs from here to the head
    head: str
    base_tip: str  # guidelines and attributes come from here, where the change cannot edit them
    title: str = ""
    description: str = ""
    history_fetch: Future[None] | None = None  # history arrives while the rest is gathered
    untracked: tuple[str, ...] = ()  # files in a work tree that are not part of the change
    base_name: str = ""  # as a user would say it, for a change on this machine
