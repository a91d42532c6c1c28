"""`pr-verdict fix`."""

import codecs
import json
import os
import pty
import select
import shlex
import signal
import sys
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest

from pr_verdict.flows.fix.suite import Suite
from standins.models import FAULTS
from standins.repos import git
from standins.reviewer import candidate, find_marked, ruling
from standins.world import APP
from tests import installed
from tests.installed import write

BUGGY, FIXED = "top = 1\nx = bug(1)\nend = 1\n", "top = 1\nx = good(1)\nend = 1\n"
REJECTS_FIX = "! grep -q good new.py"


def with_fixes(call, **fields):
    """Offers `good(` for each `bug(`, and a line more for each `+` on its line."""
    return [
        item | {"suggestion": quote.replace("bug(", "good(") + "\nmore = 1" * quote.count("+")} | fields
        for item in find_marked(call)
        if (quote := item["quote"].removesuffix("␍")) and f"Breaks at {quote}" not in call.prompt
    ]


class Desk:
    """A checkout with an uncommitted new.py."""

    def __init__(self, world):
        self.world, self.path = world, world.repo.clone(world.directory / "work")
        self.file = write(self.path, {"new.py": BUGGY}) / "new.py"
        self.record = world.directory / "record.json"
        world.reviewer.find = with_fixes

    def arguments(self, test, *flags):
        return ["fix", "--repo", self.path, "--record", self.record, "--test", test, *flags]

    def fix(self, test="true", *flags, **variables):
        return self.world.cli(*self.arguments(test, "--yes", *flags), PATH=os.environ["PATH"], **variables)

    def offer(self, **fields):
        self.world.reviewer.find = lambda call: with_fixes(call, **fields)

    def recorded(self, key):
        return [
            [item[key] for item in each["findings"]] for each in json.loads(self.record.read_text())["rounds"]
        ]


@pytest.fixture
def desk(world):
    return Desk(world)


def test_the_installed_command_fixes_reviews_again_and_commits_nothing(world, desk):
    staged, edited = APP + "staged = 1\n", APP + "staged = 1\nx = bug(2)\n"
    write(desk.path, {"app.py": staged})
    git(desk.path, "add", "app.py")
    write(desk.path, {"app.py": edited, "notes.txt": "Mine."})
    before = [git(desk.path, *c) for c in (["status", "--porcelain"], ["diff", "--cached"], ["log", "--all"])]

    done = installed.run(
        world, "fix", "--yes", "--test", "cat *.py | grep -c bug >> ../runs; true", cwd=desk.path
    )

    assert (done.code, desk.file.read_text()) == (0, FIXED)
    assert (desk.path / "app.py").read_text() == edited.replace("bug", "good")
    assert (world.directory / "runs").read_text().split() == ["2", "1", "0"]
    assert "- x = bug(1)\n+ x = good(1)" in done.out
    assert "Fixed 2 findings in 2 rounds" in done.out
    after = [git(desk.path, *c) for c in (["status", "--porcelain"], ["diff", "--cached"], ["log", "--all"])]
    assert after == before
    record = (desk.path / ".git/pr-verdict/fix.md").read_text()
    assert "| P1 | implement | It has a whole fix. | Applied, and the tests pass. |" in record
    assert "Fixed: F2" in record
    assert [copy.read_text() for copy in desk.path.glob(".git/pr-verdict/originals/*/app.py")] == [edited]


@pytest.mark.parametrize(
    ("fields", "decision", "code", "rounds"),
    [
        ({"priority": "P0"}, "implement", 0, 2),
        ({"priority": "P1", "suggestion": "y = 1\n" * 40}, "implement", 0, 2),
        ({"priority": "P2", "suggestion": "y = 1\n" * 5}, "implement", 0, 1),
        ({"priority": "P0", "suggestion": ""}, "discuss", 1, 1),
        ({"priority": "P1", "reason": "CLAUDE.md", "evidence": "An invented rule."}, "discuss", 0, 1),
        ({"priority": "P2", "suggestion": "y = 1\n" * 6}, "defer", 1, 1),
        ({"priority": "P2", "suggestion": ""}, "defer", 1, 1),
        ({"priority": "P3"}, "decline", 1, 1),
    ],
)
def test_each_finding_gets_its_decision(desk, fields, decision, code, rounds):
    desk.offer(**fields)
    assert desk.fix().code == code
    assert desk.recorded("decision") == [[decision], []][:rounds]
    assert (desk.file.read_text() != BUGGY) == (decision == "implement")


