"""Says what a change does and where a person should look. It runs beside the review, and never sways it."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, ConfigDict

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.credentials import masked
from pr_verdict.deadline import Deadline
from pr_verdict.errors import VerdictError
from pr_verdict.findings import Place
from pr_verdict.models.chain import ModelChain
from pr_verdict.models.protocol import Prompt
from pr_verdict.models.usage import Meter, Usage
from pr_verdict.repo.diff import FileChange
from pr_verdict.repo.kinds import language_of
from pr_verdict.review.groups import into_parts, rejoined, size_of, within
from pr_verdict.review.prompts import tagged_prompt
from pr_verdict.review.replies import parse_location
from pr_verdict.settings import Keys, ModelSettings
from pr_verdict.text import squeeze

log = logging.getLogger(__name__)

# Characters of the diff. A third of it says enough of what a change does.
LEAST_SHOWN, MOST_SHOWN, SHARE_SHOWN = 6_000, 24_000, 1 / 3
PART_SIZE = 1_500
PATHS_NAMED = 100
PLACES = 3
SPARE_TOKENS = 150_000  # of token_budget, beyond the diff; with less, the review may need them all
GRACE_SECONDS = 0.25  # for a reply that is just arriving


class SummaryReply(BaseModel):
    model_config = ConfigDict(defer_build=True)

    summary: str
    places: list[str] = []


@dataclass(frozen=True)
class Summary:
    text: str
    places: Sequence[tuple[Place, str]]  # each with why it deserves a look


class Summariser:
    """Has models and a clock of its own, so that its failures change nothing for the finder."""

    def __init__(self, change_set: ChangeSet, models: ModelSettings, keys: Keys, deadline: Deadline) -> None:
        self._change_set = change_set
        self._deadline = deadline.within(deadline.remaining())
        self._meter = Meter()
        if models.thinking != "minimal":  # it must be ready before a finder that has nothing to say
            models = models.model_copy(update={"thinking": "low"})
        self._model = ModelChain(models.model, models, keys, self._deadline, self._meter)
        self._summary: Summary | None = None
        self._thread = threading.Thread(target=self._ask, name="summary", daemon=True)
        if change_set.files and size_of(change_set.files) // 2 + SPARE_TOKENS <= models.token_budget:
            self._thread.start()

    def finish(self) -> tuple[Summary | None, Usage]:
        """What is there by now. The review never waits for more."""
        if self._thread.is_alive():
            self._thread.join(GRACE_SECONDS)
        self._deadline.expire()
        return self._summary, self._meter.total()

    def _ask(self) -> None:
        try:
            replies = self._model.ask(_prompt(self._change_set), SummaryReply).items
        except VerdictError as error:
            log.debug("Going on without a summary: %s", error)
            return
        if replies and replies[0].summary.strip():
            places = _placed(replies[0].places, self._change_set)
            self._summary = Summary(masked(squeeze(replies[0].summary)), places)


def _prompt(change_set: ChangeSet) -> Prompt:
    largest = sorted(change_set.files, key=lambda file: -file.size)
    sizes = [(file.path, len(file.changed_lines)) for file in largest[:PATHS_NAMED]]
    more = len(change_set.files) - len(sizes)
    return tagged_prompt("summary", change=change_set.change, files=_sample(largest), sizes=sizes, more=more)


def _sample(largest_first: Sequence[FileChange]) -> list[FileChange]:
    """The start of each file's diff, source first, and then the later parts."""
    parts = []
    for file in largest_first[:PATHS_NAMED]:
        is_minor = file.looks_generated or not file.new or not language_of(file.path)
        parts += [((turn, is_minor), part) for turn, part in enumerate(into_parts(file, PART_SIZE))]
    parts.sort(key=lambda pair: pair[0])
    budget = min(max(LEAST_SHOWN, int(size_of(largest_first) * SHARE_SHOWN)), MOST_SHOWN)
    return sorted(rejoined(within([part for _, part in parts], budget)), key=lambda file: file.path)


def _placed(named: Sequence[str], change_set: ChangeSet) -> list[tuple[Place, str]]:
    """Only places in the change. A line that its diff does not show gives way to the whole file."""
    places = []
    for each in named:
        location, _, why = masked(each).partition(" - ")
        place = parse_location(location)
        if file := change_set.by_path.get(place.path):
            if not any(line.new == place.start for line in file.lines):
                place = Place(place.path)
            commit = change_set.change.head if file.new else change_set.change.base
            places.append((replace(place, commit=commit), squeeze(why)))
    return places[:PLACES]
