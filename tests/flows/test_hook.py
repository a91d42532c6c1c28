"""`pr-verdict hook`, as Claude Code calls it."""

import io
import json
import subprocess
import sys

import pytest

from pr_verdict.cli import hooking
from pr_verdict.flows.hook.transcript import BUDGET
from standins.models import FAULTS
from standins.reviewer import candidate
from tests import installed
from tests.installed import write
from tests.plans import FLAWED, SOUND, find_assumptions


def said(role, content, **fields):
    return {"type": role, "message": {"role": role, "content": content}} | fields


def text(words):
    return {"type": "text", "text": words}


class Session:
    def __init__(self, world, monkeypatch):
        self.world, self._monkeypatch = world, monkeypatch
        self.home = write(world.directory / "home", {".claude/plans/calm.md": FLAWED})
        self.plan, self.transcript = self.home / ".claude/plans/calm.md", self.home / "session.jsonl"
        self.event = {
            "session_id": "one",
            "prompt_id": "first",
            "transcript_path": str(self.transcript),
            "cwd": str(world.repo.clone(world.directory / "work")),
            "permission_mode": "plan",
            "hook_event_name": "PreToolUse",
            "tool_name": "ExitPlanMode",
            "tool_input": {"plan": "A stale copy.", "planFilePath": str(self.plan)},
        }
        self.add(said("user", "Make the steps faster.", uuid="a"))

    def add(self, *entries):
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)

    def call(self, *flags, given=None, variables=(), **fields):
        data = json.dumps(self.event | fields).encode() if given is None else given
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return answer_of(self.world.cli("hook", *flags, HOME=str(self.home), **dict(variables)))


def answer_of(done):
    """What Claude is told, if the plan is sent back, and what the user is told."""
    reply = json.loads(done.out)
    decision = reply.get("hookSpecificOutput", {})
    assert done.code == 0
    assert set(reply) <= {"systemMessage", "hookSpecificOutput"}
    assert not decision or (decision["hookEventName"], decision["permissionDecision"]) == (
        "PreToolUse",
        "deny",
    )
    return decision.get("permissionDecisionReason", ""), reply.get("systemMessage", "")


@pytest.fixture
def session(world, monkeypatch):
    world.reviewer.find = find_assumptions
    return Session(world, monkeypatch)


def test_the_command_that_on_stores_sends_back_the_plan_on_disk(world, session):
    assert installed.run(world, "hook", "on", "--thinking", "low").code == 0
    stored = json.loads((session.home / ".claude/settings.json").read_text())
    work = write(world.directory / "work", {"argparse.py": "raise SystemExit(2)\n"})

    done = subprocess.run(
        stored["hooks"]["PreToolUse"][0]["hooks"][0]["command"],
        shell=True,
        cwd=work,
        env=installed.environment(world),
        input=json.dumps(session.event),
        capture_output=True,
        text=True,
    )

    to_claude, to_user = answer_of(installed.Done(done.returncode, done.stdout))
    assert "1. The code does not sort (line 5)" in to_claude
    assert "## Plan review" in to_claude
    assert "1 blocker (1 of 2)" in to_user
    assert [call.thinking.lower() for call in world.models.calls] == ["low", "low"]
    for call in world.models.calls:
        assert "user: Make the steps faster." in call.prompt
        assert "return items[3]" in call.prompt
        assert "stale" not in call.prompt


def test_a_sound_plan_is_left_to_the_users_own_approval(session):
    session.plan.write_text(SOUND)
    assert session.call() == ("", "pr-verdict: The plan is ready for development.")


def test_a_plan_goes_back_twice_for_each_prompt_then_reaches_the_user(session):
    answers = [session.call() for _ in range(4)]
    assert [bool(to_claude) for to_claude, _ in answers] == [True, True, False, False]
    assert "1 open blocker:\n1. The code does not sort" in answers[2][1]
    assert session.call(prompt_id="second")[0]
    assert session.call(session_id="two")[0]


def test_without_a_prompt_id_the_transcript_tells_prompts_apart(session):
    del session.event["prompt_id"]
    sent_back = []
    for _ in range(3):
        sent_back.append(bool(session.call()[0]))
        session.add(said("user", [{"type": "tool_result", "content": "Denied"}]), said("assistant", "Again."))
    session.add(said("user", "Make the steps faster.", uuid="b"))
    assert [*sent_back, bool(session.call()[0])] == [True, True, False, True]


def test_a_send_back_that_cannot_be_counted_is_not_made(session):
    (session.home / ".cache").write_text("a file")
    to_claude, to_user = session.call()
    assert (to_claude, "1 open blocker" in to_user, "cannot be counted" in to_user) == ("", True, True)


def test_a_blocker_that_quotes_nothing_in_the_plan_is_only_shown(world, session):
    world.reviewer.find = [candidate("calm.md:1", "Drop every table.", reason="plan", check="risks")]
    to_claude, to_user = session.call()
    assert (to_claude, "unproven" in to_user) == ("", True)


def test_many_long_blockers_are_all_named_within_the_length_limit(world, session):
    session.plan.write_text("".join(f"We assume {number} things.\n" for number in range(20)))
    world.reviewer.find = lambda call: find_assumptions(call, description="Long. " * 500)
    to_claude, _ = session.call()
    assert (len(to_claude) < 10_000, "\n20. The code" in to_claude) == (True, True)


