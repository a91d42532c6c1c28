"""How much of a change each job has read."""

from dataclasses import dataclass
from typing import Self

from pr_verdict.context.change_set import NOTHING_TO_REVIEW, ChangeSet
from pr_verdict.settings import ModelSettings, ReviewPolicy
from pr_verdict.text import digest

NAME_LENGTH, PATTERN_DIGEST_LENGTH = 16, 6


def scope_of(head: str, base_branch: str) -> str:
    """What a verdict or an override is about: against another base, the same commit is another change."""
    return f"{head} {base_branch}"


@dataclass(frozen=True)
class Job:
    """One use of the bot on a change. A workflow may have several, each with its own inputs."""

    name: str  # a digest of its inputs
    excludes: tuple[str, ...] = ()  # a digest of each pattern

    @classmethod
    def of(cls, policy: ReviewPolicy) -> Self:
        excludes = sorted(digest(pattern)[:PATTERN_DIGEST_LENGTH] for pattern in policy.exclude)
        return cls(digest(policy.model_dump(exclude_unset=True))[:NAME_LENGTH], tuple(excludes))

    def excludes_more_than(self, other: Self) -> bool:
        return not set(self.excludes) <= set(other.excludes)


@dataclass(frozen=True)
class Coverage:
    """The last review by one job."""

    job: Job
    head: str
    base_branch: str
    base: str = ""  # the merge base
    base_tip: str = ""
    diff_digest: str = ""  # empty where the next review must be full
    rules_digest: str = ""  # of the guidelines, the specs and the models
    is_complete: bool = False
    withheld: tuple[str, ...] = ()  # its reasons to leave approval to a person
    started: float = 0.0  # in Unix time
    workflow_run: str = ""  # shared by the jobs of one matrix

    @classmethod
    def of(cls, change_set: ChangeSet, models: ModelSettings, base_branch: str) -> Self:
        """Describes a review that is about to begin."""
        change = change_set.change
        judges = (
            models.model,
            models.second_model,
            models.verify_model,
            models.thinking,
            models.token_budget,
        )
        return cls(
            job=Job.of(change_set.inputs),
            withheld=tuple(why for why in change_set.withheld if why != NOTHING_TO_REVIEW),
            head=change.head,
            base_branch=base_branch,
            base=change.base,
            base_tip=change.base_tip,
            diff_digest=change_set.diff_digest,
            rules_digest=digest(change_set.rules_digest, judges),
        )

    @property
    def scope(self) -> str:
        return scope_of(self.head, self.base_branch)

    @property
    def commits(self) -> set[str]:
        return {self.head, self.base, self.base_tip}

    def is_baseline_for(self, later: Self) -> bool:
        """Whether the job's next review can build on this one, and read only what is new."""
        same_terms = (self.rules_digest, self.base_branch) == (later.rules_digest, later.base_branch)
        return same_terms and self.is_complete and bool(self.diff_digest)

    def leaves_part_to(self, other: Self) -> bool:
        """Whether the other is a job beside this one, and not this one before its `exclude` grew."""
        is_same_run = bool(self.workflow_run) and self.workflow_run == other.workflow_run
        is_beside = is_same_run or other.job.excludes_more_than(self.job)
        return is_beside and self.job.excludes_more_than(other.job)

    def has_same_code(self, later: Self) -> bool:
        return (self.head, self.base, self.diff_digest) == (later.head, later.base, later.diff_digest)
