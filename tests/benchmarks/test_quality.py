import json
from datetime import datetime

import pytest

from benchmarks.quality.__main__ import main
from benchmarks.quality.evidence import lines_in
from pr_verdict.review import dossier
from standins.models import ModelServer
from standins.repos import Repo

CALLER = "def checkout():\n    return cart_total() / 100\n"
CLAIM = {"description": "Divides twice.", "location": "cart.py:2-2", "reason": "bug"}
CANDIDATE = CLAIM | {"quote": "    return cents / 100", "severity": 60}


@pytest.fixture
def run(tmp_path, capsys):
    """One regression, whose evidence lies outside its diff, and one clean change."""
    repo = Repo(tmp_path / "clones" / "acme" / "shop")
    base = repo.commit({"cart.py": "def cart_total():\n    return cents\n", "views.py": CALLER})
    head = repo.commit({"cart.py": "def cart_total():\n    return cents / 100\n"}, "Return dollars")
    fix = repo.commit({"views.py": CALLER.replace(" / 100", "")}, "Fix the double division")
    clean = repo.commit({"other.py": "x = 1\n"})
    repo.commit({"other.py": "x = 2\n"}, date="2028-01-01")
    repo.commit({"other.py": "x = 3\n"})
    evidence = [{"path": "views.py", "start": 2, "end": 2}]
    cases = [
        {"id": "bad", "repo": "acme/shop", "base": base, "head": head, "fix": fix, "evidence": evidence},
        {"id": "good", "repo": "acme/shop", "base": fix, "head": clean},
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))

    def run(command, *options):
        code = main(
            [command, f"{tmp_path}/cases.jsonl", "--clones", f"{tmp_path}/clones", *map(str, options)]
        )
        return code, "".join(capsys.readouterr())

    return run


def answer(folder, reply_to):
    """Answers each waiting prompt, and returns their roles."""
    waiting = [folder / line for line in (folder / "waiting.txt").read_text().splitlines()]
    for path in waiting:
        path.with_suffix(".json").write_text(json.dumps(reply_to(path.parent.name, path.read_text())))
    return sorted(path.parent.name for path in waiting)


def scripted(role, prompt):
    is_regression = "+    return cents / 100" in prompt
    if is_regression:
        assert ("Fix the double division" in prompt) == (role == "judge")
    nit = {"description": "A poor name.", "location": "other.py:1", "reason": "bug", "severity": 95}
    return {
        "plain": [CLAIM | {"severity": 60}] if is_regression else [nit],
        "find": [CANDIDATE] if is_regression else [],
        "verify": [{"claim": 1, "explanation": "Traced.", "disposition": "confirmed", "severity": 92}],
        "judge": [{"finding": 1, "explanation": "So.", "verdict": "same_bug" if is_regression else "nit"}],
    }[role.removesuffix("-second")]


def test_evidence_is_counted_in_the_real_prompts(run):
    code, output = run("evidence")
    assert code == 0
    assert "| Whole changed files | 0.0% |" in output
    assert "| The finder's prompts | 100.0% |" in output


def test_a_line_counts_only_in_its_own_place():
    head = {"a.py": ["x", "y", "x"], "b.py": ["x"]}
    text = "=== a.py (new)\n@@ -1 +2 @@\n-x\n+y\n=== b.py\n@ 1\nnot x\n=== a.py\n@ 3\nx\n"
    assert lines_in(text, head) == {("a.py", 2), ("a.py", 3)}


def test_a_fix_older_than_the_fetch_is_shown_only_in_a_full_clone(run):
    code, output = run("reverts", "--later", 1, 3, 50)
    assert code == 0
    assert "| 1 | 1 of 1 | 1 of 1 (100.0%) | 1 of 1 (100.0%) | 0 |" in output
    assert "| 3 | 1 of 1 | 1 of 1 (100.0%) | 0 of 1 (0.0%) | 1 |" in output
    assert "| 50 | 0 of 1 | - | - | 0 |" in output


def test_rounds_of_files_end_in_a_table_even_on_another_day(run, tmp_path, monkeypatch):
    folder = tmp_path / "exchange"
    rounds = []
    while (result := run("models", "--exchange", folder))[0] == 1:
        rounds.append(answer(folder, scripted))
    assert rounds == [["find", "find", "plain", "plain"], ["judge", "verify"], ["judge"]]
    assert "| Bug named at any score | 1 of 1 (100.0%) | 1 of 1 (100.0%) | 1 of 1 (100.0%) |" in result[1]
    assert "| Bug caught at the threshold | 0 of 1 (0.0%) | 0 of 1 (0.0%) | 1 of 1 (100.0%) |" in result[1]
    assert "or a nit | 1 of 1 (100.0%) | 0 of 1 (0.0%) | 0 of 1 (0.0%) |" in result[1]
    assert "| standard | 90 to 100 | 1 | 0 | 0 | 0 | 0 |" in result[1]

    class AnotherDay(datetime):
        @classmethod
        def now(cls, tz=None):
            return cls(2040, 1, 1, tzinfo=tz)

    monkeypatch.setattr(dossier, "datetime", AnotherDay)
    assert run("models", "--exchange", folder) == result


def test_thorough_and_a_second_model(run, tmp_path):
    folder, roles = tmp_path / "exchange", set()
    options = ("--exchange", folder, "--modes", "thorough", "second", "--second-model", "anthropic/claude-x")
    while (result := run("models", *options))[0] == 1:
        roles.update(answer(folder, scripted))
    assert roles == {"find", "find-second", "verify", "verify-second", "judge"}
    assert "| Bug caught at the threshold | 1 of 1 (100.0%) | 1 of 1 (100.0%) |" in result[1]


def test_the_same_run_with_a_key(run, monkeypatch):
    roles = {"grade the findings": "judge", "reviewing a pull request": "plain", "<claims-": "verify"}

    def respond(call):
        text = f"{call.system}\n{call.prompt}"
        return scripted(next((role for mark, role in roles.items() if mark in text), "find"), text)

    with ModelServer() as server:
        server.respond = respond
        for name, value in (server.env | server.keys).items():
            monkeypatch.setenv(name, value)
        code, output = run("models", "--modes", "plain", "standard")
    assert code == 0
    assert "| Bug caught at the threshold | 0 of 1 (0.0%) | 1 of 1 (100.0%) |" in output
    assert "| Mean calls | 1.0 | 1.5 |" in output


def test_a_bad_reply_is_named_and_never_counts_as_clean(run, tmp_path):
    folder = tmp_path / "exchange"
    run("models", "--exchange", folder)
    answer(folder, lambda role, prompt: {"findings": []})
    code, output = run("models", "--exchange", folder)
    assert code == 1
    assert "0 of 2 cases are complete" in output
    assert output.count("it was not the array") == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--max-diff", 1], "No case fits"),
        (["--clones", "nowhere"], "holds no clone of acme/shop"),
        (["--modes", "second"], "--second-model"),
    ],
)
def test_bad_options_get_one_line(run, options, message):
    code, output = run("models", *options)
    assert (code, output.count("\n")) == (2, 1)
    assert message in output