@pytest.mark.parametrize(
    ("reply", "decision"),
    [
        ([{"fix": 1, "explanation": "", "at_odds": False}], "implement"),
        ([{"fix": 1, "explanation": "CLAUDE.md says never to call good.", "at_odds": True}], "discuss"),
        ([], "discuss"),
        (FAULTS["daily_quota"], "discuss"),
    ],
)
def test_a_fix_is_applied_only_once_it_is_known_to_suit_the_guidelines(world, reply, decision):
    world.repo.commit({"CLAUDE.md": "Never call good."})
    desk = Desk(world)
    world.reviewer.find = lambda call: reply if "at_odds" in call.fields else with_fixes(call)
    desk.fix()
    assert desk.recorded("decision")[0] == [decision]
    assert desk.file.read_text() == (FIXED if decision == "implement" else BUGGY)
    question = next(call.prompt for call in world.models.calls if "at_odds" in call.fields)
    assert ("Never call good." in question, "After:\nx = good(1)" in question) == (True, True)


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "latin-1": lambda text: text.encode("latin-1"),
    "stray byte": lambda text: b"# \x81\x0c\n" + text.encode(),
    "no final newline": lambda text: text.replace("\n", "\r\n").rstrip().encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_every_other_byte_and_the_mode_survive_a_kept_fix_and_one_taken_back(desk, save):
    text = "a = bug('é')\nb = bug(2)\nkeep = 'ü'\nc = bug(3) + 1\n"
    desk.file.write_bytes(save(text))
    desk.file.chmod(0o751)
    desk.fix(r"! tr -d '\000' < new.py | grep -aq 'good(2)'")
    assert desk.file.read_bytes() == save(
        "a = good('é')\nb = bug(2)\nkeep = 'ü'\nc = good(3) + 1\nmore = 1\n"
    )
    assert desk.file.stat().st_mode & 0o777 == 0o751


def test_fixes_in_one_file_follow_its_lines_as_they_shift(world, desk):
    desk.file.write_text("a = bug(1)\nb = 2\nc = bug(3)\nd = bug(4)\ne = 5\nf = bug(6)\n")
    world.reviewer.find = [
        candidate("new.py:3", "c = bug(3)", suggestion="c = 1\nc += 1\nc += 1", severity=99, priority="P2"),
        candidate("new.py:1", "a = bug(1)\nb = 2", suggestion="a, b = 1, 2", priority="P2"),
        candidate("new.py:2", "b = 2", suggestion="b = 0", priority="P2"),
        candidate("new.py:6", "f = bug(6)", suggestion="f = 6", priority="P2"),
    ]
    desk.fix("true", "--depth", "quick")
    assert desk.file.read_text() == "a, b = 1, 2\nc = 1\nc += 1\nc += 1\nd = bug(4)\ne = 5\nf = 6\n"
    assert "changed the same lines" in desk.recorded("result")[0][2]


def test_a_fix_that_was_taken_back_is_not_tried_again(world, desk):
    desk.file.write_text("x = bug(1)\ny = bug(2)\n")
    world.reviewer.find = lambda call: [
        i
        | {
            "suggestion": i["quote"].replace("bug", "good"),
            "description": f"Said in call {len(world.models.calls)}.",
        }
        for i in find_marked(call)
    ]
    done = desk.fix("echo run >> ../runs; echo It broke.; ! grep -q 'good(1)' new.py")
    assert (done.code, desk.file.read_text()) == (1, "x = bug(1)\ny = good(2)\n")
    assert desk.recorded("decision") == [["implement", "implement"], ["discuss", "discuss"]]
    assert ((world.directory / "runs").read_text().count("run"), "It broke." in done.out) == (3, True)


def test_a_finding_stays_open_until_the_verifier_clears_it(world, desk):
    world.reviewer.rule = lambda claim, _: ruling(claim)
    done = desk.fix()
    assert (done.code, desk.recorded("id"), desk.file.read_text()) == (1, [["F1"], ["F1"]], FIXED)


def test_a_second_opinion_on_unchanged_code_closes_nothing(world, desk):
    write(desk.path, {"other.py": "y = bug(2)\n"})
    world.reviewer.rule = lambda claim, _: ruling(
        claim, "false_positive" if claim.is_earlier else "confirmed"
    )
    assert desk.fix("grep -q bug other.py").code == 1
    assert desk.recorded("location") == [["new.py:2-2", "other.py:1-1"], ["other.py:1-1"]]


