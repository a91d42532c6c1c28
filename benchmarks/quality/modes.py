"""The product's ways of reviewing. No other file of this benchmark knows the product's review types."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.quality.cases import CASE_SECONDS
from benchmarks.quality.exchange import Exchange, FileModel
from benchmarks.quality.outcome import Excerpt, Outcome, Reported, ShownAs, Usage
from pr_verdict.context.change_set import ChangeSet, read_change_set
from pr_verdict.deadline import Deadline
from pr_verdict.errors import ModelError
from pr_verdict.findings import RuledFinding
from pr_verdict.models.chain import ModelChain
from pr_verdict.models.protocol import Model, Prompt
from pr_verdict.models.usage import Meter
from pr_verdict.repo.change import Change
from pr_verdict.review.context import gather
from pr_verdict.review.decide import blocks
from pr_verdict.review.find import plan_tasks
from pr_verdict.review.pipeline import review
from pr_verdict.review.placement import Placement
from pr_verdict.review.prompts import merged
from pr_verdict.review.request import ReviewRequest, names_behind
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.settings import Settings

OUR_MODES = ("quick", "standard", "thorough", "second")
SETTINGS = ("model", "verify_model", "second_model", "thinking", "threshold", "vertex_project")


@dataclass(frozen=True)
class Setup:
    """The settings as the user gave them, and where the replies come from."""

    given: Mapping[str, str | None]  # by the names in SETTINGS
    judge_model: str | None = None

    def settings(self, **instead: str) -> Settings:
        return Settings.read({**self.given, **instead}, os.environ)

    def model_names(self, role: str) -> Sequence[str]:
        settings = self.settings().models
        if role.endswith("-second"):
            return settings.second_model
        if role == "verify" and settings.verify_model:
            return settings.verify_model
        if role == "judge" and self.judge_model:
            return [self.judge_model]
        return settings.model

    def model(self, role: str, meter: Meter, exchange: Exchange | None) -> Model:
        """The roles are find, verify, find-second, verify-second and judge."""
        names = self.model_names(role)
        if exchange:
            return FileModel(exchange, role, meter, names[0])
        settings = self.settings()
        return ModelChain(names, settings.models, settings.keys, Deadline(CASE_SECONDS), meter)


def run_mode(mode: str, change: Change, setup: Setup, exchange: Exchange | None) -> Outcome:
    """Raises `ModelError` for an incomplete review, which must not count as a clean one."""
    settings = setup.settings() if mode == "second" else setup.settings(depth=mode, second_model="")
    meter = Meter(settings.models.token_budget)
    suffixes = ("", "-second") if mode == "second" else ("",)
    finders = tuple(setup.model(f"find{end}", meter, exchange) for end in suffixes)
    verifiers = tuple(setup.model(f"verify{end}", meter, exchange) for end in suffixes)
    reviewers = Reviewers(settings.models, finders, verifiers, meter, Deadline(CASE_SECONDS))
    result = review(_read(change, settings), ReviewRequest(), reviewers)
    if result.unread:
        raise ModelError(next(iter(result.unread.values())))
    findings = [_reported(ruled, result.placed) for ruled in result.candidates]
    used = result.usage
    usage = Usage(used.calls, used.input_tokens, used.output_tokens, used.cost)
    return Outcome(findings, usage, rounds=result.rounds)


def _read(change: Change, settings: Settings) -> ChangeSet:
    return read_change_set(change, settings.review, settings.models, settings.keys)


def _reported(ruled: RuledFinding, placed: Placement) -> Reported:
    finding = ruled.finding
    return Reported(
        path=finding.place.path,
        start=finding.place.start,
        end=finding.place.end,
        title=finding.title,
        description=finding.description,
        shown_as=_shown_as(ruled, placed),
        score=finding.severity,
        priority=finding.priority,
        disposition=ruled.disposition,
        explanation=ruled.explanation,
        look_up=tuple(names_behind(finding)),
    )


def _shown_as(ruled: RuledFinding, placed: Placement) -> ShownAs:
    if ruled in placed.kept:
        return "block" if blocks(ruled.finding) else "fold"  # it is then shown in the review's body
    if ruled in placed.notes:
        return "note"
    return "fold" if ruled in placed.folded else "hidden"


def look_up(change: Change, findings: Sequence[Reported], budget: int) -> list[Excerpt]:
    """For a judge: the function around each finding, and the code that it names."""
    change_set = _read(change, Settings.read({}, {}))
    names = [name for finding in findings for name in finding.look_up]
    around = [(finding.path, finding.start, finding.end) for finding in findings if finding.path]
    found = change_set.search.look_up(names, around, change_set.files, budget)
    return [Excerpt(path, run.start, run.lines) for path, runs in merged(found) for run in runs]


def finder_input(change: Change) -> tuple[list[Prompt], dict[str, str]]:
    """The finder's prompts, and by id the message body of each commit tied to the changed lines."""
    settings = Settings.read({}, {})
    change_set = _read(change, settings)
    gathered = gather(change_set, ReviewRequest(), settings.models, change_set.files)
    prompts = [task.prompt for task in plan_tasks(gathered)]
    return prompts, {origin.commit.id: origin.commit.body for origin in gathered.history.origins}
