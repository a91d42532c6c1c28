"""Brings a pull request's change from GitHub, overlapping the waits."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

from pr_verdict.context.change_set import ChangeSet, read_change_set
from pr_verdict.context.documents import CLOSED_ISSUES, Document, Remark
from pr_verdict.deadline import call_within
from pr_verdict.flows.pull_request.session import Session
from pr_verdict.github.events import Push
from pr_verdict.github.issues import why_withheld
from pr_verdict.github.lookups import Comparison, compare
from pr_verdict.github.pull import Pull
from pr_verdict.github.pull_query import read_pull
from pr_verdict.github.remarks import recent_comments, remarks
from pr_verdict.repo.change import Change
from pr_verdict.repo.fetch import Remote
from pr_verdict.repo.repository import Repository
from pr_verdict.tracking.coverage import Coverage

log = logging.getLogger(__name__)

REMARKS_SECONDS = 20  # earlier comments help a review, but are not worth a longer wait


class Fetcher:
    def __init__(self, session: Session, repo: Repository, pool: ThreadPoolExecutor) -> None:
        self._session = session
        self._repo = repo
        self._pool = pool
        self._remote = Remote(repo, f"{session.client.site}.git", session.settings.keys.github_token)
        self._head_start: Future[bool] | None = None
        self._early_comparison: Future[Comparison] | None = None
        self._comments: Future[list[Any]] | None = None
        self._comparison: Comparison | None = None
        self._history: Future[None] | None = None

    def begin(self, push: Push) -> None:
        """Starts on what an event names, before the API has confirmed it."""
        self._head_start = self._pool.submit(self._remote.try_fetch, [push.head, push.base])
        self._early_comparison = self._pool.submit(compare, self._session.client, push.base_branch, push.head)

    def meanwhile(self, work: Callable[[], None]) -> None:
        self._pool.submit(work)

    def change_set(self, pull: Pull, earlier: Iterable[str] = (), *, with_history: bool = True) -> ChangeSet:
        """Also fetches those `earlier` commits that still exist. History follows in the background."""
        self._comments = self._pool.submit(recent_comments, self._session.client)
        self._comparison = self._compare(pull)
        if self._head_start:
            self._head_start.result()
        self._session.progress("Fetching the change")
        merge_base = self._comparison.merge_base
        self._remote.fetch([pull.head, pull.base_tip, merge_base])
        self._remote.fetch_any(earlier)
        if with_history:
            self._fetch_history()
        change = Change(self._repo, merge_base, pull.head, pull.base_tip, pull.title, pull.body)

        @cache
        def with_issues() -> Pull:
            """Where only the settings file asks for issues, the first request did not bring them."""
            is_given = CLOSED_ISSUES in self._session.settings.review.spec
            return pull if is_given else read_pull(self._session.client, pull.number, with_issues=True)

        change_set = self._read(change, lambda: with_issues().issues)
        unread = with_issues().unread_issues if CLOSED_ISSUES in change_set.policy.spec else ()
        if not unread:
            return change_set
        return replace(change_set, withheld=(*change_set.withheld, why_withheld(unread)))

    def as_reviewed(self, coverage: Coverage) -> ChangeSet | None:
        """The change as an earlier review read it, or None where its commits are gone."""
        if len(self._repo.sizes(coverage.commits)) < len(coverage.commits):
            return None
        return self._read(Change(self._repo, coverage.base, coverage.head, coverage.base_tip))

    def with_history(self, change_set: ChangeSet) -> ChangeSet:
        return replace(change_set, change=replace(change_set.change, history_fetch=self._fetch_history()))

    def remarks(self, pull: Pull, paths: Collection[str]) -> list[Remark]:
        assert self._comments, "change_set comes first"
        client, comments = self._session.client, self._comments
        deadline = self._session.deadline.for_optional_step(REMARKS_SECONDS)
        try:
            return call_within(deadline.remaining(), lambda: remarks(client, pull, comments.result(), paths))
        except TimeoutError:
            log.debug("Going on without maintainers' earlier comments, which took too long to read")
            return []

    def _read(self, change: Change, issues: Callable[[], Sequence[Document]] = tuple) -> ChangeSet:
        settings = self._session.settings
        return read_change_set(change, settings.review, settings.models, settings.keys, issues)

    def _compare(self, pull: Pull) -> Comparison:
        """The early answer serves if the base is still where it was. The flow has checked the head."""
        early = self._early_comparison
        if early and not early.exception() and early.result().base == pull.base_tip:
            return early.result()
        return compare(self._session.client, pull.base_tip, pull.head)

    def _fetch_history(self) -> Future[None]:
        assert self._comparison, "change_set comes first"
        base, date = self._comparison.merge_base, self._comparison.merge_base_date
        self._history = self._history or self._pool.submit(self._remote.deepen, base, date)
        return self._history


@contextmanager
def open_fetcher(session: Session) -> Iterator[Fetcher]:
    pool = ThreadPoolExecutor(5)
    try:
        with Repository(session.deadline) as repo:
            yield Fetcher(session, repo, pool)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
