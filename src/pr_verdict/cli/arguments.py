"""The commands and their flags. A command takes only the settings that it obeys."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from pr_verdict import __version__

EXIT_CLEAN, EXIT_FINDINGS, EXIT_ERROR = 0, 1, 2
EXIT_INTERRUPTED = 130
FORMATS = ("terminal", "json", "markdown", "sarif")
HOOK_SWITCHES = ("on", "off", "status")
NOT_REVIEWED = "The plan was not reviewed."
TEST_SECONDS = 600
MODEL_FLAGS = (
    "model",
    "second_model",
    "verify_model",
    "thinking",
    "token_budget",
    "vertex_project",
    "openai_base_url",
    "trace_file",
)
# What every command that asks a model obeys.
COMMON_FLAGS = (*MODEL_FLAGS, "threshold", "exclude", "instructions", "spec", "timeout")
REPORT_FLAGS = ("note_threshold", "sarif_file")  # for the commands that print a review
POSTING_FLAGS = ("approve", "approve_max_lines", "block", "summary", "may_override", "dry_run")
EPILOG = (
    "Keys come from GEMINI_API_KEY, ANTHROPIC_API_KEY, OPENAI_API_KEY and GITHUB_TOKEN. "
    "Exit codes: 0 clean, 1 findings, 2 error or incomplete."
)


class _HookParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Claude Code would take argparse's exit code, 2, as an order to block the plan."""
        import json

        print(json.dumps({"systemMessage": f"pr-verdict: {NOT_REVIEWED} Correct the hook: {message}."}))
        self.exit(EXIT_CLEAN)


