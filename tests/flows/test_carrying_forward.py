"""A verdict carried from one commit to the next is the verdict of a full review."""

import hashlib

import pytest

from standins.reviewer import candidate, claims_of, diff_of, find_marked, ruling
from standins.world import APP, BUGGY, CLEAN
from tests.flows.draft import deployment, library

SECRET = "hunter2hunter2"
OTHER = {"other.py": "x = 1\n"}
# More than a re-review has room to show, in small pieces that look much like any push.
BALLAST = {f"ballast/{n}.py": "def work(a, b):\n    return a\n" * 3 for n in range(120)}
CALLER = "".join(f"setting_{n} = {n}\n" for n in range(150)) + "call_1 = helper_0(1)\n"


def verdicts(world, pull):
    """Of the push, and of a full review of the same commit."""
    return world.review(pull).verdict, world.review(world.github.open_pull(head=pull.head)).verdict


def by_disposition(earlier, new="confirmed"):
    return lambda claim, _: ruling(claim, earlier if claim.is_earlier else new)


@pytest.mark.parametrize("ballast", [{}, BALLAST], ids=["small", "large"])
@pytest.mark.parametrize("header", ["def assistant(a):  # was helper_0", "def helper_0(a, b):"])
def test_a_push_is_read_with_the_parts_of_the_change_that_it_breaks(observed, header, ballast):
    files = {"helper.py": "def helper_0(a):\n    return a\n", "use.py": CALLER}
    pull = observed.reviewed(files | ballast)
    pull.push({"helper.py": f"{header}\n    return a\n"})
    assert (pull.decision, verdicts(observed, pull)) == ("approved", ("changes_requested",) * 2)


def test_a_push_is_set_apart_from_what_passed_and_most_of_a_large_change_is_not_sent(world):
    pull = world.reviewed({"helper.py": "def helper_0(a):\n    return a\n", "use.py": CALLER} | BALLAST)
    pull.push({"helper.py": "def renamed(a):\n    return a\n"})
    world.review(pull)
    (call,) = world.models.calls
    assert list(diff_of(call.prompt)) == ["helper.py", "use.py"]
    assert "-def helper_0(a):\n+def renamed(a):" in call.prompt.partition("<edits-")[2]
    assert "Report only the defects that these edits cause" in call.prompt
    assert 0 < call.prompt.partition("<passed-")[2].count("=== ballast/") < len(BALLAST) / 2


def test_a_finding_may_quote_lines_that_only_an_earlier_push_had(world):
    pull = world.reviewed({"new.py": "check_access(user)\nserve(user)\n"})
    pull.push({"new.py": "serve(user)\n"})
    world.reviewer.find = [candidate("new.py:1", "check_access(user)")]
    (issue,) = world.review(pull).issues
    assert (pull.decision, issue["quote"]) == ("blocked", "serve(user)")


@pytest.mark.parametrize("closed_by", ["reply", "dismissal", "nobody"])
def test_another_defect_on_the_same_line_is_a_finding_of_its_own(world, closed_by):
    pull = world.reviewed(BUGGY)
    world.reviewer.rule = by_disposition("false_positive" if closed_by == "reply" else "confirmed")
    if closed_by != "nobody":
        world.reply(
            pull, pull.threads[0], "It is checked." if closed_by == "reply" else "/verdict dismiss Fine"
        )
        assert pull.status.state == "success"
    world.reviewer.find = [
        candidate("app.py:6", "return bug(items)", description="It injects SQL.", severity=98)
    ]
    done = world.say(pull, "/verdict full")
    assert (done.issues[0]["description"], pull.decision, pull.status.state) == (
        "It injects SQL.",
        "blocked",
        "failure",
    )


@pytest.mark.parametrize("repair", ["items[1] + 1", "items[1]"])
def test_a_dismissal_does_not_follow_its_text_to_another_function(world, repair):
    pull = world.reviewed(BUGGY)
    world.say(pull, "/verdict dismiss F1 That step is dead code")
    pull.push({"app.py": APP.replace("items[1]\n", f"{repair}\n").replace("items[9]", "bug(items)")})
    world.reviewer.rule = lambda claim, _: ruling(claim)
    assert [(issue["id"], issue["location"]) for issue in world.review(pull).issues] == [
        ("F2", "app.py:38-38")
    ]
    assert "Do not repeat" not in world.finder_calls[0].prompt


