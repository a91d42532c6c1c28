"""What the Actions runner gives a step, and how it reads what the step leaves."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

LARGEST_SUMMARY = 1024 * 1024
STEP_TIMEOUT = 120  # seconds; only a hang takes this long
COMMANDS = """add-mask add-matcher add-path debug echo endgroup error group notice remove-matcher save-state
set-env set-output stop-commands warning"""


class Job:
    """The environment of one step, in a new folder under `directory`. Keyword arguments are its inputs.

    A restricted event (a fork's or Dependabot's) gets a read-only token, and blanks for `*_api_key`.
    """

    def __init__(self, github, event, directory, *, env=None, **inputs):
        self.directory = Path(tempfile.mkdtemp(prefix="job-", dir=directory))
        self.workspace = self.directory / "workspace"
        for name in ("workspace", "home", "temp"):
            (self.directory / name).mkdir()
        for name, text in {"event.json": json.dumps(event.payload), "output": "", "summary": ""}.items():
            (self.directory / name).write_text(text)
        inputs = {"github_token": github.read_only_token() if event.restricted else github.token} | inputs
        if event.restricted:
            inputs |= {name: "" for name in inputs if name.endswith("_api_key")}
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.directory / "home"),
            "CI": "true",
            "RUNNER_TEMP": str(self.directory / "temp"),
            **github.endpoints,
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTOR": event.payload["sender"]["login"],
            "GITHUB_REPOSITORY": github.full_name,
            "GITHUB_REPOSITORY_OWNER": github.owner.login,
            "GITHUB_EVENT_NAME": event.name,
            "GITHUB_EVENT_PATH": str(self.directory / "event.json"),
            "GITHUB_REF": event.ref,
            "GITHUB_SHA": event.sha,
            "GITHUB_RUN_ID": str(github.new_id()),
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_WORKSPACE": str(self.workspace),
            "GITHUB_OUTPUT": str(self.directory / "output"),
            "GITHUB_STEP_SUMMARY": str(self.directory / "summary"),
            **{f"INPUT_{name.upper()}": _as_input(value) for name, value in inputs.items()},
            **(env or {}),
        }

    def start(self, *command):
        """The running step, with stderr joined to stdout as in a job's log."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.workspace, env=self.env, encoding="utf-8", **streams)

    def run(self, *command, timeout=STEP_TIMEOUT):
        with self.start(*command) as process:
            try:
                log, _ = process.communicate(timeout=timeout)
            finally:
                process.kill()
        return subprocess.CompletedProcess(command, process.returncode, log)

    @property
    def outputs(self):
        return parse_outputs((self.directory / "output").read_bytes().decode())

    @property
    def summary(self):
        content = (self.directory / "summary").read_bytes()
        if len(content) > LARGEST_SUMMARY:
            raise ValueError("$GITHUB_STEP_SUMMARY upload aborted, supports content up to a size of 1024k")
        return content.decode()


def _as_input(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


def parse_outputs(text):
    outputs, lines = {}, iter(text.split("\n"))
    for line in filter(None, lines):
        entry = re.fullmatch(r"(.*?)(=|<<)(.*)", line)
        if not entry or not entry[1] or (entry[2] == "<<" and not entry[3]):
            raise ValueError(f"Invalid format '{line}'")
        name, operator, rest = entry.groups()
        outputs[name] = rest if operator == "=" else _until(rest, lines)
    return outputs


def _until(delimiter, lines):
    value = []
    for line in lines:
        if line == delimiter:
            return "\n".join(value)
        value.append(line)
    raise ValueError(f"Invalid value. Matching delimiter not found '{delimiter}'")


class Command(NamedTuple):
    name: str
    message: str
    properties: dict


def workflow_commands(log):
    """The commands that the runner would obey. `stop-commands` and its token are obeyed, and not listed."""
    commands, resume = [], None
    for line in re.split(r"\r\n|\r|\n", log):
        command = _command(line, [*COMMANDS.split(), resume])
        if not command:
            continue
        if resume:
            resume = None if command.name == resume else resume
        elif command.name == "stop-commands":
            resume = command.message.lower()
        else:
            commands.append(command)
    return commands


def _command(line, known):
    """`::name::` counts after leading space; the older `##[name]` counts anywhere in a line."""
    for pattern, separator in ((r"^\s*::(.*?)::(.*)", ","), (r"##\[(.*?)\](.*)", ";")):
        if found := re.search(pattern, line):
            name, _, rest = found[1].partition(" ")
            if name.lower() in known:
                pairs = (pair.partition("=") for pair in rest.split(separator) if pair)
                properties = {key: _unescape(value, "25|0D|0A|3A|2C") for key, _, value in pairs}
                return Command(name.lower(), _unescape(found[2], "25|0D|0A"), properties)
    return None


def _unescape(text, codes):
    return re.sub(f"%({codes})", lambda escape: unquote(escape[0]), text)
