"""Keeps each finished review under the git directory, so that a backtest resumes where it stopped."""

import json
import logging
import os
from pathlib import Path

from pydantic import TypeAdapter

import pr_verdict
from pr_verdict.errors import InputError
from pr_verdict.flows.files import write_whole
from pr_verdict.repo.git import Git
from pr_verdict.repo.merged import MergedChange
from pr_verdict.review.replay import Replay
from pr_verdict.settings import Settings
from pr_verdict.text import digest

log = logging.getLogger(__name__)


class Store:
    def __init__(self, git: Git, settings: Settings) -> None:
        git_directory = git.directory / git.text("rev-parse", "--git-common-dir")
        self.folder = git_directory / "pr-verdict" / "backtest" / _terms(settings)
        self._redact = settings.keys.redact
        self._adapter = TypeAdapter(Replay)

    def check_writable(self) -> None:
        """Fails before anything is spent on a result that could not be kept."""
        cure = "Run it in a clone that you can write to."
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep results in {self.folder}: {error.strerror}. {cure}") from None
        if not os.access(self.folder, os.W_OK):
            raise InputError(f"Cannot keep results in {self.folder}: it is read-only. {cure}")

    def load(self, change: MergedChange) -> Replay | None:
        try:
            replay = self._adapter.validate_python(json.loads(self._file(change).read_bytes()))
        except (OSError, ValueError) as error:
            log.debug("No result is kept for %s (%s)", change.short_id, type(error).__name__)
            return None
        # Every review has a threshold, so JSON without one is no result, and must not pass for a clean one.
        return replay if replay.threshold else None

    def save(self, change: MergedChange, replay: Replay) -> None:
        # Not pydantic's JSON, which refuses the surrogates in a path that is not UTF-8.
        text = json.dumps(self._adapter.dump_python(replay))
        write_whole(self._file(change), self._redact(text).encode())

    def _file(self, change: MergedChange) -> Path:
        return self.folder / f"{change.commit}.json"


def _terms(settings: Settings) -> str:
    """All that a result depends on, beside the commit. A flag that is given may beat the repository's own."""
    models = settings.models.model_dump(exclude={"trace_file"})
    return digest(_version(), models, settings.review.model_dump(exclude_unset=True))


def _version() -> str:
    """The code and the prompts count too, since installs from git share a version number."""
    package = Path(pr_verdict.__file__).parent
    files = sorted([*package.rglob("*.py"), *(package / "prompts").rglob("*.jinja")])
    return digest(pr_verdict.__version__, [file.read_bytes() for file in files])
