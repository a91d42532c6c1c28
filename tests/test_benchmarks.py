"""Our side of each benchmark, on a tiny repository. Nothing here is timed."""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks import masking
from benchmarks.harness.process import Process, meter
from benchmarks.harness.results import targets_table
from benchmarks.harness.stage import Run, Span
from benchmarks.interfaces import action, awkward, groups, terminal
from benchmarks.interfaces.generated import Shape, generate
from benchmarks.race import __main__ as racing
from benchmarks.race import environments, heat
from benchmarks.race.targets import targets, thinking_targets
from benchmarks.race.tools import TOOLS
from benchmarks.replay import __main__ as replaying
from benchmarks.replay.commits import replay
from pr_verdict.errors import InputError
from pr_verdict.review import ground, prompts
from standins.models import Call, thinking_latency
from standins.repos import Repo


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("clones"), Shape(4, 3, changed_files=3, changed_functions=3))


def test_the_race_counts_what_was_read_and_posted(change):
    _, figures = heat.Course(change).run(TOOLS["ours"], Path(sys.executable), latency=False)
    assert (figures["read"], figures["findings"], figures["calls"]) == (1, 3, 5)
    results = {("small", "ours"): figures, ("small", "pr-agent"): figures}
    table = targets_table(targets(results, {}, help_seconds=0))
    assert "| 1.00 | 0.7 | **no** |" in table


def test_a_clean_change_needs_no_verifier_and_is_timed_against_a_clean_one(change):
    _, figures = heat.Course(change).run(TOOLS["ours-clean"], Path(sys.executable), latency=False)
    assert (figures["read"], figures["findings"], figures["calls"]) == (1, 0, 2)  # with the summary
    seconds = {"ours": 45, "ours-quick": 24, "ours-clean": 20, "pr-agent": 30, "pr-agent-clean": 25}
    results = {("small", tool): {"wall": wall} for tool, wall in seconds.items()}
    table = targets_table(thinking_targets(results))
    assert "clean change, small, against pr-agent | 20 | 25 | 0.80 | 0.8 | yes |" in table
    assert "quick, small, against pr-agent | 24 | 30 | 0.80 | 0.85 | yes |" in table
    assert "no look-up, small, against pr-agent | 45 | 30 | 1.50 | 1.45 | **no** |" in table


def test_a_call_that_thinks_pays_for_reading_thought_and_reply():
    call = Call("gemini", "model", "key", "", "x" * 80_000, None, None, output_tokens=440)
    assert thinking_latency(call) == pytest.approx(1.8 + 1 + 20)


def test_no_peer_runs_with_a_network(change, monkeypatch):
    monkeypatch.setattr(environments, "is_isolated", lambda: False)
    with pytest.raises(InputError, match="unshare"):
        heat.Course(change).run(TOOLS["gito"], Path("missing"))


def test_an_install_on_a_missing_python_says_so(tmp_path, capsys):
    assert racing.main(["--cache", str(tmp_path), "--install", str(tmp_path / "python3.12")]) == 1
    assert "No interpreter found" in capsys.readouterr().err


def test_an_awkward_file_is_timed_at_both_sizes():
    runs = dict(awkward.beside_a_bug("a 90 KB bundle on one line", latency=False))
    assert runs["ten times"].figures["input"] > 5 * runs["usual"].figures["input"]


def test_masking_counts_lines_and_missed_forms(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit({"a.py": 'x = 1\nDB_PASS = "Wint3r#Lake88"\n', "notes.txt": "not source\n"})
    assert masking.count_lines(repo.path, show=False) == (2, 1, 0)
    form = {"name": "bare", "path": "a.py", "text": 'x = "Wint3r#Lake88"', "secret": "Wint3r#Lake88"}
    assert masking.missed_forms([form, form | {"text": 'pwd = "Wint3r#Lake88"'}]) == ["bare"]


def test_model_calls_that_overlap_count_once():
    spans = [Span(1, 4, "model", ""), Span(2, 3, "model", ""), Span(3, 5, "model", ""), Span(6, 7, "git", "")]
    assert Run(Process(0, "", start=0, wall=10, cpu=0, memory=0), spans, []).outside == 6


def test_memory_includes_a_grandchild(tmp_path):
    hold = "import time; held = b'x' * 60_000_000; time.sleep(0.3)"
    assert meter(["sh", "-c", '"$0" -c "$1"; true', sys.executable, hold], {}, tmp_path).memory > 60e6


def test_memory_includes_a_fork(tmp_path):
    program = "import os, time\nif os.fork(): os.wait()\nelse: held = b'x' * 200_000_000; time.sleep(0.5)"
    assert meter([sys.executable, "-c", program], {}, tmp_path).memory > 200_000_000


def test_the_conversation_runs(change):
    calls = {name: len(run.calls) for name, run in action.conversation(change, latency=False)}
    assert calls == {
        "first review": 5,
        "the same commit again": 0,
        "a reply in a thread": 1,
        "a question in a thread": 1,
        "/verdict ask": 1,
        "/verdict review": 0,
        "/verdict override": 0,
    }


def test_pushes_and_two_models_are_compared(change):
    runs = dict(action.pushes(change, latency=False, with_findings=True))
    runs["one model"] = runs["first review"]
    runs["two models"] = action.first_review(change, latency=False, **action.SECOND_MODEL)
    assert {call.provider for call in runs["two models"].calls} == {"gemini", "anthropic"}
    assert len(list(groups.targets({f"tiny: {name}": run.figures for name, run in runs.items()}))) == 3


def test_every_command_runs(change):
    called = {name.split(",")[0] for name, run in terminal.commands(change, latency=False) if run.calls}
    reviews = {"review", "review PR_URL", "review --path", "review --staged", "review --commit"}
    assert called == reviews | {"verify", "plan", "hook", "fix", "fix PR_URL", "backtest"}


def test_the_replay_passes(change, loopback_only, capsys):
    assert replaying.main(["--clones", str(change.clone.parent), "--repos", change.clone.name]) == 0
    printed = capsys.readouterr().out
    assert "| commits | 3 |" in printed
    assert "| suggestions applied |" in printed


def test_the_replay_notices_a_dropped_line(change, loopback_only, monkeypatch):
    def without_removals(name, context, files, **more):
        prompt = render(name, context, files, **more)
        return replace(prompt, user=prompt.user.replace("\n-    result", "\n"))

    render = prompts.render
    monkeypatch.setattr("pr_verdict.review.find.render", without_removals)
    assert "are in no prompt" in "".join(replay(change.clone, change.head, 0, Counter()))


def test_the_replay_notices_a_wrong_suggestion(change, loopback_only, monkeypatch):
    monkeypatch.setattr(ground, "fit", lambda suggestion, *_: suggestion.lstrip())
    assert "gives other code" in "".join(replay(change.clone, change.head, 0, Counter()))
