"""Reads what came of the bot's findings on a repository's newest pull requests."""

from collections.abc import Callable

from pr_verdict.github.as_posted import PostedPull
from pr_verdict.github.client import Client
from pr_verdict.github.memory import load_state, spent
from pr_verdict.github.recent import PULLS_A_REQUEST, recent_pulls
from pr_verdict.report.measure.stats_result import Stats
from pr_verdict.tracking.outcome import PullOutcome, last_known, reviews_until_passing


def read_stats(client: Client, most: int, bot: str, progress: Callable[[str], None]) -> Stats:
    progress(f"Reading the pull requests of {client.repository}")
    read = 0
    outcomes = []
    other_bots: set[str] = set()
    for recent in recent_pulls(client, most, bot):
        read += 1
        other_bots |= recent.other_bots
        if recent.pull.reviews:
            outcomes.append(_outcome(recent))
        if read % PULLS_A_REQUEST == 0:
            progress(f"Read {read:,} pull requests")
    return Stats(client.repository, bot, read, outcomes, sorted(other_bots))


def _outcome(recent: PostedPull) -> PullOutcome:
    pull = recent.pull
    posted = [review.marker.state for review in pull.reviews if review.marker]
    states = [*posted, load_state(pull)]
    unreadable = len(pull.reviews) - len(posted)
    return PullOutcome(
        number=pull.number,
        state=recent.state,
        findings=last_known(states),
        reviews_until_passing=reviews_until_passing(states),
        cost=None if unreadable else spent(pull),
        unreadable_reviews=unreadable,
    )