def is_hook_call(arguments: Sequence[str]) -> bool:
    """Whether Claude Code is calling, and not a person who manages the hook."""
    is_bare = "hook" in arguments[:1] and set(arguments).isdisjoint(HOOK_SWITCHES)
    return is_bare and not (sys.stdin and sys.stdin.isatty())


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = (_HookParser if is_hook_call(arguments) else argparse.ArgumentParser)(
        prog="pr-verdict", description="Reviews a change with Gemini and gives a verdict.", epilog=EPILOG
    )
    parser.add_argument("--version", action="version", version=f"pr-verdict {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (module, purpose, add_flags) in COMMANDS.items():
        command = commands.add_parser(
            name, help=purpose, description=purpose, epilog=EPILOG, allow_abbrev=False
        )
        command.set_defaults(module=f"pr_verdict.cli.{module}")
        command.add_argument("--verbose", "-v", action="store_true", help="log each step to standard error")
        if name in arguments[:1]:
            add_flags(command)
    return parser.parse_args(arguments)


def _review(parser: argparse.ArgumentParser) -> None:
    _pull_request(parser)
    parser.add_argument("--post", action="store_true", help="post the review to the pull request")
    parser.add_argument(
        "--show-prompt", action="store_true", help="print the finder's prompts, and call no model"
    )
    _format(parser)
    _local_change(parser)
    _part_of_change(parser)
    _settings(parser, (*COMMON_FLAGS, "depth", "plans", *REPORT_FLAGS))
    _settings(parser, POSTING_FLAGS, "settings for --post")


def _verify(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a flat JSON array of findings, or - for standard input")
    _pull_request(parser)
    _format(parser)
    _local_change(parser)
    _part_of_change(parser)
    _settings(parser, (*COMMON_FLAGS, "plans", *REPORT_FLAGS))


def _plan(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a plan file, or a folder with plan.md")
    _format(parser)
    parser.add_argument(
        "--repo", type=Path, metavar="DIR", help="the code that it is about (default: here, else the plan's)"
    )
    _record(parser, "none")
    _settings(parser, (*COMMON_FLAGS, "depth", *REPORT_FLAGS))


def _hook(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "switch", nargs="?", choices=HOOK_SWITCHES, help="without one, answer the event on standard input"
    )
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="Claude Code's (default: ~/.claude/settings.json)"
    )
    _settings(parser, (*COMMON_FLAGS, "depth"))


def _findings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", nargs="?", metavar="PR_URL", help="default: the current branch's pull request")
    parser.add_argument("--notes", action="store_true", help="also the notes, which do not block")
    _format(parser)
    _bot(parser)
    parser.add_argument("--repo", type=Path, metavar="DIR", help="without a URL, the clone (default: here)")
    _settings(parser, ("timeout", "sarif_file"))
    parser.epilog = (
        "The token comes from GITHUB_TOKEN or gh. "
        "Exit codes: 0 nothing blocks, 1 findings, 2 an error or no whole review of the newest commit."
    )


def _fix(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "url", nargs="?", metavar="PR_URL", help="start from its findings; without it, from a fresh review"
    )
    _bot(parser)
    parser.add_argument(
        "--test", required=True, metavar="COMMAND", help="a shell command that runs the tests"
    )
    parser.add_argument(
        "--test-timeout",
        type=_seconds,
        default=TEST_SECONDS,
        metavar="N",
        help=f"seconds for one run of the tests (default: {TEST_SECONDS})",
    )
    parser.add_argument("--yes", "-y", action="store_true", help="apply fixes without asking")
    _record(parser, ".git/pr-verdict/fix.md")
    _local_change(parser)
    _settings(parser, (*COMMON_FLAGS, "depth", "plans", *REPORT_FLAGS))


def _backtest(parser: argparse.ArgumentParser) -> None:
    _measure(parser, "merged changes", 30)
    parser.add_argument("--yes", "-y", action="store_true", help="spend the estimate without asking")
    parser.add_argument("--base", default="", metavar="REV", help="the branch (default: the default branch)")
    _settings(parser, (*COMMON_FLAGS, "depth", "plans"), "settings, for each change")
    parser.epilog = "Keys are as for review. Exit codes: 0 every change was reviewed, 2 otherwise."


def _stats(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="OWNER/NAME", help="or a URL (default: the clone's remote)"
    )
    _measure(parser, "pull requests", 100)
    _bot(parser)
    _settings(parser, ("timeout",))
    parser.epilog = "The token comes from GITHUB_TOKEN or gh. Exit codes: 0, or 2 for an error."


def _bot(parser: argparse.ArgumentParser) -> None:
    purpose = "whose posts count (default: %(default)s)"
    parser.add_argument("--bot", default="github-actions[bot]", metavar="LOGIN", help=purpose)


def _measure(parser: argparse.ArgumentParser, things: str, last: int) -> None:
    parser.add_argument("--last", type=_count, default=last, metavar="N", help=f"{things} (default: {last})")
    parser.add_argument("--format", choices=FORMATS[:3], default="terminal", type=str.lower)
    parser.add_argument("--repo", type=Path, metavar="DIR", help="a clone, bare or not (default: here)")


def _count(given: str) -> int:
    if not given.isdecimal() or not 0 < int(given) <= 1_000_000:
        raise argparse.ArgumentTypeError("give a whole number from 1 to 1000000")
    return int(given)


def _record(parser: argparse.ArgumentParser, default: str) -> None:
    purpose = f"a .md or .json file for the context, findings and decisions (default: {default})"
    parser.add_argument("--record", type=_record_file, metavar="FILE", help=purpose)


def _record_file(given: str) -> Path:
    if Path(given).suffix.lower() not in (".md", ".json"):
        raise argparse.ArgumentTypeError("end the name in .md or .json")
    return Path(given)


def _seconds(given: str) -> float:
    if not given.replace(".", "", 1).isdecimal() or not float(given):
        raise argparse.ArgumentTypeError("give a number of seconds above 0")
    return float(given)


def _pull_request(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", nargs="?", metavar="PR_URL", help="a pull request; without it, a local change")


def _format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="terminal", type=str.lower)


def _local_change(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--repo", type=Path, metavar="DIR", help="a git repository, bare or not (default: here)"
    )
    parser.add_argument("--base", default="", metavar="REV", help="default: the default branch")
    parser.add_argument(
        "--head", default="", metavar="REV", help="default: this branch and its uncommitted edits"
    )


def _part_of_change(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--staged", action="store_true", help="only what is staged, against HEAD")
    parser.add_argument("--commit", metavar="REV", help="only this commit, against its first parent")
    parser.add_argument(
        "--path",
        action="append",
        default=[],
        metavar="PATTERN",
        help="only the files under this path or .gitignore pattern; can be repeated",
    )


def _settings(parser: argparse.ArgumentParser, names: Sequence[str], title: str = "settings") -> None:
    from pr_verdict.settings import FIELDS

    group = parser.add_argument_group(title)
    for name in names:
        field = FIELDS[name]
        flag, default = f"--{name.replace('_', '-')}", field.default
        shown = ",".join(default) if isinstance(default, tuple) else str(default).lower()
        shown = "" if default is None else shown
        purpose = f"{field.description} (default: {shown})" if shown else field.description
        if isinstance(default, bool):
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=purpose)
        else:
            action = "append" if isinstance(default, tuple) else "store"
            group.add_argument(
                flag, action=action, metavar="N" if isinstance(default, int) else "TEXT", help=purpose
            )


# name: (the module with a function of that name, what it does, its flags)
COMMANDS: dict[str, tuple[str, str, Callable[[argparse.ArgumentParser], None]]] = {
    "review": ("reviewing", "review a local branch or a pull request", _review),
    "verify": ("reviewing", "ground and score another tool's findings", _verify),
    "findings": ("listing", "print the findings that the bot left on a pull request", _findings),
    "fix": ("fixing", "apply the fixes that the tests bear out", _fix),
    "plan": ("planning", "review a plan before it is built", _plan),
    "hook": ("hooking", "review Claude Code's plans before they reach you", _hook),
    "backtest": ("backtesting", "review the last merged changes, and post nothing", _backtest),
    "stats": ("counting", "count what came of the findings on the last pull requests", _stats),
    "action": ("container", "run as a GitHub Action (the container's entry point)", lambda _: None),
}
