"""Quotes become lines, evidence is checked against git, and suggestions fit."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pr_verdict.findings import Place
from pr_verdict.review.quotes import Haystack, line_of_words
from pr_verdict.review.replies import parse_location
from pr_verdict.review.suggestions import fit
from standins.reviewer import candidate, claims_of, ruling
from standins.world import APP, BUGGY

CODE_LINE = st.lists(st.sampled_from(["a", "b(", ")", " ", "\t", "+", "-", "é"]), max_size=6).map("".join)


def ground(world, files, **fields):
    world.reviewer.find = [candidate(**({"location": "app.py:6", "quote": "bug(items)"} | fields))]
    (issue,) = world.review_locally(files, "--format", "json").issues
    return issue


@settings(max_examples=800)
@given(st.lists(CODE_LINE, min_size=1, max_size=12), st.data())
def test_any_run_of_lines_is_found_however_it_is_spaced(lines, data):
    filled = [index for index, line in enumerate(lines) if line.strip()] or [None]
    first, last = sorted(
        data.draw(st.lists(st.sampled_from(filled), min_size=2, max_size=2)), key=lambda i: i or 0
    )
    if first is None:
        assert Haystack(lines).matches("\n".join(lines)) == []
        return
    quote = data.draw(st.sampled_from(["\n", "\r\n", " ", "\n    "])).join(lines[first : last + 1])
    matches = Haystack(lines).matches(quote)
    assert (first, last, 0, 0, True) in matches
    for match in matches:
        assert "".join(quote.split()) in "".join("".join(lines[match.first : match.last + 1]).split())


@settings(max_examples=500)
@given(st.text(), st.text(), st.lists(CODE_LINE))
def test_no_text_crashes_the_parsers(first, second, lines):
    place = parse_location(first)
    assert 0 <= place.start <= place.end
    assert 0 <= line_of_words(first, second) <= second.count("\n") + 1
    for match in Haystack(lines).matches(first[:2]):
        assert isinstance(fit(second, lines[match.first : match.last + 1], match), str)


@pytest.mark.parametrize(
    ("location", "place"),
    [
        ("a/b.py:10-20", Place("a/b.py", 10, 20)),
        ("`b.py:7`", Place("b.py", 7, 7)),
        ("b.py#L3-L4", Place("b.py", 3, 4)),
        ("b.py:12:5", Place("b.py", 12, 12)),
        ("b.py: 9 – 4", Place("b.py", 4, 9)),
        ("b.py:3, 8", Place("b.py", 3, 3)),
        ("a:1.py:2", Place("a:1.py", 2, 2)),
        ("my file.py", Place("my file.py")),
    ],
)
def test_locations_as_tools_write_them(location, place):
    assert parse_location(location) == place


@pytest.mark.parametrize(
    ("fields", "location"),
    [
        ({"location": "b/app.py:400"}, "app.py:6-6"),
        ({"location": "wrong.py:1"}, "app.py:6-6"),
        ({"quote": "-    return items[1]\n+    return bug(items)"}, "app.py:6-6"),
        ({"quote": "```python\ndef step_1(items):\n  return bug( items )\n```"}, "app.py:5-6"),
        ({"quote": "return bug(items)\n...\ndef step_3(items):"}, "app.py:6-13"),
        ({"quote": "(items)", "location": "app.py:40"}, "app.py:6-6"),
        ({"quote": "(items)", "location": "app.py:41"}, "app.py:41-41"),
        ({"quote": "# Widgets", "location": "README.md:9"}, "README.md:1-1"),
    ],
)
def test_the_quote_decides_the_lines(world, fields, location):
    issue = ground(world, BUGGY, **fields)
    assert (issue["location"], issue.get("doubt")) == (location, None)


def test_accents_match_however_they_are_composed(world):
    world.repo.commit({"CLAUDE.md": "No cafe\u0301 in the code."})
    fields = {"quote": "bug('café')", "reason": "CLAUDE.md", "evidence": "No café in the code."}
    assert "doubt" not in ground(world, {"app.py": "bug('cafe\u0301')\n"}, **fields)


def test_a_rule_may_be_cited_as_it_renders():
    assert line_of_words("Per the guide, sign commits", "# A\nPer [the guide](docs/a.md), sign commits") == 2


def test_of_two_changed_matches_the_nearer_is_taken(world):
    twice = {"app.py": BUGGY["app.py"].replace("items[9]", "bug(items)")}
    assert ground(world, twice, location="app.py:35")["location"] == "app.py:38-38"


@pytest.mark.parametrize(
    ("reason", "evidence", "holds"),
    [
        ("CLAUDE.md", "never call bug directly", True),
        ("CLAUDE.md", 'CLAUDE.md says "Never call `bug` directly."', True),
        ("CLAUDE.md", "Never call … in production", True),
        ("CLAUDE.md", "Always write tests first", False),
        ("CLAUDE.md", "Docs use short sentences", False),
        ("CLAUDE.md", "A rule that the change adds", False),
        ("CLAUDE.md", "bug", False),
        ("code comments", "Items may be empty here", True),
        ("code comments", "Items are never empty", False),
        ("git history", "Undoes COMMIT", True),
        ("git history", "Undoes 1234567890ab", False),
        ("git history", "", False),
    ],
)
def test_evidence_must_be_where_it_is_said_to_be(world, reason, evidence, holds):
    comment = "# Items may be\n# empty here.\n"
    rules = {
        "CLAUDE.md": "# Rules\n\n**Never** call `bug`\ndirectly in production.",
        "docs/CLAUDE.md": "Docs use short sentences.",
    }
    commit = world.repo.commit(rules | {"app.py": comment + APP}, "Guard against empty lists")
    files = {
        "app.py": comment + BUGGY["app.py"],
        "docs/a.md": "Hi",
        "AGENTS.md": "A rule that the change adds",
    }
    issue = ground(world, files, reason=reason, evidence=evidence.replace("COMMIT", commit[:10]))
    assert ("doubt" not in issue) == holds


@pytest.mark.parametrize(
    ("lines", "quote", "suggestion", "expected"),
    [
        (["    a = f(x)"], "    a = f(x)", "    a = g(x)", "    a = g(x)"),
        (["    a = f(x)"], "a = f(x)", "a = g(x)", "    a = g(x)"),
        (["    a = f(x)  # why"], "a = f(x)", "a = g(x)", "    a = g(x)  # why"),
        (["    return int(len(x))"], "len(x)", "len(set(x))", ""),
        (["    int(len(x))"], "int(len(x)", "int(len(set(x))", ""),
        (["    a = f(x)"], "f(x)", "    b = g(x)", ""),
        (["    a = f(x) + 1"], "f(x)", "a = g(x) + 1", "    a = g(x) + 1"),
        (["    f(x)"], "f(x)", "if x:\n    f(x)", "    if x:\n        f(x)"),
        (["    f(x)"], "f(x)", "if x:\n        f(x)", "    if x:\n        f(x)"),
        (["\tf(x)"], "f(x)", "lock()\nf(x)", "\tlock()\n\tf(x)"),
        (["    f(x)"], "    f(x)", "f(x)", "f(x)"),
        (["    f(x)"], "f(x)", "```python\ng(x)\n```", ""),
        (["```sh", "ls", "```"], "```sh\nls\n```", "```sh\nls -l\n```", "```sh\nls -l\n```"),
        (["    f(x)"], "f(x)", "    f(x)\n", ""),
        (["a", "b", "c"], "a\n...\nc", "d", ""),
    ],
)
def test_a_suggestion_becomes_whole_lines(lines, quote, suggestion, expected):
    (match,) = Haystack(lines).matches(quote)
    assert fit(suggestion, lines, match) == expected


@pytest.mark.parametrize(
    "rulings",
    [
        lambda a, b: [ruling(a)],
        lambda a, b: [ruling(a), ruling(a)],
        lambda a, b: [ruling(a, "duplicate", duplicate_of=2), ruling(b, "duplicate", duplicate_of=1)],
        lambda a, b: [ruling(a, "false_positive"), ruling(b, "duplicate", duplicate_of=1)],
        lambda a, b: [ruling(a), ruling(b, "duplicate", duplicate_of=7)],
    ],
    ids=["left out", "twice", "a cycle", "of a rejected claim", "of no claim"],
)
def test_rulings_that_would_lose_a_claim_are_a_failed_call(world, rulings):
    def verify(call):
        """It has nothing to say when it is asked again about one claim."""
        claims = claims_of(call.prompt)
        return rulings(*claims) if len(claims) == 2 else []

    world.reviewer.verify = verify
    assert world.review_locally(BUGGY | {"other.py": "bug(2)\n"}).code == 2


def test_a_grounded_duplicate_speaks_for_an_ungrounded_claim(world):
    world.reviewer.find = [candidate("app.py:6", "misquoted()"), candidate("app.py:6", "bug(items)")]
    world.reviewer.rule = lambda c, _: ruling(c) if c.number == 1 else ruling(c, "duplicate", duplicate_of=1)
    assert world.review(world.github.open_pull(BUGGY)).verdict == "changes_requested"


def test_the_verifier_sees_the_code_that_the_finder_asked_for(world):
    world.repo.commit(
        {"lib/far.py": "def distant_helper():\n    return 'the proof'\n", ".env": "distant_helper=s3cret"}
    )
    ground(world, BUGGY, look_up=["distant_helper", ".env"])
    assert "the proof" not in world.finder_calls[0].prompt
    assert "the proof" in world.verifier_calls[0].prompt
    assert "s3cret" not in world.verifier_calls[0].prompt


def test_a_removed_underline_is_not_taken_for_a_diff_mark(world):
    world.repo.commit({"guide.rst": "Usage\n-----\n\nSee Usage.\n"})
    issue = ground(world, {"guide.rst": "Read Usage.\n"}, location="guide.rst:9", quote="Usage\n-----")
    assert issue["location"] == "guide.rst:1-2"


PAYMENT = """def pay(account, amount):
    log("Paying the customer's invoice", account.id)
    account.balance -= amount
    send(account.id, amount, currency="EUR", retries=3)
