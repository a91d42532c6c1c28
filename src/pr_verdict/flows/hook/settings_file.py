"""Our one entry in a Claude Code settings file. All else in the file stays as it is."""

import json
import re
import shlex
from pathlib import Path
from typing import Any

from pr_verdict.errors import InputError, tolerating
from pr_verdict.flows.files import write_whole
from pr_verdict.text import decode

EVENT, TOOL = "PreToolUse", "ExitPlanMode"
CALLS_US = re.compile(r"""(^|[\s/'"])pr[-_]verdict['"]?\s+hook\b(?!\s+(on|off|status)\b)""")


class ClaudeSettings:
    def __init__(self, path: Path) -> None:
        """Raises `InputError` for a file that could not be written back with all that it holds."""
        self.path = path
        try:
            self._text = decode(path.read_bytes()).text if path.exists() else ""
            self._data = json.loads(self._text.strip() or "{}", object_pairs_hook=_without_repeats)
            _check_shape(self._data)
            json.dumps(self._data, allow_nan=False)  # 1e999 would be written back as Infinity
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. It was left as it is.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"Cannot parse {path} ({error}). It was left as it is; correct it.") from None

    @property
    def commands(self) -> list[str]:
        return [hook["command"] for hook in self._hooks if _is_ours(hook)]

    @property
    def users_commands(self) -> list[str]:
        """Commands that run the hook among other things. A person wrote those, so they are never edited."""
        others = [str(hook.get("command")) for hook in self._hooks if not _is_ours(hook)]
        return [command for command in others if CALLS_US.search(command)]

    @property
    def seconds(self) -> float | None:
        """The time that our entry allows, if it names one."""
        for hook in filter(_is_ours, self._hooks):
            if isinstance(hook.get("timeout"), int | float):
                return float(hook["timeout"])
        return None

    @property
    def disables_hooks(self) -> bool:
        return bool(self._data.get("disableAllHooks"))

    def turn_on(self, command: str, seconds: int) -> None:
        self._remove_ours()
        hook = {"type": "command", "command": command, "timeout": seconds}
        self._data.setdefault("hooks", {}).setdefault(EVENT, []).append({"matcher": TOOL, "hooks": [hook]})
        self._save()

    def turn_off(self) -> None:
        if not self.commands:
            return
        self._remove_ours()
        if not self._groups:
            del self._data["hooks"][EVENT]
        if not self._data["hooks"]:
            del self._data["hooks"]
        self._save()

    @property
    def _groups(self) -> list[dict[str, Any]]:
        groups: list[dict[str, Any]] = self._data.get("hooks", {}).get(EVENT, [])
        return groups

    @property
    def _hooks(self) -> list[dict[str, Any]]:
        """Those that a plan sets off."""
        groups = filter(_matches_plans, self._groups)
        return [hook for group in groups for hook in group.get("hooks", []) if isinstance(hook, dict)]

    def _remove_ours(self) -> None:
        for group in [group for group in self._groups if any(map(_is_ours, group.get("hooks", [])))]:
            group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
            if not group["hooks"]:
                self._groups.remove(group)

    def _save(self) -> None:
        """With the file's own indentation and line endings, since it is often under version control."""
        indent = re.search(r"^[ \t]+(?=\")", self._text, re.MULTILINE)
        text = json.dumps(self._data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        ending = "\r\n" if "\r\n" in self._text else "\n"
        write_whole(self.path, text.replace("\n", ending).encode(errors="backslashreplace"))


def _matches_plans(group: dict[str, Any]) -> bool:
    pattern = str(group.get("matcher") or "*")
    with tolerating(re.error):
        return pattern == "*" or bool(re.fullmatch(pattern, TOOL))
    return False


def _is_ours(hook: object) -> bool:
    """Whether the command calls the hook and does no more: no wrapper, variable or second command."""
    command = str(hook.get("command")).strip().removeprefix("~") if isinstance(hook, dict) else ""
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    if not CALLS_US.search(command) or "=" in words[0] or shlex.join(words) != command:
        return False
    if Path(words[0]).name == "pr-verdict":
        return words[1:2] == ["hook"]
    arguments = [word for word in words[1:] if word not in ("-P", "-I")]
    return arguments[:3] == ["-m", "pr_verdict", "hook"]


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        raise ValueError(f"{max(keys, key=keys.count)!r} is set twice")
    return dict(pairs)


def _check_shape(data: object) -> None:
    hooks = data.get("hooks", {}) if isinstance(data, dict) else None
    groups = hooks.get(EVENT, []) if isinstance(hooks, dict) else None
    if not isinstance(groups, list) or not all(
        isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
    ):
        raise ValueError(f"it must be an object, with hooks.{EVENT} a list of matchers")
