"""Notebooks, LFS pointers, legacy encodings, dumps, bundles and large deletions."""

import json
import re

import pytest

from pr_verdict.repo.repository import Repository
from standins.reviewer import candidate, diff_of
from standins.world import APP, BUGGY, CLEAN
from tests.flows.test_secrets import KEY

PICTURE = {"output_type": "display_data", "data": {"image/png": "iVBORw0K" * 100_000}}
SOURCE = ["import os\n", "\n", 'bug("a\\tb", "é")\n', "done()"]


def notebook(source, outputs=(), **options):
    cells = [
        {"cell_type": "code", "outputs": list(outputs), "source": ["plot()"]},
        {"cell_type": "code", "outputs": [], "source": source},
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, **({"indent": 1} | options))


def printed(lines):
    return {"output_type": "stream", "text": lines}


def line_of(text, words):
    return next(number for number, line in enumerate(text.split("\n"), 1) if words in line)


def pointer(digit):
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digit * 64}\nsize 12345\n"


def functions(count, name="old"):
    return "".join(f"def {name}_{number}(a):\n    return a + {number}\n" for number in range(count))


def body_of(pull):
    return pull.summaries[-1].body


@pytest.mark.parametrize(
    "text",
    [
        notebook(SOURCE, [PICTURE, printed(["row\n"] * 5_000)]),
        notebook("".join(SOURCE), [PICTURE]),
        notebook(SOURCE, [PICTURE], indent=None),
        notebook(SOURCE, [PICTURE], ensure_ascii=False).replace("\n", "\r\n"),
    ],
    ids=["usual", "one string", "one line", "windows"],
)
def test_a_notebook_is_read_as_its_source_and_a_finding_lands_on_the_real_line(world, text):
    pull = world.github.open_pull({"a.ipynb": text})
    world.reviewer.find = [candidate("a.ipynb:3", 'bug("a\\tb", "é")', suggestion="good()")]
    assert world.review(pull).verdict == "changes_requested"
    assert '+bug("a\\tb", "é")' in diff_of(world.finder_calls[0].prompt)["a.ipynb"]
    assert max(call.input_tokens for call in world.models.calls) < 3_000
    assert pull.threads[0].line == line_of(text, "bug(")
    assert "```suggestion" not in pull.review_comments[0].body


def test_a_finding_in_a_notebook_follows_its_line_when_an_output_grows(world):
    pull = world.reviewed({"a.ipynb": notebook(SOURCE)})
    grown = notebook(SOURCE, [printed(["row\n"] * 50)])
    pull.push({"a.ipynb": grown})
    world.reviewer.find = []
    (issue,) = world.review(pull).issues
    assert issue["location"].startswith(f"a.ipynb:{line_of(grown, 'bug(')}")


def test_a_line_break_taken_out_of_a_notebook_shows(world):
    world.repo.commit({"a.ipynb": notebook(["# careful\n", "check()"])})
    world.review(world.github.open_pull({"a.ipynb": notebook(["# careful", "check()"])}))
    assert "+[on the same line as the above] check()" in world.finder_calls[0].prompt


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        (PICTURE, "approved"),
        ({"data": {"text/html": ["<table>\n", "</table>"]}}, "approved"),
        ({"data": {"text/html": ["<script>\n", "steal()</script>"]}}, "commented"),
        ({"data": {"application/javascript": "steal()"}}, "commented"),
        (printed([f"Using {KEY}\n"]), "changes_requested"),
        (printed(["DB_PASSWORD=stealth99\n"]), "changes_requested"),
    ],
    ids=["picture", "table", "script tag", "javascript", "token", "password"],
)
def test_a_notebooks_outputs_are_only_scanned(world, output, verdict):
    old_script = {"data": {"application/javascript": "draw()"}}
    world.repo.commit({"a.ipynb": notebook(["x = 1"], [old_script])})
    pull = world.github.open_pull({"a.ipynb": notebook(["x = 2"], [old_script, output])})
    assert world.review(pull).verdict == verdict
    assert not [call for call in world.models.calls if KEY in call.prompt or "steal" in call.prompt]


def test_a_file_that_only_calls_itself_a_notebook_is_read_as_text(world):
    assert world.review(world.github.open_pull({"a.ipynb": "bug(1)\n"})).verdict == "changes_requested"


@pytest.mark.parametrize(
    ("path", "verdict", "why"), [("lib/a.jar", "commented", "LFS file"), ("logo.png", "approved", "media")]
)
def test_an_lfs_pointer_stands_for_its_file(world, path, verdict, why):
    world.repo.commit({path: pointer("1")})
    pull = world.github.open_pull(CLEAN | {path: pointer("2")})
    assert world.review(pull).verdict == verdict
    assert f"Not read ({why}): `{path}`" in body_of(pull)
    assert "1 file read" in body_of(pull)


