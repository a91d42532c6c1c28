"""`pr-verdict hook on`, `off` and `status`."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from pr_verdict.cli.arguments import EXIT_CLEAN, parse
from pr_verdict.cli.console import read_settings
from pr_verdict.deadline import Deadline
from pr_verdict.errors import InputError
from pr_verdict.flows.hook.settings_file import ClaudeSettings
from pr_verdict.flows.hook.transcript import BUDGET
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.settings import FIELDS, Settings
from pr_verdict.settings.secrets import secrets_in
from pr_verdict.text import inert

HOOK_SECONDS = 600  # Claude Code's own default for a hook
# -P keeps the project's own files, in the hook's working directory, from being imported.
COMMAND = (sys.executable, "-P", "-m", "pr_verdict", "hook")


def home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or Path.home())


def switch(options: Namespace, environ: Mapping[str, str]) -> int:
    usual = Path(environ.get("CLAUDE_CONFIG_DIR") or home(environ) / ".claude") / "settings.json"
    if options.switch != "on" and (flag := next(_flags(options), "")):
        raise InputError(f"{flag.partition('=')[0]} has no effect here. Give it to pr-verdict hook on.")
    file = ClaudeSettings(options.settings or usual)
    if file.users_commands:
        return _leave_to_user(file, options.switch)
    lines = []
    if options.switch == "on":
        lines = _turn_on(file, options, environ)
    elif options.switch == "off":
        file.turn_off()
    elif file.commands:
        lines = [f"It runs: {file.commands[0]}", *_obstacles(file.commands[0], environ)]
    if file.seconds is not None and file.seconds < HOOK_SECONDS:
        lines.append(f"Claude Code stops it after {file.seconds:g} s. Run pr-verdict hook on again for more.")
    if file.commands and file.disables_hooks:
        lines.append("It will not run while that file sets disableAllHooks.")
    print(inert("\n".join([f"The hook is {'on' if file.commands else 'off'} in {file.path}.", *lines])))
    return EXIT_CLEAN


def _leave_to_user(file: ClaudeSettings, switch: str | None) -> int:
    """A second entry would review each plan twice, and taking this one out would lose the user's command."""
    own = f"Your own command in {file.path} runs the hook, and was left as it is: {file.users_commands[0]}"
    if switch == "off":
        file.turn_off()
        raise InputError(f"{own}\nTake pr-verdict hook out of it by hand.")
    print(inert(f"The hook is on. {own}\nTo change the hook's flags, edit that command."))
    return EXIT_CLEAN


def _turn_on(file: ClaudeSettings, options: Namespace, environ: Mapping[str, str]) -> list[str]:
    named = _usable(options, environ).models
    command = shlex.join([*COMMAND, *_flags(options)])
    if any(key in command for key in secrets_in(environ)) or urlsplit(options.openai_base_url or "").password:
        raise InputError("A flag holds a key, which would be stored. Leave keys in the environment.")
    file.turn_on(command, HOOK_SECONDS)
    models = ", ".join(dict.fromkeys([*named.model, *named.verify_model, *named.second_model]))
    return [
        f"Whenever Claude Code presents a plan{'' if options.settings else ', in any project'}, "
        f"this is sent to {models}:",
        "- the plan",
        f"- up to {BUDGET:,} characters of what you and Claude said, without tool output or thinking",
        "- the repository's guidelines, and excerpts of the code that bears on the plan",
        "No key was stored, so start Claude Code with the key in its environment.",
    ]


def _usable(options: Namespace, environ: Mapping[str, str]) -> Settings:
    """Raises `InputError` unless every model that the flags name has its key."""
    settings = read_settings(options, environ)
    Reviewers.named_in(settings.models, settings.keys, Deadline(HOOK_SECONDS))
    return settings


def _flags(options: Namespace) -> Iterator[str]:
    for name in FIELDS:
        value, flag = getattr(options, name, None), name.replace("_", "-")
        if value is not None:
            yield from (f"--{flag}={each}" for each in (value if isinstance(value, list) else [value]))


def _obstacles(command: str, environ: Mapping[str, str]) -> list[str]:
    try:
        words = shlex.split(command)
        _usable(parse(["hook", "on", *words[words.index("hook") + 1 :]]), environ)
    except (InputError, ValueError) as error:
        return [f"From this shell it could not review: {error}"]
    except SystemExit:
        return ["Its flags are wrong. Run pr-verdict hook on again."]
    is_gone = Path(words[0]).is_absolute() and not Path(words[0]).exists()
    return [f"{words[0]} is gone. Run pr-verdict hook on again."] if is_gone else []