@pytest.mark.parametrize("undo", [None, "pass\n"], ids=["reverted", "gutted"])
def test_a_fixed_finding_reopens_when_its_fix_in_another_file_goes(world, undo):
    pull = world.reviewed(BUGGY)
    world.reviewer.find = []
    world.reviewer.rule = lambda claim, call: ruling(
        claim, "fixed" if "+assert" in call.prompt else "confirmed"
    )
    for files in ({"guard.py": "assert items\n"}, {"README.md": "# Docs\n"}):
        pull.push(files)
        assert world.review(pull).verdict == "approved"
    assert len(world.verifier_calls) == 1
    pull.push({"guard.py": undo})
    assert ([issue["id"] for issue in world.review(pull).issues], pull.decision) == (["F1"], "blocked")


def test_a_withdrawn_finding_reopens_when_the_base_takes_away_what_bore_the_reply_out(world):
    world.repo.commit({"guard.py": "def check_amounts(rows):\n    assert rows\n"})
    pull = world.reviewed(BUGGY)
    world.reviewer.find = []
    world.reviewer.rule = lambda claim, call: ruling(
        claim, "false_positive" if "\n    assert rows" in call.prompt else "confirmed"
    )
    assert world.reply(pull, pull.threads[0], "See `check_amounts`.").verdict == "approved"
    pull.move_base({"guard.py": "def check_amounts(rows):\n    pass\n"})
    pull.merge_base_in()
    assert world.review(pull).verdict == "changes_requested"


@pytest.mark.parametrize("with_rebase", [False, True])
def test_an_edit_that_moves_to_a_block_that_looks_the_same_is_read(observed, with_rebase):
    observed.repo.commit({"deploy.yml": deployment()})
    pull = observed.reviewed({"deploy.yml": deployment("staging")})
    top = "# Stages\n" * 11 if with_rebase else ""  # as many lines as lie between the two blocks
    if with_rebase:
        pull.move_base({"deploy.yml": top + deployment()})
    pull.force_push(
        observed.repo.commit({"deploy.yml": top + deployment("production")}, parent=pull.base_tip)
    )
    assert (pull.decision, verdicts(observed, pull)) == ("approved", ("changes_requested",) * 2)


@pytest.mark.parametrize("is_merged_in", [True, False])
def test_a_file_that_is_no_longer_marked_generated_is_read(world, is_merged_in):
    world.repo.commit({".gitattributes": "gen.py linguist-generated\n"})
    pull = world.reviewed(CLEAN | {"gen.py": "bug(1)\n"})
    pull.move_base({".gitattributes": ""})
    if is_merged_in:
        pull.merge_base_in()
    assert (pull.decision, world.review(pull).verdict) == ("approved", "changes_requested")


@pytest.mark.parametrize(
    "base_work",
    [
        {"library.py": "def renamed(a):\n    return a\n"},
        {"library.py": "def shared_0(a):\n    return None\n"},
        {"library.py": None},
        {"library.py": None, "moved.py": library(False)},
        {"caller.py": "from app import step_1\n\nstep_1([])\n"},
    ],
    ids=["renamed", "rewritten", "deleted", "moved", "a new caller"],
)
def test_a_base_merge_that_changes_related_code_is_read(world, base_work):
    world.repo.commit({"library.py": library(False)})
    change = "from library import shared_0\n" + APP.replace("items[1]\n", "shared_0(items)\n")
    pull = world.reviewed({"app.py": change})
    pull.move_base(base_work)
    pull.merge_base_in()
    world.review(pull)
    (call,) = world.models.calls
    assert "shared_0" in "".join(diff_of(call.prompt)["app.py"])
    assert f"=== {list(base_work)[-1]}" in call.prompt.partition("<edits-")[2]


