import json
import sys
from datetime import datetime

import pytest

from benchmarks.quality import __main__ as command_line
from benchmarks.quality import trials
from benchmarks.quality.cases import Case
from benchmarks.quality.evidence import lines_in
from benchmarks.quality.functions import function_around
from benchmarks.quality.judge import Grade
from benchmarks.quality.later import later_history
from benchmarks.quality.outcome import Outcome, Reported, Usage
from benchmarks.quality.pr_agent import findings_in
from benchmarks.quality.sampling import part_of
from benchmarks.quality.scoring import report
from benchmarks.race import environments
from pr_verdict.context import history
from pr_verdict.repo import search
from pr_verdict.review import context
from standins.models import ModelServer
from standins.repos import Repo

CALLER = "def checkout():\n    return cart_total() / 100\n"
CLAIM = {"description": "Divides twice.", "location": "cart.py:2-2", "reason": "bug"}
CANDIDATE = CLAIM | {"quote": "    return cents / 100", "severity": 60}
OTHER = {
    "description": "Too low.",
    "location": "other.py:1",
    "quote": "x = 1",
    "reason": "bug",
    "severity": 95,
}
REFERENCE = {"path": "cart.py", "start": 2, "end": 2, "severity": "high", "true": True, "note": "Cents lost."}

# Asks the model as pr-agent does, and gives the reply, read as JSON, as its step's output.
FAKE_PR_AGENT = f"""#!{sys.executable}
import json, os, time, urllib.request
with open(__file__ + ".runs", "a") as runs:
    runs.write("x")
title = json.load(open(os.environ["GITHUB_EVENT_PATH"]))["pull_request"]["title"]
body = json.dumps({{"contents": [{{"role": "user", "parts": [{{"text": f"{{time.time()}} {{title}}"}}]}}]}})
url = os.environ["GEMINI_API_BASE"] + "/models/gemini-3.8-flash:generateContent"
headers = {{"Content-Type": "application/json", "x-goog-api-key": "k"}}
request = urllib.request.Request(url, body.encode(), headers)
text = json.load(urllib.request.urlopen(request))["candidates"][0]["content"]["parts"][0]["text"]
review = json.loads(text)["review"]
with open(os.environ["GITHUB_OUTPUT"], "a") as output:
    print("review=" + json.dumps(review), file=output)
"""


@pytest.fixture
def cases(tmp_path):
    """One regression, whose evidence lies outside its diff, and one clean change."""
    repo = Repo(tmp_path / "clones" / "acme" / "shop")
    base = repo.commit({"cart.py": "def cart_total():\n    return cents\n", "views.py": CALLER})
    head = repo.commit({"cart.py": "def cart_total():\n    return cents / 100\n"}, "Return dollars")
    fix = repo.commit({"views.py": CALLER.replace(" / 100", "")}, "Fix the double division")
    clean = repo.commit({"other.py": "x = 1\n"})
    repo.commit({"other.py": "x = 2\n"}, "Raise x", date="2028-01-01")
    repo.commit({"other.py": "x = 3\n"})
    evidence = [{"path": "views.py", "start": 2, "end": 2}]
    return [
        {"id": "bad", "repo": "acme/shop", "base": base, "head": head, "fix": fix, "evidence": evidence},
        {"id": "good", "repo": "acme/shop", "base": fix, "head": clean},
    ]