def test_only_what_was_said_is_sent(world, session):
    questions = {"questions": [], "answers": {"Which store?": "Redis"}}
    session.add(
        said("assistant", [{"type": "thinking", "thinking": "UNSENT"}, text("I will look.")]),
        said("assistant", [{"type": "tool_use", "input": {"command": "UNSENT"}}]),
        said(
            "user",
            [{"type": "tool_result", "content": [text("UNSENT")]}],
            toolUseResult={"answers": "UNSENT"},
        ),
        said("user", [{"type": "tool_result", "content": "UNSENT"}], toolUseResult=questions),
        said("user", "<bash-stdout>UNSENT</bash-stdout><bash-stderr>UNSENT"),
        said("user", "<local-command-stdout>UNSENT</local-command-stdout>"),
        said("user", "UNSENT", origin={"kind": "task-notification"}),
        *(said("user", "UNSENT", **{flag: True}) for flag in ("isMeta", "isSidechain", "isCompactSummary")),
        {"type": "attachment", "attachment": {"content": "UNSENT"}},
        ["UNSENT"],
        said("user", [text("<ide_selection>UNSENT</ide_selection>Keep it small.\npassword = 'UNSENT-1'")]),
    )
    with session.transcript.open("ab") as file:
        file.write(b'\xff\n{"type": "user", "message": {"content": "UNSENT')
    session.call()
    prompt = world.finder_calls[0].prompt
    assert "UNSENT" not in prompt
    assert "faster.\nassistant: I will look.\nuser: Which store? Redis\nuser: Keep it small.\n" in prompt
    assert "password = '[masked password, 8 characters, looks real]'" in prompt


def test_a_long_conversation_keeps_the_request_and_the_latest_turns(world, session):
    for number in range(200):
        session.add(said("user", f"Wish {number}. " + "more " * 100), said("assistant", "word " * 5_000))
    session.call()
    conversation = world.finder_calls[0].prompt.split("conversation-")[1]
    assert len(conversation) < BUDGET * 1.02
    assert ("steps faster" in conversation, "Wish 199." in conversation) == (True, True)


def test_without_its_files_or_a_repository_it_reviews_the_events_copy_and_says_so(session):
    session.transcript.unlink()
    to_claude, to_user = session.call(tool_input={"plan": FLAWED}, cwd=str(session.home))
    assert "line 5" in to_claude
    assert ("without the conversation" in to_user, "without code" in to_user) == (True, True)


def test_another_tool_is_none_of_its_business(world, session):
    assert (session.call(tool_name="Bash"), world.models.calls) == (("", ""), [])


@pytest.mark.parametrize(
    ("flags", "options", "cause"),
    [
        ([], {"given": b""}, "not a hook event"),
        ([], {"given": b"[\xff"}, "not a hook event"),
        ([], {"tool_input": {"plan": 3}}, "tool_input: plan"),
        ([], {"tool_input": {}}, "holds no plan"),
        ([], {"tool_input": {"planFilePath": "gone.md"}}, "no plan at gone.md"),
        ([], {"variables": {"GEMINI_API_KEY": ""}}, "needs a key"),
        ([], {"variables": {"GEMINI_API_KEY": "a-bad-key-of-some-length"}}, "No model answered"),
        (["--threshold", "high"], {}, "threshold cannot be"),
        (["--token-budget", "5"], {}, "token_budget"),
    ],
)
def test_what_it_cannot_review_goes_through_with_the_cause(session, flags, options, cause):
    to_claude, to_user = session.call(*flags, **options)
    assert (to_claude, cause in to_user, "ready" in to_user) == ("", True, False)


def test_a_failed_verifier_is_not_a_clean_review(world, session):
    world.reviewer.verify = FAULTS["daily_quota"]
    to_claude, to_user = session.call()
    assert (to_claude, "not fully reviewed" in to_user, "ready" in to_user) == ("", True, False)


def test_a_crash_lets_the_plan_through_and_shows_no_key(world, session, monkeypatch):
    def crash(*_):
        raise KeyError(world.environ["GEMINI_API_KEY"])

    monkeypatch.setattr(hooking, "answer_event", crash)
    assert session.call() == ("", "pr-verdict: The plan was not reviewed. It crashed with KeyError: '***'")


def test_a_model_that_hangs_is_given_up_within_the_hooks_time_whatever_the_timeout(
    world, session, monkeypatch
):
    monkeypatch.setattr(hooking, "HOOK_SECONDS", hooking.START_UP_SECONDS + 0.4)
    world.reviewer.find = FAULTS["hang"]
    to_claude, to_user = session.call("--timeout", "9999")
    assert (to_claude, "was not reviewed" in to_user) == ("", True)


def test_input_that_never_ends_is_given_up(world):
    with installed.start(world, "hook", "--timeout", "1") as process:
        assert process.wait(installed.PATIENCE) == 0
        assert "took more than 1 s" in process.stdout.read()


@pytest.mark.parametrize("flags", [["--no-such-flag"], ["--model"], ["run"]])
def test_a_bad_flag_does_not_block(world, flags):
    to_claude, to_user = answer_of(installed.run(world, "hook", *flags))
    assert (to_claude, flags[0] in to_user) == ("", True)


def test_a_broken_install_does_not_block(world):
    broken = write(world.directory / "broken", {"jinja2.py": "raise ImportError"})
    done = installed.run(world, "hook", env=installed.environment(world, PYTHONPATH=str(broken)))
    assert (done.code, "ImportError" in done.err) == (1, True)


def test_a_model_that_thinks_has_minutes(world, session):
    session.call()
    assert world.verifier_calls
    assert all(int(call.headers["x-server-timeout"]) > 300 for call in world.models.calls)
