"""What a user can see of a run: the log, and the trace."""

import json
import signal

import pytest

from pr_verdict.cli.arguments import COMMANDS, parse
from pr_verdict.models.roles import role_of
from pr_verdict.review.replies import FinalRuling, Ruling, candidate_type
from pr_verdict.review.triage import FixRuling
from standins.github import events, faults, workflow_commands
from standins.models import FAULTS, Fault, in_turn
from standins.models.wire import bad_request
from standins.reviewer import find_marked
from standins.world import ACTION, BUGGY, CLEAN


def echo_the_key(call):
    """The first model's error holds its key, an address with a password, and what a runner would obey."""
    words = f"{call.key} https://me:hunter2@proxy.test ##[error]one \x1b[2J 100%0A::error::two"
    is_first = call.model == "gemini-helium"
    return Fault("echo", "next", {"gemini": bad_request("gemini", words)}) if is_first else find_marked(call)


def read(trace):
    return [json.loads(line) for line in trace.read_text().splitlines()]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_verbose(command):
    needed = {"verify": ["-"], "fix": ["--test", "true"], "plan": ["plan.md"]}
    assert parse([command, *needed.get(command, []), "--verbose"]).verbose


def test_verbose_logs_each_step_and_leaves_the_result_alone(world):
    quiet = world.review_locally(BUGGY, "--format", "json")
    loud = world.review_locally(BUGGY, "--format", "json", "--verbose")
    assert loud.out == quiet.out
    for step in ("repo.git: git", "gemini-helium, as finder", "as verifier"):
        assert (step in loud.err, step in quiet.err) == (True, False)


@pytest.mark.parametrize("listed", ["%s", '["%s", "a-spare-gemini-key"]'])
def test_the_runners_switch_gives_inert_debug_lines_with_no_secret(world, listed):
    key = world.inputs["gemini_api_key"]
    world.reviewer.find = echo_the_key
    world.github.inject(faults.answer(500), "GET .*/pulls/comments")
    job = world.job(events.pull_request(world.github.open_pull(BUGGY)), gemini_api_key=listed % key)
    job.env["RUNNER_DEBUG"] = "1"
    log = world.run(job).out
    commands = workflow_commands(log)
    assert {command.name for command in commands} == {"debug", "notice"}
    assert not any("\n" in command.message for command in commands)
    assert not any(secret in log for secret in (key, world.github.token, "hunter2", "\x1b"))
    for step in (
        "request refused (400 ***",
        "to post the review: 200",
        "without maintainers' earlier comments",
    ):
        assert step in log


def test_without_the_switch_there_are_no_debug_lines(world):
    assert "::debug::" not in world.review(world.github.open_pull(CLEAN)).out


def test_the_trace_holds_every_attempt_and_no_key(world, tmp_path):
    trace, key = tmp_path / "new" / "trace.jsonl", world.inputs["gemini_api_key"]
    troubles = in_turn(FAULTS["overloaded"], f"Your key is {key}", None)
    world.reviewer.find = lambda call: troubles(call) or echo_the_key(call)
    world.review(world.github.open_pull(BUGGY | {"key.py": f"KEY = '{key}'\n"}), trace_file=trace)
    calls = read(trace)
    assert [(call["role"], call["model"], (call["failure"] or "").partition(" (")[0]) for call in calls] == [
        ("finder", "gemini-helium", "overloaded"),
        ("finder", "gemini-helium", "malformed reply"),
        ("finder", "gemini-helium", "request refused"),
        ("finder", "gemini-3.8-flash", ""),
        ("verifier", "gemini-helium", ""),
    ]
    for call, sent in zip(calls, world.models.calls, strict=True):
        assert (call["system"], call["prompt"], call["time"] >= 0) == (sent.system, sent.prompt, True)
    assert (calls[0]["reply"], calls[0]["tokens"], calls[1]["reply"]) == (None, None, "Your key is ***")
    assert calls[-1]["tokens"]["input"] == world.models.calls[-1].input_tokens
    assert key not in trace.read_text()


def test_each_kind_of_question_has_its_role():
    items = [candidate_type(("bug",)), Ruling, FinalRuling, FixRuling]
    assert list(map(role_of, items)) == ["finder", "verifier", "verifier", "fixer"]


def test_the_flag_adds_to_the_file(world, tmp_path):
    for _ in range(2):
        world.review_locally(CLEAN, "--trace-file", tmp_path / "trace.jsonl")
    assert len(read(tmp_path / "trace.jsonl")) == 2


def test_a_killed_run_leaves_its_trace(world, tmp_path):
    world.reviewer.verify = lambda call: process.send_signal(signal.SIGKILL) or FAULTS["hang"]
    job = world.job(events.pull_request(world.github.open_pull(BUGGY)), trace_file=tmp_path / "trace.jsonl")
    with job.start(*ACTION) as process:
        process.communicate()
    assert [call["role"] for call in read(tmp_path / "trace.jsonl")] == ["finder"]


@pytest.mark.parametrize("name", ["", "file/trace.jsonl"])
def test_a_trace_that_cannot_be_written_stops_the_run_before_any_call(world, tmp_path, name):
    (tmp_path / "file").touch()
    local = world.review_locally(CLEAN, "--trace-file", tmp_path / name)
    assert (local.code, "Cannot write trace_file" in local.err) == (2, True)
    (error,) = world.review(world.github.open_pull(CLEAN), trace_file=tmp_path / name).errors
    assert ("Cannot write trace_file" in error, world.models.calls) == (True, [])
