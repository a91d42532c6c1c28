"""Opens a pull request for a review that is not posted. It ignores earlier reviews, and takes closed ones."""

from collections.abc import Iterator
from contextlib import contextmanager

from pr_verdict.context.documents import CLOSED_ISSUES
from pr_verdict.errors import InputError
from pr_verdict.flows.local import OpenedChange
from pr_verdict.flows.pull_request.fetching import open_fetcher
from pr_verdict.flows.pull_request.session import Session
from pr_verdict.github.pull_query import read_public_pull, read_pull
from pr_verdict.review.request import ReviewRequest


@contextmanager
def open_pull(session: Session, number: int) -> Iterator[OpenedChange]:
    client, with_issues = session.client, CLOSED_ISSUES in session.settings.review.spec
    if session.settings.keys.github_token:
        pull = read_pull(client, number, with_issues)
    elif with_issues:
        raise InputError("Reading the issues that a pull request closes needs a token. Set GITHUB_TOKEN.")
    else:
        pull = read_public_pull(client, number)
    with open_fetcher(session) as fetcher:
        change_set = fetcher.with_history(fetcher.change_set(pull))
        remarks = fetcher.remarks(pull, change_set.by_path)
        yield OpenedChange(change_set, ReviewRequest(remarks=remarks), client.site)
