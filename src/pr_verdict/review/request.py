"""What a flow asks of a review, beyond the change itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from pr_verdict.context.documents import Remark
from pr_verdict.findings import Finding
from pr_verdict.repo.diff import FileChange
from pr_verdict.review.replies import Candidate

BACKTICKED_NAME = re.compile(r"`([\w./:-]{3,120})(?:\([^`\n]*\))?`")


@dataclass(frozen=True)
class Reply:
    author: str
    text: str


class Standing(StrEnum):
    """What the verifier is told of an earlier finding."""

    OPEN = "open"
    NOTED = "noted"
    FIXED = "fixed"
    WITHDRAWN = "withdrawn"
    SET_ASIDE = "set aside"


@dataclass(frozen=True)
class EarlierFinding:
    """A finding from an earlier review, at the lines where it now stands."""

    id: str
    finding: Finding
    standing: Standing
    is_due: bool = False  # it must be rechecked; otherwise it is only listed, so that repeats can be marked
    is_code_new: bool = False  # the code or the rules differ from those that it was last judged on
    lost: str = ""  # what git bore out then, and no longer does
    closing_reason: str = ""
    thread: tuple[Reply, ...] = ()

    @property
    def is_score_needed(self) -> bool:
        """Whether a ruling's score can open or close it."""
        if self.standing is Standing.NOTED:
            return True
        return self.is_code_new and self.standing is not Standing.SET_ASIDE

    @property
    def is_known(self) -> bool:
        """Whether the finder can be told not to repeat it. It must be free to report what may be back."""
        if self.lost or self.standing is Standing.FIXED:
            return False
        return self.standing is not Standing.WITHDRAWN or not self.is_code_new


@dataclass(frozen=True)
class Update:
    """What is new since an earlier review of the same change. With no edits and no files, nothing is."""

    edits: Sequence[FileChange] = ()  # from the head that was reviewed to this one
    files: Sequence[FileChange] = ()  # the parts of the change that the edits touch or bear on
    passed: Sequence[FileChange] = ()  # further parts, as context
    new_paths: Sequence[str] = ()  # files of which the earlier review saw nothing
    code_budget: int = 0  # characters of related code

    @property
    def is_empty(self) -> bool:
        return not self.edits and not self.files


@dataclass(frozen=True)
class ReviewRequest:
    update: Update | None = None  # None for a full review
    earlier: Sequence[EarlierFinding] = ()
    remarks: Sequence[Remark] = ()
    conversation: Sequence[Reply] = ()  # what led to a plan
    candidates: Sequence[Candidate] | None = None  # from another tool, in place of our finders'


def names_in(text: str) -> list[str]:
    """What a text sets in backticks, which is how plans and findings name code."""
    return list(dict.fromkeys(BACKTICKED_NAME.findall(text)))


def names_behind(finding: Finding) -> list[str]:
    """The code that would prove or refute a finding."""
    return [*finding.look_up, *names_in(finding.description)]