def test_it_stops_after_three_rounds(world, desk):
    world.reviewer.find = lambda call: [
        item | {"suggestion": f"x = bug({len(world.finder_calls) + 1})"} for item in find_marked(call)
    ]
    done = desk.fix()
    assert (desk.recorded("applied"), "bug(4)" in desk.file.read_text()) == ([[True]] * 3, True)
    assert "last round's fixes were tested, but not reviewed" in done.out


def test_tests_do_not_run_stale_bytecode(desk):
    desk.file.write_text("bug = fix = int\nx = bug(1)\n")
    desk.offer(suggestion="x = fix(0)")
    desk.fix(
        f"grep -q 'fix(' new.py || touch new.py; {shlex.quote(sys.executable)} -c 'import new; assert new.x'"
    )
    assert desk.recorded("applied") == [[False]]
    assert desk.file.stat().st_mtime <= time.time()


@pytest.mark.parametrize("test", ["echo Broken.; exit 3", "no-such-command", "sleep 60"])
def test_nothing_is_edited_unless_the_tests_pass_first(desk, test):
    done = desk.fix(test, "--test-timeout", "0.2")
    assert (done.code, "fail before any fix" in done.err, desk.file.read_text()) == (2, True, BUGGY)
    assert desk.recorded("applied") == [[False]]


def wait_for_all_writers(descriptor):
    """The pipe ends once every process of the test command has."""
    assert select.select([descriptor], [], [], installed.PATIENCE)[0]
    assert os.read(descriptor, 1) == b""
    os.close(descriptor)


def test_a_fix_that_hangs_the_tests_is_taken_back(desk):
    done = desk.fix(f"{REJECTS_FIX} || sleep 600", "--test-timeout", "0.5")
    assert (done.code, "still running" in done.out, desk.file.read_text()) == (1, True, BUGGY)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_takes_the_fix_back_ends_the_tests_and_leaves_a_record(world, desk, number):
    os.mkfifo(pipe := world.directory / "pipe")
    listener = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    test = f"{REJECTS_FIX} || (trap '' TERM; echo; sleep 600) > ../pipe"
    with installed.start(
        world, *desk.arguments(test, "--yes"), preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        assert select.select([listener], [], [], installed.PATIENCE)[0]
        assert (os.read(listener, 1), desk.file.read_text()) == (b"\n", FIXED)
        process.send_signal(number)
        assert process.wait(installed.PATIENCE) == 130
    wait_for_all_writers(listener)
    assert (desk.file.read_text(), desk.recorded("applied")) == (BUGGY, [[False]])


def test_one_signal_ends_the_wait_for_a_verifier(world, desk):
    asked = threading.Event()
    world.reviewer.verify = lambda _: asked.set() or FAULTS["hang"]
    with installed.start(world, *desk.arguments("true", "--yes", "--timeout", "70")) as process:
        assert asked.wait(installed.PATIENCE)
        process.terminate()
        assert process.wait(installed.PATIENCE) == 130


def test_edits_made_while_the_tests_run_outlive_the_fix(desk):
    desk.fix(f"{REJECTS_FIX} || {{ (echo mine = 1; cat new.py) > t && mv t new.py; false; }}")
    assert desk.file.read_text() == "mine = 1\n" + BUGGY


def test_an_edit_to_the_fixed_lines_is_kept_and_the_original_named(desk):
    done = desk.fix(f"{REJECTS_FIX} || {{ echo mine > new.py; false; }}")
    (original,) = desk.path.glob(".git/pr-verdict/originals/*/new.py")
    assert (done.code, desk.file.read_text(), original.read_text()) == (2, "mine\n", BUGGY)
    assert str(original) in done.err


def test_a_file_edited_since_the_review_is_left_alone(desk):
    done = desk.fix("echo mine = 1 >> new.py")
    assert (done.code, desk.file.read_text()) == (1, BUGGY + "mine = 1\n")
    assert "changed since the review" in done.out


def test_only_regular_files_in_the_change_are_edited(world, desk):
    outside = write(world.directory, {"bug(.py": BUGGY}) / "bug(.py"
    (desk.path / "link.py").symlink_to("../bug(.py")
    world.reviewer.find = [
        candidate("app.py:6", "return items[1]", suggestion="return 1"),
        candidate("link.py:1", "../bug(.py", suggestion="elsewhere"),
        candidate("../bug(.py:2", "top = 2", suggestion="x = 1"),
    ]
    desk.fix()
    assert desk.recorded("decision") == [["discuss"] * 3]
    assert ((desk.path / "app.py").read_text(), outside.read_text()) == (APP, BUGGY)


@pytest.mark.parametrize(
    ("saved", "quote", "why"),
    [
        ("é = 1\nx = bug(1)\n".encode("latin-1"), "x = bug(1)", "encoding"),
        (BUGGY.encode("utf-16-le"), "x = bug(1)", "encoding"),
        (BUGGY.replace("\n", "\r").encode(), BUGGY, "carriage return"),  # to git, all one line
    ],
)
def test_a_fix_that_would_damage_its_file_is_left_to_a_person(world, desk, saved, quote, why):
    desk.file.write_bytes(saved)
    world.reviewer.find = [candidate("new.py:2", quote, suggestion="x = '✓'")]
    assert (desk.fix().code, desk.file.read_bytes()) == (1, saved)
    assert why in desk.recorded("why")[0][0]


def test_the_tests_get_no_key(world, desk):
    desk.fix("env > ../seen", COPY=f"Bearer {world.github.token}", GOOGLE_API_KEY="short", MINE="kept")
    seen = (world.directory / "seen").read_text()
    assert "MINE=kept" in seen
    assert not any(key in seen for key in (*world.models.keys.values(), world.github.token, "short"))


def test_time_spent_in_tests_is_not_taken_from_the_review(desk, monkeypatch):
    hours = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + 3600 * len(hours))
    monkeypatch.setattr("pr_verdict.deadline.time", clock)
    monkeypatch.setattr(Suite, "run", lambda _: hours.append(1))
    assert (desk.fix().code, len(hours), desk.recorded("id")) == (0, 2, [["F1"], []])