@pytest.fixture
def run(cases, tmp_path, capsys):
    def run(command, *options):
        (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
        arguments = [command, tmp_path / "cases.jsonl", "--clones", tmp_path / "clones", *options]
        code = command_line.main(list(map(str, arguments)))
        return code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def finish(run, tmp_path):
    """Answers round after round, and returns the roles asked in each and the last output."""

    def finish(*options, reply_to=scripted):
        rounds = []
        while (result := run("models", "--exchange", tmp_path / "exchange", *options))[0] == 1:
            rounds.append(answer(tmp_path / "exchange", reply_to))
            assert len(rounds) < 6, result[1]
        assert result[0] == 0, result[1]
        return rounds, result[1]

    return finish


@pytest.fixture
def pr_agent(tmp_path, monkeypatch):
    """The options that run the fake, which needs no network of its own."""
    python = tmp_path / "cache/pr-agent/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(FAKE_PR_AGENT)
    python.chmod(0o755)
    monkeypatch.setattr(command_line, "isolate", lambda *_: None)
    monkeypatch.setattr(environments, "is_isolated", lambda: True)
    return "--cache", tmp_path / "cache", "--modes", "pr-agent"


def answer(folder, reply_to):
    """Answers each waiting prompt, and returns their roles."""
    waiting = [folder / line for line in (folder / "waiting.txt").read_text().splitlines()]
    for path in waiting:
        role = path.parent.name
        reply = path.with_suffix(".yaml" if role == "pr-agent" else ".json")
        reply.write_text(json.dumps(reply_to(role, path.read_text())))
    return sorted(path.parent.name for path in waiting)


def scripted(role, prompt):
    is_regression = "Return dollars" in prompt and "+x = 1" not in prompt
    if is_regression:
        assert ("Fix the double division" in prompt) == (role == "judge")
    else:
        assert ("Raise x" in prompt) == (role == "judge")
    issue = {"relevant_file": "cart.py\n", "issue_content": "Off by 100.", "start_line": 2, "end_line": 2}
    severity = 92 if is_regression else 50
    return {
        "pr-agent": {"review": {"key_issues_to_review": [issue], "security_concerns": "No\n"}},
        "find": [CANDIDATE] if is_regression else [OTHER],
        "verify": [{"claim": 1, "explanation": "Traced.", "disposition": "confirmed", "severity": severity}],
        "judge": [{"finding": 1, "explanation": "So.", "verdict": "same_bug" if is_regression else "false"}],
    }[role.removesuffix("-second")]


def reported(description, shown_as):
    return Reported("cart.py", 2, 2, "", description, shown_as, score=75)


def trial(graded, **fields):
    """`graded` holds how each finding was shown, its verdict, and the references that it matches."""
    findings, grades = [], {}
    for number, (shown_as, verdict, *references) in enumerate(graded):
        findings.append(reported(str(number), shown_as))
        grades[findings[-1].claim] = Grade(verdict, "", tuple(references))
    outcome = Outcome(findings, Usage(2, 1000, 10, None), rounds=2)
    return trials.Trial(Case(id="a", repo="a/b", base="", head="", **fields), {"ours": outcome}, grades, {})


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


def test_rounds_of_files_end_in_a_table(finish):
    rounds, output = finish("--jobs", 2)
    assert rounds == [["find", "find"], ["verify", "verify"], ["judge", "judge"]]
    assert "| The bug is a block or an inline note | 0 of 1 (0.0%) | 1 of 1 (100.0%) |" in output
    assert "out | 1 of 1 (100.0%), 1 by a false claim | 0 of 1 (0.0%), 0 by a false claim |" in output
    assert "; 1.00 | " in output and "; 2.00 |\n" in output
    assert "| standard | 90 to 100 | 1 | 0 | 0 | 0 | 0 |" in output


def test_a_changed_product_is_run_again_but_asks_nothing_twice_even_on_another_day(finish, monkeypatch):
    class AnotherDay(datetime):
        @classmethod
        def now(cls, tz=None):
            return cls(2040, 1, 1, tzinfo=tz)

    def counted(mode, *arguments):
        reviews.append(mode)
        return run_mode(mode, *arguments)

    _, output = finish()
    reviews, run_mode = [], trials.run_mode
    monkeypatch.setattr(trials, "run_mode", counted)
    monkeypatch.setattr(context, "datetime", AnotherDay)
    assert (finish(), reviews) == (([], output), [])
    monkeypatch.setattr(trials, "code_digest", lambda: "changed")
    assert (finish(), len(reviews)) == (([], output), 4)


def test_a_slow_machine_asks_the_same_prompts(finish, monkeypatch):
    _, output = finish()
    monkeypatch.setattr(trials, "code_digest", lambda: "changed")
    monkeypatch.setattr(history, "HISTORY_SECONDS", 0)
    monkeypatch.setattr(search, "SEARCH_SECONDS", 0)
    assert finish() == ([], output)


def test_a_replaced_reply_is_read_again(finish, tmp_path):
    finish()
    for reply in (tmp_path / "exchange/find").glob("*.json"):
        reply.write_text("[]")
    assert "| Changes with a regression that are blocked | 0 of 1 (0.0%) | 0 of 1 (0.0%) |" in finish()[1]


def test_pr_agent_runs_twice_a_case_and_only_its_findings_are_graded(finish, pr_agent, tmp_path, monkeypatch):
    finish("--modes", "standard")
    rounds, output = finish(*pr_agent, "standard")
    assert rounds == [["pr-agent", "pr-agent"], ["judge"]]
    assert "| The bug is a block or an inline note | 1 of 1 (100.0%) | 1 of 1 (100.0%) |" in output
    assert "| Changes with a regression that are blocked | 0 of 1 (0.0%) | 1 of 1 (100.0%) |" in output
    prompts = [path.read_text() for path in (tmp_path / "exchange/judge").glob("*.txt")]
    assert sum("Divides twice." in prompt for prompt in prompts) == 1
    monkeypatch.setattr(trials, "code_digest", lambda: "changed")
    assert finish(*pr_agent, "standard") == ([], output)
    assert (tmp_path / "cache/pr-agent/bin/python.runs").read_text() == "xxxx"


def test_pr_agent_needs_an_empty_network(run, pr_agent, tmp_path, monkeypatch):
    monkeypatch.setattr(environments, "is_isolated", lambda: False)
    code, output = run("models", "--exchange", tmp_path / "exchange", *pr_agent)
    assert (code, "unshare" in output) == (2, True)
    assert not (tmp_path / "cache/pr-agent/bin/python.runs").exists()


def test_a_security_concern_is_a_finding():
    assert findings_in({"key_issues_to_review": "None", "security_concerns": False}) == []
    [finding] = findings_in({"security_concerns": "No check on the path.\n"})
    assert (finding.place, finding.shown_as) == ("the whole change", "note")


def test_thorough_and_a_second_model(finish):
    rounds, output = finish("--modes", "thorough", "second", "--second-model", "anthropic/claude-x")
    assert set().union(*rounds) == {"find", "find-second", "verify", "verify-second", "judge"}
    assert "| The bug is a block or an inline note | 1 of 1 (100.0%) | 1 of 1 (100.0%) |" in output


def test_the_same_run_with_a_key(run, monkeypatch):
    roles = {"grade the findings": "judge", "<claims-": "verify"}

    def respond(call):
        text = f"{call.system}\n{call.prompt}"
        return scripted(next((role for mark, role in roles.items() if mark in text), "find"), text)

    with ModelServer(respond) as server:
        for name, value in (server.env | server.keys).items():
            monkeypatch.setenv(name, value)
        code, output = run("models")
    assert code == 0
    assert "| The bug is a block or an inline note | 0 of 1 (0.0%) | 1 of 1 (100.0%) |" in output


def test_a_bad_reply_is_named_and_never_counts_as_clean(run, pr_agent, tmp_path):
    options = ("--exchange", tmp_path / "exchange", *pr_agent, "quick")
    run("models", *options)
    answer(tmp_path / "exchange", lambda role, prompt: {"findings": []})
    code, output = run("models", *options)
    assert code == 1
    assert "0 of 2 cases are complete" in output
    assert output.count("it was not the array") == output.count("pr-agent could not read it") == 2


def test_a_finding_matches_references_in_its_own_file_only(cases, finish):
    def reply_to(role, prompt):
        assert "Show dollars" in prompt
        assert ("Cents lost." in prompt) == (role == "judge")
        if role == "judge":
            return [{"finding": 1, "explanation": "The same.", "references": [1, 2]}]
        return [CANDIDATE | {"severity": 90}]

    golden = [REFERENCE | {"path": "views.py"}, REFERENCE]
    cases[:] = [cases[0] | {"fix": "", "title": "Show dollars", "golden": golden}]
    _, output = finish("--modes", "quick", "--max-diff", 1, reply_to=reply_to)
    assert "recall; precision | 1 of 2 (50.0%); 1 of 1 (100.0%) |" in output


def test_recall_and_precision_count_each_serious_reference_once_and_only_if_shown():
    golden = [REFERENCE, REFERENCE | {"true": False}, REFERENCE | {"severity": "low"}, REFERENCE]
    graded = [
        ("fold", "", 0),
        ("note", "", 0),
        ("block", "", 1),
        ("note", "", 2),
        ("hidden", "", 3),
        ("note", ""),
    ]
    assert "| 1 of 2 (50.0%); 1 of 2 (50.0%) |" in report([trial(graded, golden=golden)], ["ours"])


def test_each_row_counts_its_own_ways_of_showing():
    regressions = [trial([(way, "same_bug")], fix="f") for way in ("block", "note", "fold", "hidden")]
    clean = [
        trial([("block", "borne_out"), ("block", "unneeded")]),
        trial([("block", "unneeded")]),
        trial([("block", "false")]),
        trial([("note", "false")]),
        trial([("fold", "false")]),
    ]
    rows = report(regressions + clean, ["ours"]).splitlines()[2:9]
    assert [row.split(" | ")[1].removesuffix(" |") for row in rows] == [
        "3 of 4 (75.0%)",
        "2 of 4 (50.0%)",
        "1 of 4 (25.0%)",
        "2 of 5 (40.0%), 1 by a false claim",
        "4 of 5 (80.0%)",
        "-",
        "1,000; 2.00",
    ]


def test_later_history_follows_the_lines_through_moves_and_renames(tmp_path):
    def text(lines):
        return "".join(f"{line}\n" for line in lines)

    repo = Repo(tmp_path)
    lines = [f"line {number}" for number in range(1, 41)]
    head = repo.commit({"a.py": text(lines)})
    lines[:0] = ["above"] * 15
    repo.commit({"a.py": text(lines)}, "Add lines above")
    repo.commit({"a.py": None, "b.py": text(lines)}, "Rename")
    lines[lines.index("line 5")] = "at the old numbers"
    repo.commit({"b.py": text(lines)}, "Edit elsewhere")
    lines.insert(lines.index("line 21"), "guard")
    repo.commit({"b.py": text(lines)}, "Add a guard")
    repo.commit({"c.py": "x\n"}, "Work around cart_total")
    repo.commit({"b.py": None}, "Drop it")
    later = later_history(tmp_path, head, "a.py", 20, 22, ["cart_total"])
    assert [commit.message for commit in later.edits] == ["Add a guard", "Drop it"]
    assert "+guard" in later.edits[0].patch
    assert [commit.message for commit in later.mentions] == ["Work around cart_total"]


def test_the_judge_sees_a_repair_outside_the_findings_function(cases, finish, tmp_path):
    repo = Repo(tmp_path / "clones/acme/tools")
    code = "def first():\n    x = 1\n" + "\n" * 20 + "def last():\n    pass\n"
    base = repo.commit({"unchanged.py": "y = 1\n"})
    head = repo.commit({"other.py": code, "keys.py": "y = 1\n"})
    repo.commit({"unchanged.py": "y = 2\n"}, "Edit a stranger")
    for number in range(2, 6):
        repo.commit({"keys.py": f"y = {number}\n"}, f"Raise y to {number}")
    repo.commit({"other.py": code.replace("pass", "guard()")}, "Raise x by a guard")
    cases[:] = [{"id": "good", "repo": "acme/tools", "base": base, "head": head}]
    finish("--modes", "quick")
    (prompt,) = (path.read_text() for path in (tmp_path / "exchange/judge").glob("*.txt"))
    assert "No later commit changed these lines" in prompt
    assert "+    guard()" in prompt
    assert "Raise y to 4" in prompt
    assert "Raise y to 5" not in prompt
    assert "Edit a stranger" not in prompt


def test_the_judge_sees_a_repair_in_another_file_that_reads_like_the_finding(cases, finish, tmp_path):
    repo = Repo(tmp_path / "clones/acme/tools")
    base = repo.commit({"unchanged.py": "y = 1\n"})
    head = repo.commit({"other.py": "def first():\n    x = 1\n"})
    for number, message in enumerate(["Fix the logo", "Allow a low limit", "Raise x to fix the low limit"]):
        repo.commit({"unchanged.py": f"z = {number}\n"}, message)
    cases[:] = [{"id": "good", "repo": "acme/tools", "base": base, "head": head}]
    finish("--modes", "quick")
    (prompt,) = (path.read_text() for path in (tmp_path / "exchange/judge").glob("*.txt"))
    assert ("+z = 0" in prompt, "+z = 1" in prompt, "+z = 2" in prompt) == (False, False, True)


def test_a_function_is_the_outermost_block_inside_its_class():
    text = "class A:\n  def f(\n    x,\n  ):\n    if x:\n      g()\n\n    return x\n  def h():\n    pass"
    assert function_around(text.split("\n"), 6) == (2, 8)
    assert function_around(text.split("\n"), 10) == (9, 10)


def test_only_old_unnamed_standing_changes_to_source_are_mined(run, tmp_path):
    repo = Repo(tmp_path / "clones/acme/shop")
    code = "".join(f"value_{number} = load({number})\n" for number in range(40))
    repo.commit({}, date="2029-01-01")
    clean = repo.commit({"kept.py": code})
    named = repo.commit({"named.py": code})
    repo.commit({"edited.py": code})
    repo.commit({"tests/test_more.py": code})
    repo.commit({"versions.py": code}, "Bump the versions")
    repo.commit({"remarks.py": "# call(this)\n" * 40})
    repo.commit({"edited.py": code.replace("load(7)", "7")}, f"Follow up on {named[:8]}")
    repo.commit({"young.py": code}, date="2030-06-01")
    code, output = run("mine", "--count", 5, "--output", tmp_path / "mined.jsonl")
    assert (code, output) == (2, "Found 1 of 5 changes.\n")
    assert json.loads((tmp_path / "mined.jsonl").read_text())["head"] == clean


@pytest.mark.parametrize(
    "blame",
    [
        "Regression from {commit}",
        "Fixes: {commit:.10} (Load values)",
        "This bug was introduced in #41.",
        "Caused by https://github.com/acme/shop/pull/41",
        "Broken by https://github.com/acme/shop/commit/{commit}",
    ],
)
def test_a_regression_is_traced_from_the_message_of_its_first_fix(run, tmp_path, blame):
    repo = Repo(tmp_path / "clones/acme/shop")
    base = repo.resolve("HEAD")
    head = repo.commit({"values.py": "value = load(0)\n"}, "Load values (#41)")
    message = "Load the right value\n\n" + blame.format(commit=head)
    fix = repo.commit({"values.py": "value = load(1)\n"}, message)
    repo.commit({"values.py": "value = load(2)\n"}, message)
    code, _ = run("trace", "--repo", "acme/shop", "--count", 1, "--output", tmp_path / "traced.jsonl")
    case = json.loads((tmp_path / "traced.jsonl").read_text())
    assert (code, case["base"], case["head"], case["fix"], case["fix_message"]) == (
        0,
        base,
        head,
        fix,
        message,
    )


def test_known_old_and_harmless_changes_are_not_traced(run, cases, tmp_path):
    repo = Repo(tmp_path / "clones/acme/shop")
    old = repo.commit({"old.py": "x = 0\n"})
    repo.commit({}, date="2040-01-01")
    repo.commit({"old.py": "x = 1\n"}, f"Mend x\n\nRegression from {old}")
    for name, fixed, message in [
        ("a.py", "x = 1\n", "Mend x\n\nSee {}"),
        ("b.py", "x = 1\n", "Fix the build\n\nRegression from {}"),
        ("c.py", "x = 1\n", "Fix a typo\n\nRegression from {}"),
        ("d.py", "x = 1\n" * 81, "Mend x\n\nRegression from {}"),
        ("tests/test_e.py", "x = 1\n", "Mend x\n\nRegression from {}"),
        ("known.py", "x = 1\n", "Mend x\n\nRegression from {}"),
    ]:
        head = repo.commit({name: "x = 0\n"})
        repo.commit({name: fixed}, message.format(head))
    cases[0]["head"] = head
    result = run("trace", "--repo", "acme/shop", "--count", 1, "--output", tmp_path / "traced.jsonl")
    assert result == (2, "Found 0 of 1 changes.\n")


def test_a_case_keeps_its_part_when_others_are_added():
    plain = [Case(id=f"case-{number}", repo="a/b", base="", head="") for number in range(400)]
    labelled = [
        Case(id=f"pr-{number}", repo="a/b", base="", head="", golden=[REFERENCE]) for number in range(12)
    ]
    tuning = part_of(plain, "tune")
    assert 80 < len(tuning) < 120
    assert part_of(plain, "report") == [case for case in plain if case not in tuning]
    assert part_of(plain[:100], "tune") == [case for case in tuning if case in plain[:100]]
    assert (len(part_of(labelled, "tune")), len(part_of(labelled, "report"))) == (4, 8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--max-diff", 1], "No case fits"),
        (["--clones", "nowhere"], "holds no clone of acme/shop"),
        (["--modes", "second"], "--second-model"),
        (["--modes", "pr-agent"], "Give --exchange"),
        (["--modes", "pr-agent", "--exchange", "nowhere"], "pr-agent is not installed"),
    ],
)
def test_bad_options_get_one_line(run, options, message):
    code, output = run("models", *options)
    assert (code, output.count("\n")) == (2, 1)
    assert message in output