def test_a_fix_that_a_base_merge_brings_lifts_the_block(observed):
    observed.repo.commit({"library.py": library(True)})
    pull = observed.reviewed({"use.py": "call_1 = shared_0(1)\n"})
    pull.move_base({"library.py": library(False)})
    pull.merge_base_in()
    assert (pull.decision, verdicts(observed, pull)) == ("blocked", ("approved",) * 2)


def test_the_bases_edits_are_sent_without_their_secrets(world):
    world.repo.commit({"library.py": library(False)})
    pull = world.reviewed({"use.py": "shared_0(1)\n"})
    pull.move_base({"library.py": 'def shared_0(a):\n    password = "hunter2hunter2"\n    return 1\n'})
    pull.merge_base_in()
    world.review(pull)
    assert "+    return 1" in world.models.calls[0].prompt
    assert "hunter2" not in world.models.calls[0].prompt


def test_a_rebase_over_unrelated_work_costs_no_call_whatever_became_of_the_findings(world):
    pull = world.reviewed(BUGGY | {"fixed.py": "bug(2)\n", "dismissed.py": "bug(3)\n"})
    world.say(pull, "/verdict dismiss F2 Fine")
    pull.push({"fixed.py": "good(2)\n"})
    world.review(pull)
    for work in ({"app.py": APP + "def step_12(items):\n    return items[12]\n"}, {"notes.txt": "Hello\n"}):
        world.models.calls.clear()
        pull.move_base(work)
        pull.rebase()
        assert ([issue["id"] for issue in world.review(pull).issues], world.models.calls) == (["F1"], [])


def test_an_open_finding_keeps_its_evidence_while_many_others_come_and_go(world):
    world.repo.commit({"CLAUDE.md": "Never add one to an item."})
    cited = candidate("app.py:6", "items[1] + 1", reason="CLAUDE.md", evidence="Never add one to an item")
    world.reviewer.find = [cited]
    pull = world.reviewed(CLEAN)

    def wordy(call):
        return [found | {"description": noise(found["quote"])} for found in find_marked(call)]

    world.reviewer.find = wordy
    for push in range(4):
        numbers = range(push * 50, push * 50 + 50) if push < 3 else ()
        pull.push({"many.py": "".join(f"bug({number})\n" for number in numbers)})
        done = world.review(pull)
    (issue,) = done.issues
    assert (issue["id"], issue["evidence"], issue["description"]) == (
        "F1",
        cited["evidence"],
        cited["description"],
    )
    assert pull.decision == "blocked"


def noise(seed):
    """A thousand characters that do not compress."""
    return "".join(hashlib.sha256(f"{seed}{n}".encode()).hexdigest() for n in range(15))


@pytest.mark.parametrize(
    ("files", "location", "quote", "push"),
    [
        (CLEAN | OTHER, "app.py:5", "def step_1(items):", {"app.py": APP}),
        (CLEAN | OTHER, "app.py:46", "return items[11]", {"app.py": APP}),
        (CLEAN | OTHER, "app.py:46", "return items[11]", {"other.py": None}),
        (CLEAN, "app.py:5", "def step_1(items):", {"app.py": APP + "x = 1\n"}),
        (CLEAN | OTHER, "app.py:6", "-    return items[1]\n\n", {"app.py": APP}),
    ],
    ids=["its file", "its file, outside the diff", "the file that caused it", "its hunk", "a removal"],
)
def test_a_rejected_finding_closes_once_what_it_rested_on_leaves_the_change(
    world, files, location, quote, push
):
    world.reviewer.find = [candidate(location, quote)]
    pull = world.reviewed(files)
    pull.push(push)
    world.reviewer.find, world.reviewer.rule = [], by_disposition("false_positive")
    assert (pull.decision, world.review(pull).verdict) == ("blocked", "approved")


def test_a_repeat_that_is_confirmed_keeps_its_finding_open(world):
    pull = world.reviewed(BUGGY)
    pull.push({"app.py": APP.replace("items[1]\n", "bug(list(items))\n")})

    def rule(claim, call):
        assert len(claims_of(call.prompt)) == 2
        return (
            ruling(claim, severity=30) if claim.is_earlier else ruling(claim, "duplicate", 90, duplicate_of=1)
        )

    world.reviewer.rule = rule
    (issue,) = world.review(pull).issues
    assert (issue["id"], issue["quote"]) == ("F1", "    return bug(list(items))")


