"""Records every model call: a line in the log, and the whole call in `trace_file`, as JSON Lines."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from pr_verdict.errors import InputError
from pr_verdict.models.failures import Failure
from pr_verdict.models.protocol import Prompt
from pr_verdict.models.provider import Completion
from pr_verdict.text import to_json

log = logging.getLogger(__name__)

# Several lists of models, and their threads, share one file.
_WRITING = threading.Lock()


@dataclass
class Call:
    """One attempt, filled in as it goes."""

    role: str
    model: str
    thinking: str | None
    prompt: Prompt
    reply: Completion | None = None
    failure: Failure | None = None
    started: float = field(default_factory=time.time)


class Trace:
    def __init__(self, path: str, redact: Callable[[str], str]) -> None:
        """Raises `InputError` if the file cannot be written. With no path, calls are only logged."""
        self._path = Path(path) if path else None
        self._redact = redact
        try:
            self._append("")
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot write trace_file {path} ({error}). Give another path.") from None

    def record(self, call: Call) -> None:
        seconds = round(time.time() - call.started, 3)
        reply, failure = call.reply, call.failure
        why = failure.describe(self._redact) if failure else None
        log.debug("%s, as %s, after %.1f s: %s", call.model, call.role, seconds, why or "answered")
        if not self._path:
            return
        entry = {
            "started": datetime.fromtimestamp(call.started, UTC).isoformat(timespec="milliseconds"),
            "role": call.role,
            "model": call.model,
            "answered_by": self._redact(reply.model) if reply else None,
            "thinking": call.thinking,
            "time": seconds,
            "tokens": asdict(reply.tokens) if reply and reply.tokens else None,
            "failure": why,
            "system": call.prompt.system,
            "prompt": call.prompt.user,
            "reply": self._redact(reply.text) if reply else None,
        }
        try:
            self._append(to_json(entry, indent=None) + "\n")
        except OSError as error:
            log.warning("A call is missing from trace_file: %s", error)

    def _append(self, text: str) -> None:
        """Closes the file each time, so that a killed run leaves all that went before."""
        if not self._path:
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with _WRITING, self._path.open("a", encoding="utf-8") as file:
            file.write(text)
