"""How much of a change each job has read."""

from dataclasses import dataclass
from typing import Self

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.settings import ModelSettings, ReviewPolicy
from pr_verdict.text import digest


def scope_of(head: str, base_branch: str) -> str:
    """What a verdict or an override is about: against another base, the same commit is another change."""
    return f"{head} {base_branch}"


def job_of(policy: ReviewPolicy) -> str:
    """Names a job by what it reads and what it holds that to."""
    return digest(policy.model_dump())


@dataclass(frozen=True)
class Coverage:
    """The last review by one job. Jobs with the same review policy count as one."""

    job: str
    head: str
    base_branch: str
    base: str = ""  # the merge base
    base_tip: str = ""
    diff_digest: str = ""  # empty where the next review must be full
    rules_digest: str = ""  # of the guidelines, the specs and the models
    is_complete: bool = False
    started: float = 0.0  # in Unix time
    workflow_run: str = ""  # shared by the jobs of one matrix

    @classmethod
    def of(cls, change_set: ChangeSet, models: ModelSettings, base_branch: str) -> Self:
        """Describes a review that is about to begin."""
        change = change_set.change
        judges = (models.model, models.second_model, models.verify_model, models.thinking)
        return cls(
            job=job_of(change_set.policy),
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

    def has_same_code(self, later: Self) -> bool:
        return (self.head, self.base, self.diff_digest) == (later.head, later.base, later.diff_digest)
