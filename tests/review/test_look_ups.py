"""The verifier asks for code, and is asked again."""

import pytest

from pr_verdict.repo import search
from standins.reviewer import candidate, claims_of, ruling
from standins.world import BUGGY, CLEAN

FAR = """class Till:
    def refund(self, cents):
        return "the proof"


def unrelated():
    return MAGIC_42
"""
PADDING = "".join(f"filler_{number} = {number}\n" for number in range(400))


def asking_for(*names, times=1):
    def rule(claim, call):
        rule.asked += 1
        return ruling(claim, "undecided", 50, look_up=list(names)) if rule.asked <= times else ruling(claim)

    rule.asked = 0
    return rule


def choices(call):
    return call.schema["items"]["properties"]["disposition"]["enum"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("refund", "the proof"),
        ("Till.refund", "the proof"),
        ("lib/far.py", "MAGIC_42"),
        ("lib/far.py:2-3", "the proof"),
        ("lib/far.py:unrelated", "MAGIC_42"),
        (r"/MAGIC_\d+/", "MAGIC_42"),
        ("/THE PROOF/i", "the proof"),
        ("base:old.py", "what it was"),
        ("base:old.py:gone", "what it was"),
        ("base:old.py:400-402", "what it was"),
    ],
)
def test_each_form_of_look_up_is_fetched(world, name, expected):
    old = "def gone():\n" + "    pass\n" * 4 + "    return 'what it was'\n" + "    pass\n" * 4
    padding = PADDING if ":400" in name else ""
    world.repo.commit({"lib/far.py": FAR, "old.py": padding + old})
    world.reviewer.rule = asking_for(name)
    done = world.review_locally(
        BUGGY | {"old.py": padding + "# Retired.\n" + old} if "base" in name else BUGGY
    )
    first, second = (call.prompt for call in world.verifier_calls)
    shown = "<base-" if "base" in name else "<code-"
    assert (done.code, expected in first.partition(shown)[2], expected in second.partition(shown)[2]) == (
        1,
        False,
        True,
    )


def test_only_the_undecided_claim_is_asked_again(world):
    def rule(claim, call):
        is_open = "bug(2)" in claim.title and "You asked for refund" not in call.prompt
        return ruling(claim, "undecided", 50, look_up=["refund"]) if is_open else ruling(claim)

    world.reviewer.rule = rule
    assert len(world.review_locally({"new.py": "bug(1)\nbug(2)\n"}, "--format=json").issues) == 2
    assert [len(claims_of(call.prompt)) for call in world.verifier_calls] == [2, 1]


def test_after_two_rounds_the_verifier_must_decide(world):
    world.reviewer.rule = asking_for("refund", times=2)
    assert world.review_locally(BUGGY).code == 1
    assert ["undecided" in choices(call) for call in world.verifier_calls] == [True, True, False]
    assert "undecided" not in world.verifier_calls[-1].system


def test_a_verifier_that_never_decides_gives_no_pass(world):
    world.reviewer.rule = asking_for("refund", times=99)
    assert world.review(world.github.open_pull(BUGGY)).verdict == "incomplete"


def test_no_look_up_is_offered_that_the_token_budget_could_not_pay_for(world):
    assert world.review_locally(BUGGY, "--token-budget", "12000").code == 1
    assert "undecided" not in choices(world.verifier_calls[0])


def test_a_duplicate_of_an_undecided_claim_shares_its_ruling(world):
    def rule(claim, call):
        if len(claims_of(call.prompt)) == 1:
            return ruling(claim)
        return (
            ruling(claim, "undecided", 50)
            if claim.number == 1
            else ruling(claim, "duplicate", duplicate_of=1)
        )

    world.reviewer.rule = rule
    assert len(world.review_locally({"new.py": "bug(1)\nbug(2)\n"}, "--format=json").issues) == 1


@pytest.mark.parametrize("prefix", ["", "base:"])
def test_a_look_up_obeys_the_rules_on_what_may_be_sent(world, prefix):
    hidden = {"private/people.py": "name = 'hidden one'\n", ".env": "KEY=hidden two\n"}
    world.repo.commit(hidden | {"db.py": 'host = "shown"\npassword = "hidden three"\n'})
    names = [*hidden, "db.py", "/hidden/", "../../etc/passwd"]
    world.reviewer.rule = asking_for(*(prefix + name for name in names))
    world.review_locally(BUGGY | {"private/people.py": "name = 'hidden four'\n"}, "--exclude", "private/")
    last = world.verifier_calls[-1].prompt
    assert ("hidden " in last, '"shown"' in last) == (False, True)


@pytest.mark.parametrize("pattern", ["/(/", "/(a+)+$/", "/--open-files-in-pager/", "/./"])
def test_a_broken_or_slow_pattern_costs_only_its_own_answer(world, monkeypatch, pattern):
    monkeypatch.setattr(search, "PATTERN_SECONDS", 0.5)
    world.repo.commit({"lib/far.py": FAR, "text.txt": ("a" * 300 + "!\n") * 2_000})
    world.reviewer.rule = asking_for(pattern, "refund")
    assert (world.review_locally(BUGGY).code, "the proof" in world.verifier_calls[-1].prompt) == (1, True)


def test_both_calls_know_of_every_changed_file_and_see_small_generated_diffs(world):
    world.repo.commit({".gitattributes": "gen/** linguist-generated\n"})
    unseen = {"gen/big.json": PADDING, "private/a.py": "hidden\n", "logo.png": b"\x89PNG\0"}
    files = BUGGY | unseen | {"gen/schema.json": '{"doc": "new words"}\n', "uv.lock": "version = 2\n"}
    world.reviewer.rule = asking_for("gen/big.json")
    world.review_locally(files, "--exclude", "private/")
    finder, verifier, again = (call.prompt for call in world.models.calls)
    for prompt in (finder, verifier):
        assert "(generated)\ngen/big.json\n(media)\nlogo.png\n(excluded)\nprivate/a.py\n" in prompt
        assert ["new words" in prompt, "+version = 2" in prompt, "filler_1" in prompt] == [True, True, False]
    assert ("+filler_1 = 1" in again, "hidden" in again) == (True, False)


def test_pushing_the_regenerated_file_lifts_a_block_for_its_absence(world):
    world.repo.commit({".gitattributes": "schema.json linguist-generated\n", "schema.json": "old\n"})
    world.reviewer.find = [candidate("app.py:6", "items[1] + 1", description="The schema is stale.")]
    pull = world.reviewed(CLEAN)
    pull.push({"schema.json": "regenerated\n"})
    world.reviewer.find = []
    world.reviewer.rule = lambda claim, call: ruling(
        claim, "fixed" if "+regenerated" in call.prompt else "confirmed"
    )
    assert (pull.decision, world.review(pull).verdict) == ("blocked", "approved")


@pytest.mark.parametrize(("files", "sizes"), [(2, [4]), (3, [2, 2, 2]), (4, [2, 2, 4])])
def test_claims_in_several_files_are_ruled_on_side_by_side(world, files, sizes):
    done = world.review_locally(
        {f"f{n}.py": f"bug({n}1)\nbug({n}2)\n" for n in range(files)}, "--format=json"
    )
    assert (len(done.issues), sorted(len(claims_of(call.prompt)) for call in world.verifier_calls)) == (
        2 * files,
        sizes,
    )