def sent(world):
    return "\n".join(call.prompt for call in world.models.calls)


def test_a_guard_above_the_line_lifts_the_block_whichever_word_the_verifier_uses(world):
    pull = world.reviewed(BUGGY)
    pull.push({"app.py": APP.replace("return items[1]\n", "assert items\n    return bug(items)\n")})
    world.reviewer.find, world.reviewer.rule = [], lambda claim, _: ruling(claim, "false_positive")
    first = world.review(pull).verdict
    world.reviewer.rule = lambda claim, _: ruling(claim, "fixed")
    assert (first, world.say(pull, "/verdict full").verdict) == ("approved", "approved")


def test_a_repair_that_leaves_something_slight_lifts_the_block(world):
    pull = world.reviewed(BUGGY)
    pull.push({"app.py": APP.replace("items[1]\n", "bug(items or [0])\n")})
    world.reviewer.find, world.reviewer.rule = [], lambda claim, _: ruling(claim, "confirmed", 55)
    assert world.review(pull).verdict == "approved"


def test_a_finding_closes_when_its_file_is_excluded_and_then_deleted(world):
    pull = world.reviewed(CLEAN | {"vendor/x.py": "bug(1)\n"})
    pull.push({"vendor/x.py": None})
    assert world.review(pull, exclude="vendor/").verdict == "approved"


def test_a_skipped_claim_is_asked_again_beside_the_dismissed_finding_that_it_repeats(world):
    pull = world.reviewed(BUGGY | OTHER)
    world.say(pull, "/verdict dismiss F1 Dead code")
    world.reviewer.find = [
        candidate("other.py:1", "x = 1", title="Noise"),
        candidate("app.py:6", "return bug(items)", title="Again", description="In other words."),
    ]

    def verify(call):
        claims = claims_of(call.prompt)
        if noise := [claim for claim in claims if claim.title == "Noise"]:
            return [ruling(noise[0], "false_positive")]
        earlier = [claim.number for claim in claims if claim.is_earlier]
        return [
            ruling(claims[-1], "duplicate", 90, duplicate_of=earlier[0]) if earlier else ruling(claims[-1])
        ]

    world.reviewer.verify = verify
    assert world.say(pull, "/verdict full").verdict == "commented"


@pytest.mark.parametrize(
    "quote", ["", "def connect():\n    ...\n    return login(password)"], ids=["none", "elided"]
)
def test_a_quote_does_not_unmask_a_secret_in_an_untouched_file(world, quote):
    world.repo.commit({"db.py": f'def connect():\n    password = "{SECRET}"\n    return login(password)\n'})
    world.reviewer.find = [candidate("db.py:1-3", quote, title="Breaks", description="It breaks.")]
    pull = world.github.open_pull({"use.py": "from db import connect\n\nconnect(1)\n"})
    done = world.review(pull)
    assert "def connect" in world.finder_calls[0].prompt and SECRET not in world.finder_calls[0].prompt
    places = {"model": sent(world), "issues": str(done.issues), "review": pull.summaries[-1].body}
    assert [name for name, text in places.items() if SECRET in text] == []


def test_a_push_that_moves_a_file_out_of_an_excluded_place_does_not_send_what_it_dropped(world):
    rows = "".join(f"sample_{n},{n}\n" for n in range(20))
    world.inputs["exclude"] = "private/"
    pull = world.reviewed(CLEAN | {"private/rows.csv": rows + "Jane Customer,4111\n"})
    pull.push({"private/rows.csv": None, "rows.csv": rows})
    world.review(pull)
    assert "Jane Customer" not in sent(world)