def test_an_incomplete_review_edits_nothing(world, desk):
    world.reviewer.verify = FAULTS["daily_quota"]
    assert (desk.fix().code, desk.file.read_text()) == (2, BUGGY)


def test_it_refuses_actions_a_bare_repository_and_another_head(world, desk):
    git(desk.path, "commit", "--allow-empty", "-m", "Later")
    refusals = {
        "not run in Actions": desk.fix(GITHUB_ACTIONS="true"),
        "no work tree": desk.fix("true", "--repo", world.repo.path),
        "not checked out": desk.fix("true", "--head", "origin/main"),
        "--test is empty": desk.fix(" "),
    }
    assert [(done.code, cause in done.err) for cause, done in refusals.items()] == [(2, True)] * 4
    assert world.models.calls == []
    assert (desk.fix("true", "--head", "main").code, desk.file.read_text()) == (0, FIXED)


def test_with_no_terminal_and_no_yes_it_only_shows(world, desk):
    done = installed.run(world, *desk.arguments("touch ../ran"), given="y\n")
    assert (done.code, "+ x = good(1)" in done.out, "Pass --yes" in done.out) == (1, True, True)
    assert (desk.file.read_text(), (world.directory / "ran").exists()) == (BUGGY, False)


@pytest.mark.parametrize(
    ("typed", "code", "content", "shown"),
    [
        ("maybe\nY\n", 0, FIXED, "Nothing blocks"),
        ("\n\n", 1, BUGGY, "Still blocking: F1"),
        ("n\nd\np\n", 0, BUGGY, "It has a whole fix. Turned down."),
        ("\x04\x04", 1, BUGGY, "[S]top"),
    ],
)
def test_at_a_terminal_it_asks(world, desk, typed, code, content, shown):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    screen = b""
    with installed.start(
        world, *desk.arguments("true"), stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the other side has closed
            while select.select([ours], [], [], installed.PATIENCE)[0] and (data := os.read(ours, 4096)):
                screen += data
        os.close(ours)
    assert (process.returncode, desk.file.read_text(), shown in screen.decode()) == (code, content, True)


def test_a_note_is_fixed_too_and_one_that_is_left_does_not_block(world, desk):
    world.reviewer.rule = lambda claim, _: ruling(
        claim, "fixed" if claim.is_gone else "confirmed", 75, priority="P2"
    )
    assert (desk.fix("! grep -q good new.py").code, desk.file.read_text()) == (0, BUGGY)
    assert (desk.fix().code, desk.file.read_text()) == (0, FIXED)