"""


@pytest.mark.parametrize(
    ("quote", "first", "last"),
    [
        ("send(account.id, ..., retries=3)", 4, 4),
        ("send(account.id, amount, …)", 4, 4),
        ("log(“Paying the customer’s invoice”, account.id)", 2, 2),
        ("send(account.id, amount, currency='EUR', retries=3)", 4, 4),
        ("def pay(account, amount):\n    account.balance -= amount", 1, 3),
        ("3: account.balance -= amount", 3, 3),
        ("account.balance -= amount;", 3, 3),
        ("send(account.id, amount, retries=3)", 4, 4),
        ("account.balance -= amout\nsend(account.id, amount, curency='EUR', retries=3)", 3, 4),
        ("", 3, 3),
    ],
)
def test_a_confirmed_finding_blocks_if_it_can_be_placed_and_shows_gits_text(world, quote, first, last):
    world.reviewer.find = [candidate("pay.py:3", quote, priority="P0", suggestion="pass")]
    done = world.review(world.github.open_pull({"pay.py": PAYMENT}))
    (issue,) = done.issues
    assert (done.verdict, issue["location"]) == ("changes_requested", f"pay.py:{first}-{last}")
    assert issue["quote"] == "\n".join(PAYMENT.splitlines()[first - 1 : last])
    assert not (quote and issue["suggestion"])


@pytest.mark.parametrize("quote", ["db.execute(query)", "account.owner = new_owner", "a ... t", "..."])
def test_a_quote_like_nothing_in_the_file_blocks_nowhere(world, quote):
    world.reviewer.find = [candidate("pay.py:3", quote)]
    assert world.review(world.github.open_pull({"pay.py": PAYMENT})).verdict == "commented"
    local = world.review_locally({"pay.py": PAYMENT})
    assert (local.code, "This does not block" in local.out) == (0, True)


def test_of_a_very_long_line_only_the_quoted_part_is_kept(world):
    line = "a();" * 200 + "bug( items );" + "b();" * 200
    assert ground(world, {"app.py": line + "\n"})["quote"] == "bug( items )"


@pytest.mark.parametrize(
    ("rules", "cited", "holds"),
    [
        ("- 禁止使用浮点数，金额以分为单位", "禁止使用浮点数", True),
        ("- 禁止使用浮点数", "规则：“禁止浮点”", False),
        ("規則\n\n副作用禁止です", "「副作用禁止」と書いてあります", True),
        ("# Rules\n\n1. No eval.\n", "No eval", True),
        ("# Rules\n\nNo evaluation at import.\n", "No eval", False),
    ],
)
def test_a_short_rule_that_is_cited_exactly_blocks(world, rules, cited, holds):
    world.repo.commit({"CLAUDE.md": rules})
    assert ("doubt" not in ground(world, BUGGY, reason="CLAUDE.md", evidence=cited)) == holds


@pytest.mark.parametrize("priority", ["P0", "P1"])
def test_a_pressing_finding_confirmed_as_if_out_of_ten_is_a_malformed_reply(world, priority):
    world.reviewer.find = [candidate("app.py:6", "bug(items)", priority=priority)]
    world.reviewer.rule = lambda claim, _: ruling(claim, severity=9)
    done = world.review(world.github.open_pull(BUGGY))
    assert (done.verdict, "as if out of ten" in done.errors[0]) == ("incomplete", True)

    world.reviewer.rule = lambda claim, call: ruling(
        claim, severity=9 if call.model == "gemini-helium" else 90
    )
    assert world.review(world.github.open_pull(BUGGY)).verdict == "changes_requested"


@pytest.mark.parametrize("depth", ["quick", "standard"])
def test_a_finder_that_scores_out_of_ten_gets_no_pass(world, depth):
    world.reviewer.find = [candidate("app.py:6", "bug(items)", priority="P0", severity=9)]
    assert world.review(world.github.open_pull(BUGGY), depth=depth).verdict == "changes_requested"


@pytest.mark.parametrize("is_ever_answered", [True, False])
def test_a_claim_that_the_verifier_skips_is_asked_alone_and_costs_no_other(world, is_ever_answered):
    def verify(call):
        claims = claims_of(call.prompt)
        is_alone = len(claims) == 1 and is_ever_answered
        return [ruling(claim) for claim in claims if is_alone or "bug(4)" not in claim.title]

    world.reviewer.verify = verify
    pull = world.github.open_pull({"many.py": "".join(f"bug({number})\n" for number in range(10))})
    done = world.review(pull)
    assert [len(claims_of(call.prompt)) for call in world.verifier_calls][:2] == [10, 1]
    assert (len(done.issues), done.verdict) == (
        (10, "changes_requested") if is_ever_answered else (9, "incomplete")
    )
    assert pull.decision == "blocked"