def test_a_base_edit_next_to_the_change_is_sent_without_its_secrets(world):
    top = "import os\n\n"
    body = "first = 1\nsecond = 2\nthird = 3\n"
    world.repo.commit({"conf.py": top + body})
    pull = world.reviewed({"conf.py": top + body.replace("3", "4")})
    added = f'password = "{SECRET}"\n' + "".join(f"n_{n} = {n}\n" for n in range(30))
    pull.move_base({"conf.py": top + added + body})
    pull.merge_base_in()
    world.review(world.github.open_pull(head=pull.head))
    assert SECRET not in sent(world), "a full review"
    world.review(pull)
    assert SECRET not in sent(world)


@pytest.mark.parametrize(
    ("line", "quote"),
    [
        ("eval(request.args['q'])", "eval(...)"),
        ("return bug(items)", "return bug(items)  # crashes when empty"),
        (
            "rows = database.execute('SELECT * FROM t WHERE id=' + name, timeout=30).fetchall()",
            "execute('SELECT * FROM t WHERE id=' + nme",
        ),
    ],
    ids=["short elision", "annotated", "part of a line with a slip"],
)
def test_a_confirmed_p0_at_the_right_line_blocks(world, line, quote):
    world.reviewer.find = [candidate("new.py:1", quote, priority="P0", severity=98)]
    pull = world.github.open_pull({"new.py": line + "\n"})
    world.review(pull)
    assert pull.status.state == "failure"


def test_a_push_of_only_an_oversized_file_is_incomplete_and_names_it(world):
    pull = world.reviewed(CLEAN)
    pull.push({"big.py": "x = 1\n" * 8_500_000})
    done = world.review(pull)
    assert (done.verdict, "big.py" in pull.summaries[-1].body) == ("incomplete", True)


def test_a_rebase_over_another_directorys_guideline_makes_no_call(world):
    pull = world.reviewed(CLEAN)
    pull.move_base({"mobile/CLAUDE.md": "Use Swift six everywhere.\n"})
    pull.rebase()
    world.review(pull)
    assert len(world.models.calls) == 0


FILL = "".join(f"    key_{n}: {n}\n" for n in range(10))
STEPS = "".join(f"    total += {n}\n" for n in range(10))


@pytest.mark.parametrize(
    ("base", "change", "path", "old", "new"),
    [
        (
            {"d.yml": f"staging:\n{FILL}    protect: true\n"},
            {"d.yml": f"staging:\n{FILL}    protect: false\n"},
            "d.yml",
            "staging:",
            "production:",
        ),
        (
            {"lib.py": "@admin_only\ndef wipe_all(a):\n    return a\n"},
            {"use.py": "from lib import wipe_all\n\nwipe_all(1)\n"},
            "lib.py",
            "@admin_only\n",
            "",
        ),
        (
            {"v.py": f"@admin_only\ndef view(total):\n{STEPS}    return total\n"},
            {"v.py": f"@admin_only\ndef view(total):\n{STEPS}    return wipe(total)\n"},
            "v.py",
            "@admin_only\n",
            "",
        ),
        (
            {"lib.py": "class Account:\n    owner: str\n    cents: int\n"},
            {"use.py": "from lib import Account\n\nAccount('a', 1)\n"},
            "lib.py",
            "    cents: int\n",
            "    cents: int\n    bank: str\n",
        ),
    ],
    ids=["yaml header", "callee decorator", "own decorator", "new field"],
)
def test_a_base_merge_that_changes_what_the_model_was_shown_is_read(world, base, change, path, old, new):
    world.repo.commit(base)
    pull = world.github.open_pull(change)
    world.review(pull)
    assert old in sent(world), "was never shown"
    world.models.calls.clear()
    pull.move_base({path: base[path].replace(old, new)})
    pull.merge_base_in()
    world.review(pull)
    assert world.models.calls


@pytest.mark.parametrize("how", ["landed on the base", "became binary"])
def test_a_finding_is_rechecked_when_its_file_leaves_without_a_text_edit(world, how):
    pull = world.reviewed(BUGGY | OTHER)
    if how == "became binary":
        pull.push({"app.py": b"\0\1" * 99})
    else:  # as when the pull request below it in a stack is merged
        pull.move_base(BUGGY)
        pull.merge_base_in()
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive")
    world.review(pull)
    assert (len(world.verifier_calls), pull.status.state) == (1, "success")