def test_code_behind_a_pointer_is_read(world):
    pull = world.github.open_pull({"run.sh": pointer("1") + "bug(1)\n"})
    assert world.review(pull).verdict == "changes_requested"


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("shift_jis", "残高が不足しています"),
        ("euc_jp", "残高が不足しています"),
        ("gbk", "禁止使用浮点数表示金额"),
        ("big5", "禁止使用浮點數表示金額"),
        ("euc_kr", "금액은 정수로 표시합니다"),
        ("cp1251", "Никогда не используйте дробные суммы"),
        ("cp1252", "Größe ändern"),
    ],
)
def test_code_and_guidelines_in_a_legacy_encoding_are_read_as_their_text(world, encoding, words):
    padding = "int a = 1;\n" * 3_000
    world.repo.commit({"CLAUDE.md": f"# Rules\n{words}\n".encode(encoding), "A.java": padding})
    world.review(world.github.open_pull({"A.java": f'{padding}String m = "{words}";\n'.encode(encoding)}))
    assert world.finder_calls[0].prompt.count(words) == 2


def test_utf_16_with_a_banner_of_symbols_is_text(world):
    pull = world.github.open_pull({"a.ps1": f"# ╔{'═' * 40}╗\nbug(1)\n".encode("utf-16")})
    assert world.review(pull).verdict == "changes_requested"


@pytest.mark.parametrize("path", ["app.js.map", "rows.csv", "fixture.json"])
def test_a_large_data_file_is_listed_and_the_code_beside_it_is_reviewed(world, path):
    pull = world.github.open_pull(BUGGY | {path: "1,2,3\n" * 20_000})
    assert world.review(pull).verdict == "changes_requested"
    assert f"Not read (large data file): `{path}`. List such a file in `exclude`" in body_of(pull)
    pull.push(CLEAN)
    assert world.review(pull).verdict == "commented"


def test_a_huge_data_file_is_never_loaded(world, monkeypatch):
    blobs, loaded = Repository.blobs, []

    def watched(repo, oids):
        found = blobs(repo, oids)
        loaded.extend(map(len, found.values()))
        return found

    monkeypatch.setattr(Repository, "blobs", watched)
    assert world.review_locally(BUGGY | {"rows.csv": "1,2,3\n" * 500_000}).code == 1
    assert max(loaded) < 10_000


def test_a_small_edit_to_a_large_data_file_is_read_and_a_manifest_is_never_data(world):
    rows = "".join(f"{number},2,3\n" for number in range(50_000))
    world.repo.commit({"rows.csv": rows})
    pull = world.github.open_pull({"rows.csv": rows + "bug(1)\n", "package.json": rows + "bug(2)\n"})
    assert len(world.review(pull).issues) == 2


def test_deleted_files_give_way_to_the_code_that_stays(world):
    gone = {f"old/m{number}.py": functions(1_000, f"old{number}") for number in range(10)}
    world.repo.commit(gone | {"small.py": functions(2)})
    pull = world.github.open_pull(BUGGY | dict.fromkeys([*gone, "small.py"]))
    assert world.review(pull, token_budget=60_000).verdict == "changes_requested"
    diff = {path: lines for call in world.finder_calls for path, lines in diff_of(call.prompt).items()}
    assert "-    return a + 1" in diff["small.py"]
    assert ("-def old9_0(a):" in diff["old/m9.py"], "-    return a + 0" in diff["old/m9.py"]) == (True, False)

    pull.push(CLEAN)
    assert world.review(pull, token_budget=60_000).verdict == "commented"
    assert "no room to read a deleted file" in body_of(pull)
    world.models.calls.clear()
    assert world.review(pull).verdict == "approved"
    assert any("-def old9_999(a):" in call.prompt for call in world.finder_calls)


def test_generated_source_that_nobody_marked_is_read_apart_and_its_cost_is_named(world):
    generated = "// Code generated by a tool. DO NOT EDIT.\n" + "var x = 1\n" * 6_000 + "bug(1)\n"
    pull = world.github.open_pull(CLEAN | {"api/types.go": generated})
    assert world.review(pull).verdict == "changes_requested"
    assert sorted(list(diff_of(call.prompt)) for call in world.finder_calls) == [["api/types.go"], ["app.py"]]
    assert re.search(r"looks generated took about \d+,\d+ tokens", body_of(pull))
    assert "`api/types.go`. To skip a file, list it in `exclude`" in body_of(pull)


def test_a_change_past_the_budget_has_its_hand_written_code_reviewed_first(world):
    bulk = {"a.min.js": "a();" * 50_000, "big.py": "bug(2)\n" + functions(10_000), "docs.md": APP}
    pull = world.github.open_pull(BUGGY | bulk)
    done = world.review(pull, token_budget=80_000)
    assert (done.verdict, len(done.issues), pull.decision) == ("incomplete", 2, "blocked")
    assert "**Not reviewed:** `a.min.js`, `big.py`. The whole review needs" in body_of(pull)
    assert not [call for call in world.models.calls if "a();a();" in call.prompt]


def test_a_guideline_imports_only_text_and_within_a_budget(world):
    imports = {
        "mock.png": b"\x89PNG\0" * 250_000,
        "long.md": "Be brief.\n" * 100_000,
        "short.md": "Be kind.\n",
    }
    world.repo.commit(imports | {"CLAUDE.md": "See @mock.png @long.md @short.md\n"})
    pull = world.github.open_pull(CLEAN)
    assert world.review(pull).verdict == "approved"
    (call,) = world.models.calls
    assert ("Be kind." in call.prompt, "PNG" in call.prompt, len(call.prompt) < 110_000) == (
        True,
        False,
        True,
    )
    assert "`mock.png` was not read, since it is not text" in body_of(pull)
    assert "`long.md` was cut to 99," in body_of(pull)
