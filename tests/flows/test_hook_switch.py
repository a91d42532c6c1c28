"""`pr-verdict hook on`, `off` and `status`."""

import json

import pytest

from tests.installed import write

LINT = {"type": "command", "command": "lint --all"}
THEIRS = {
    "model": "opus",
    "env": {"GREETING": "héllo"},
    "hooks": {"Stop": [{"hooks": [LINT]}], "PreToolUse": [{"matcher": "ExitPlanMode", "hooks": [LINT]}]},
}


@pytest.fixture
def file(world):
    return write(world.directory / ".claude", {"settings.json": json.dumps(THEIRS)}) / "settings.json"


@pytest.fixture
def hook(world):
    return lambda *arguments, **variables: world.cli(
        "hook", *arguments, HOME=str(world.directory), **variables
    )


def test_it_is_off_until_turned_on_and_then_says_what_is_sent(world, hook):
    file = world.directory / ".claude/settings.json"
    assert ("is off" in hook("status").out, "is off" in hook("off").out, file.exists()) == (True, True, False)
    done = hook("on", "--model", "gemini-3.8-flash")
    assert "sent to gemini-3.8-flash" in done.out
    assert "what you and Claude said" in done.out
    ((ours,),) = (group["hooks"] for group in json.loads(file.read_text())["hooks"]["PreToolUse"])
    assert (ours["timeout"], ours["command"].endswith(" hook --model=gemini-3.8-flash")) == (600, True)
    assert not any(key in file.read_text() for key in world.models.keys.values())
    assert "is on" in hook("status").out
    assert "needs a key" in hook("status", GEMINI_API_KEY="").out
    hook("off")
    assert (json.loads(file.read_text()), world.models.calls) == ({}, [])


def test_status_says_when_the_entry_allows_less_time_than_the_hook_takes(hook, file):
    hook("on")
    assert "stops it" not in hook("status").out
    file.write_text(file.read_text().replace('"timeout": 600', '"timeout": 50'))
    assert "stops it after 50 s" in hook("status").out


@pytest.mark.parametrize(("indent", "ending"), [(2, "\n"), ("\t", "\r\n")])
def test_on_twice_and_off_give_the_file_back_through_its_link(world, hook, indent, ending):
    saved = (json.dumps(THEIRS, indent=indent, ensure_ascii=False) + "\n").replace("\n", ending).encode()
    real, link = write(world.directory, {"dotfiles/claude.json": saved}) / "dotfiles/claude.json", "link.json"
    real.chmod(0o640)
    (link := world.directory / link).symlink_to(real)
    hook("on", "--settings", link)
    hook("on", "--settings", link, "--depth", "quick")
    assert real.read_text().count("pr_verdict hook") == real.read_text().count("--depth=quick") == 1
    hook("off", "--settings", link)
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (saved, 0o640, True)
    assert list(real.parent.iterdir()) == [real]


def test_off_takes_only_our_hook_from_a_shared_matcher(hook, file):
    lookalike = {"type": "command", "command": "my-pr-verdict hook"}
    hooks = [LINT, {"type": "command", "command": "pr-verdict hook"}, lookalike]
    file.write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": hooks}]}}))
    hook("off")
    assert json.loads(file.read_text()) == {"hooks": {"PreToolUse": [{"hooks": [LINT, lookalike]}]}}


@pytest.mark.parametrize("switch", ["on", "off", "status"])
@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1,}',
        "// note\n{}",
        "[]",
        '{"hooks": []}',
        '{"hooks": {"PreToolUse": [1]}}',
        '{"a":1,"a":2}',
        '{"a": 1e999}',
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_alone(hook, file, switch, text):
    file.write_text(text)
    done = hook(switch)
    assert (done.code, "left as it is" in done.err, file.read_text()) == (2, True, text)


@pytest.mark.parametrize(
    ("flags", "variables", "cause"),
    [
        ([], {"GEMINI_API_KEY": ""}, "needs a key"),
        (["--second-model", "anthropic/claude-opus-5"], {"ANTHROPIC_API_KEY": ""}, "needs a key"),
        (["--depth", "deep"], {}, "depth cannot be"),
        (["--instructions", "Use stand-in-gemini-key"], {}, "would be stored"),
        (["--openai-base-url", "http://me:word@127.0.0.1/v1"], {}, "would be stored"),
    ],
)
def test_on_refuses_what_could_not_run_or_would_store_a_key(hook, file, flags, variables, cause):
    done = hook("on", *flags, **variables)
    assert (done.code, cause in done.err, json.loads(file.read_text())) == (2, True, THEIRS)


def test_it_follows_claudes_own_folder_and_warns_when_hooks_are_disabled(world, hook):
    folder = write(world.directory / "other", {"settings.json": '\ufeff{"disableAllHooks": true}'})
    assert "disableAllHooks" in hook("on", CLAUDE_CONFIG_DIR=str(folder)).out
    assert "ExitPlanMode" in (folder / "settings.json").read_text()


@pytest.mark.parametrize(
    "command",
    [
        "audit.sh && pr-verdict hook",
        "pr-verdict hook | tee log",
        "pr-verdict hook; audit.sh",
        "pr-verdict hook\naudit.sh",
        "KEY=$(pass show key) pr-verdict hook",
        "timeout 60 python -m pr_verdict hook",
        "X=/bin/pr-verdict hook",
    ],
)
def test_a_command_of_the_users_that_runs_the_hook_is_kept_and_not_doubled(hook, file, command):
    saved = json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}})
    file.write_text(saved)
    codes = [(done := hook(switch)).code for switch in ("on", "status", "off")]
    assert (codes, "by hand" in done.err, file.read_text()) == ([0, 0, 2], True, saved)


@pytest.mark.parametrize(
    ("matcher", "command"), [("Bash", "echo pr-verdict hook docs"), ("*", "pr-verdict hook status")]
)
def test_a_command_that_reviews_no_plan_is_kept_and_does_not_count(hook, file, matcher, command):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    file.write_text(json.dumps({"hooks": {"PreToolUse": [group]}}))
    assert "is off" in hook("status").out
    hook("on")
    theirs, ours = json.loads(file.read_text())["hooks"]["PreToolUse"]
    assert (theirs, ours["matcher"]) == (group, "ExitPlanMode")
