"""The changes to measure on, and the clones that hold them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.repo.change import Change
from pr_verdict.repo.local import open_change, open_git

CASE_SECONDS = 3600  # several modes may wait on a slow model

Lines = set[tuple[str, int]]  # path and line, at the head
Kind = Literal["regression", "clean", "labelled"]


class Evidence(BaseModel):
    path: str
    start: int
    end: int


class Reference(BaseModel):
    """One of ReviewBench's findings, with its label."""

    path: str
    start: int
    end: int
    severity: Literal["high", "medium", "low"]
    true: bool
    note: str


class Case(BaseModel):
    """A regression if it has a `fix`, a labelled pull request if it has `golden`, and else presumed clean."""

    id: str
    repo: str
    base: str
    head: str
    fix: str = ""
    evidence: list[Evidence] = []
    title: str = ""
    golden: list[Reference] = []

    @property
    def kind(self) -> Kind:
        if self.fix:
            return "regression"
        return "labelled" if self.golden else "clean"

    @property
    def evidence_lines(self) -> Lines:
        return {(span.path, line) for span in self.evidence for line in range(span.start, span.end + 1)}


def read_cases(files: Sequence[Path]) -> list[Case]:
    cases = []
    for file in files:
        if not file.is_file():
            raise InputError(f"{file} is not a file. Give a cases file in JSON Lines.")
        for number, line in enumerate(file.read_bytes().splitlines(), 1):
            try:
                cases += [Case.model_validate_json(line)] if line.strip() else []
            except ValidationError as error:
                problem = error.errors()[0]
                raise InputError(f"{file}:{number} is no case: {problem['loc']} {problem['msg']}.") from None
    return cases


class _Unhurried(Deadline):
    """A prompt cut short by the clock differs in each run, so no reply in an exchange would ever fit it."""

    def for_optional_step(self, seconds: float) -> Deadline:
        return self.within(self.remaining())


class Clones:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, repo: str) -> Path:
        joined = repo.replace("/", "+")
        for name in (f"{joined}/repo", joined, repo, repo.rpartition("/")[2]):
            if any((self._folder / name / marker).exists() for marker in (".git", "HEAD")):
                return self._folder / name
        raise InputError(f"{self._folder} holds no clone of {repo}. Clone it to {self._folder / repo}.")

    @contextmanager
    def open(self, case: Case) -> Iterator[Change]:
        git = open_git(self.path(case.repo), _Unhurried(CASE_SECONDS))
        with open_change(git, case.base, case.head) as change:
            yield replace(change, title=case.title, description="") if case.title else change


def plain_diff(change: Change, *options: str) -> str:
    return change.repo.git.run("diff", *options, change.base, change.head).decode(errors="replace")
