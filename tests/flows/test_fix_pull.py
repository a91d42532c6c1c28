"""`pr-verdict fix PR_URL`, fixes that the model writes, and a run that was killed."""

import json
import os
import pty
import select
import signal
import subprocess

import pytest

from pr_verdict.flows.fix.interrupts import interrupted_once
from pr_verdict.flows.fix.suite import Suite
from standins.repos import git
from standins.reviewer import find_marked, is_editing, ruling
from standins.world import APP
from tests import installed
from tests.flows.test_fix import BUGGY, FIXED, REJECTS_FIX, Desk, with_fixes
from tests.installed import write

CALLER = "import new\nuse(new.x)\ndrop = 1\n"
ACROSS_FILES = [
    {"location": "new.py:2", "old": "x = bug(1)", "new": "x = good(1)"},
    {"location": "caller.py:2", "old": "use(new.x)", "new": "if new.x:\n    use(new.x)"},
    {"location": "caller.py:3", "old": "drop = 1", "new": ""},
]
CALLER_FIXED = "import new\nif new.x:\n    use(new.x)\n"


class PullDesk:
    """A reviewed pull request, and its author's checkout of it."""

    def __init__(self, world, files, **fields):
        self.world, self.pull = world, world.reviewed(files, **fields)
        self.path = world.repo.clone(world.directory / "work", branch=self.pull.branch)
        self.token = world.github.new_token(self.pull.author)
        self.record = world.directory / "record.json"

    def arguments(self, test="true"):
        return ["fix", self.pull.url, "--repo", self.path, "--record", self.record, "--test", test, "--yes"]

    def fix(self, test="true"):
        return self.world.cli(*self.arguments(test), PATH=os.environ["PATH"], GITHUB_TOKEN=self.token)

    def read(self, *names):
        return [(self.path / name).read_text() for name in names]

    def recorded(self, key):
        rounds = json.loads(self.record.read_text())["rounds"]
        return [[item[key] for item in each["findings"]] for each in rounds]


def test_it_keeps_the_ids_and_asks_no_model_until_it_has_edited(world):
    world.reviewer.find = with_fixes
    desk = PullDesk(world, {"dead.py": "y = bug(0)\n", "new.py": BUGGY})
    world.say(desk.pull, "/verdict dismiss F1 Dead code")
    write(desk.path, {"new.py": "import os\n" + BUGGY})
    world.github.requests.clear()

    assert (desk.fix(REJECTS_FIX).code, desk.recorded("id"), world.models.calls) == (1, [["F2"]], [])
    done = desk.fix()
    assert (done.code, desk.recorded("id")) == (0, [["F2"], []])
    assert desk.read("new.py", "dead.py") == ["import os\n" + FIXED, "y = bug(0)\n"]
    assert "good(1)" in world.finder_calls[0].prompt
    assert (world.github.writes, world.github.git_requests) == ([], [])


def test_a_new_finding_gets_the_next_id(world):
    world.reviewer.find = with_fixes
    desk = PullDesk(world, {"new.py": BUGGY})
    write(desk.path, {"later.py": "z = bug(3)\n"})
    assert (desk.fix().code, desk.recorded("id")) == (0, [["F1"], ["F2"], []])


def test_without_a_suggestion_the_model_edits_across_files(world):
    desk = PullDesk(world, {"new.py": BUGGY, "caller.py": CALLER})
    world.reviewer.edit = ACROSS_FILES
    done = desk.fix("! grep -q 'if new' caller.py")
    assert (done.code, desk.read("new.py", "caller.py")) == (1, [BUGGY, CALLER])
    assert list(map(is_editing, world.models.calls)) == [True]
    assert all(words in world.models.calls[0].prompt for words in ("fails when the list", "use(new.x)"))

    done = desk.fix()
    assert (done.code, desk.read("new.py", "caller.py")) == (0, [FIXED, CALLER_FIXED])
    assert "Fix for F1 at caller.py:3\n- drop = 1\n" in done.out


@pytest.mark.parametrize(
    "edit",
    [
        {"location": "app.py:6", "old": "    return items[1]", "new": "    return 1"},
        {"location": "../outside.py:1", "old": "a = 1", "new": "a = 2"},
        {"location": "caller.py:2", "old": "nothing like it", "new": "x"},
        {"location": "caller.py:2", "old": "", "new": "x"},
        {"location": "caller.py:9", "old": "twice()", "new": "once()"},
        {
            "location": "caller.py:2",
            "old": "use(new.x)",
            "new": "use('[masked password, 9 characters, looks real]')",
        },
        {"location": "new.py:1-2", "old": "top = 1\nx = bug(1)", "new": "x = 2"},
    ],
)
def test_one_edit_that_cannot_be_placed_spoils_the_whole_fix(world, edit):
    caller = CALLER + "twice()\ntwice()\n"
    write(world.directory, {"outside.py": "a = 1\n"})
    desk = PullDesk(world, {"new.py": BUGGY, "caller.py": caller})
    world.reviewer.edit = [ACROSS_FILES[0], edit]
    assert (desk.fix().code, desk.recorded("decision")) == (1, [["discuss"]])
    assert desk.read("new.py", "caller.py", "app.py", "../outside.py") == [BUGGY, caller, APP, "a = 1\n"]


def test_a_written_fix_is_held_to_the_guidelines_of_every_file_that_it_edits(world):
    world.repo.commit({"web/CLAUDE.md": "Never use if."})
    desk = PullDesk(world, {"new.py": BUGGY, "web/caller.py": CALLER})
    world.reviewer.edit = [ACROSS_FILES[0], ACROSS_FILES[1] | {"location": "web/caller.py:2"}]
    world.reviewer.find = [{"fix": 1, "explanation": "It uses if.", "at_odds": True}]
    assert (desk.fix().code, desk.read("new.py"), desk.recorded("decision")) == (1, [BUGGY], [["discuss"]])


def test_a_local_fix_asks_the_model_too_and_a_notes_must_be_small(world):
    desk = Desk(world)
    write(desk.path, {"caller.py": CALLER})
    world.reviewer.find = find_marked
    world.reviewer.edit = [ACROSS_FILES[0] | {"new": "x = good(1)" + "\nmore = 1" * 5}]
    world.reviewer.rule = lambda claim, _: ruling(claim, severity=75, priority="P2")
    assert (desk.fix().code, desk.recorded("decision"), desk.file.read_text()) == (0, [["defer"]], BUGGY)
    world.reviewer.edit = ACROSS_FILES
    assert (desk.fix().code, desk.file.read_text()) == (0, FIXED)


def test_a_finding_whose_lines_were_edited_here_is_left_alone(world):
    world.reviewer.find = with_fixes
    desk = PullDesk(world, {"new.py": BUGGY})
    write(desk.path, {"new.py": (mine := BUGGY.replace("bug(1)", "mine(1)"))})
    done = desk.fix()
    assert (done.code, desk.read("new.py"), world.models.calls) == (1, [mine], [])
    assert "have been edited" in done.out


def test_an_old_suggestion_never_undoes_what_a_push_added_to_its_line(world):
    world.reviewer.find = with_fixes
    desk = PullDesk(world, {"new.py": BUGGY})
    desk.pull.push({"new.py": (grown := BUGGY.replace("bug(1)", "bug(1) + mine"))})
    world.reviewer.find, world.reviewer.rule = [], lambda claim, _: ruling(claim)
    world.review(desk.pull)
    git(desk.path, "pull")
    assert (desk.fix().code, desk.read("new.py"), is_editing(world.models.calls[-1])) == (1, [grown], True)


def test_it_takes_the_pull_requests_base_and_edits_no_file_of_that(world):
    world.repo.branch("stacked")
    world.repo.commit({"below.py": "b = bug(5)\n"}, branch="stacked")
    world.reviewer.find = with_fixes
    desk = PullDesk(world, {"new.py": BUGGY}, base="stacked")
    git(desk.path, "update-ref", "-d", "refs/remotes/origin/stacked")
    assert (desk.fix().code, desk.read("new.py", "below.py")) == (0, [FIXED, "b = bug(5)\n"])


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("checkout main", 2),
        ("reset --hard HEAD^", 2),
        ("commit --amend -m Reworded", 0),
        ("checkout --detach", 0),
    ],
)
def test_the_checkout_must_hold_the_pull_request(world, command, code):
    world.reviewer.find = with_fixes
    desk = PullDesk(world, {"new.py": BUGGY})
    git(desk.path, *command.split())
    done = desk.fix()
    assert (done.code, "gh pr checkout" in done.err) == (code, code == 2)


@pytest.mark.parametrize(("event", "cause"), [("force-push", "not checked out"), ("merge", "is merged")])
def test_it_edits_no_checkout_that_the_pull_request_has_left_behind(world, event, cause):
    world.reviewer.find = with_fixes
    desk = PullDesk(world, {"new.py": BUGGY})
    if event == "merge":
        desk.pull.close(merged=True)
    else:
        desk.pull.force_push(world.repo.commit({"more.py": BUGGY}, parent=world.repo.resolve("main")))
        git(desk.path, "fetch")
    done = desk.fix()
    assert (done.code, cause in done.err, desk.read("new.py")) == (2, True, [BUGGY])


def test_after_an_edit_it_reviews_what_the_bot_has_not_seen_however_slight_the_finding(world):
    world.reviewer.find = lambda call: with_fixes(call, priority="P2")
    desk = PullDesk(world, {"new.py": BUGGY})
    write(desk.path, {"later.py": "z = bug(3)\n"})
    assert (desk.fix("! grep -q good later.py").code, desk.recorded("id")) == (1, [["F1"], ["F2"]])


def test_an_unreviewed_commit_is_no_pass(world):
    desk = PullDesk(world, {"new.py": FIXED})
    assert desk.fix().code == 0
    desk.pull.push({"new.py": BUGGY})
    git(desk.path, "pull")
    assert (desk.fix().code, world.models.calls) == (2, [])


@pytest.mark.parametrize(("typed", "content"), [(None, BUGGY), ("\n\n", BUGGY), ("y\n", FIXED)])
def test_on_someone_elses_pull_request_it_always_asks(world, typed, content):
    world.reviewer.find = with_fixes
    desk = PullDesk(world, {"new.py": BUGGY})
    env = installed.environment(world, GITHUB_TOKEN=world.github.new_token(world.github.maintainer))
    arguments = desk.arguments("touch ../ran")
    if typed is None:
        assert "--yes does not count" in installed.run(world, *arguments, env=env, given="y\n").out
    else:
        ours, theirs = pty.openpty()
        os.write(ours, typed.encode())
        with installed.start(world, *arguments, env=env, stdin=theirs, stdout=theirs) as process:
            process.communicate(timeout=installed.PATIENCE)
        os.close(theirs)
        os.close(ours)
    assert (desk.read("new.py"), (world.directory / "ran").exists()) == ([content], content == FIXED)


@pytest.fixture
def killed(world):
    """A desk on which a run was killed while it tested a fix across two files."""
    desk = Desk(world)
    write(desk.path, {"caller.py": CALLER})
    world.reviewer.find, world.reviewer.edit = find_marked, ACROSS_FILES
    done = installed.run(world, *desk.arguments(f"{REJECTS_FIX} || kill -9 $PPID", "--yes"))
    assert (done.code, desk.file.read_text()) == (-signal.SIGKILL, FIXED)
    world.reviewer.edit = []
    return desk


def test_the_next_run_takes_back_what_a_killed_one_left_and_keeps_later_work(world, killed):
    done = installed.run(world, *killed.arguments("true"))
    assert (done.code, "unproved fix for F1" in done.err, killed.file.read_text()) == (2, True, FIXED)

    write(killed.path, {"caller.py": "# mine\n" + CALLER_FIXED})
    assert "Taken back" in killed.fix().out
    assert (killed.file.read_text(), (killed.path / "caller.py").read_text()) == (BUGGY, "# mine\n" + CALLER)
    assert "killed" not in killed.fix().out


def test_a_fix_that_the_user_has_dealt_with_is_not_brought_up(killed):
    write(killed.path, {"new.py": "x = mine()\n", "caller.py": CALLER + "more = 1\n"})
    assert ("killed" in killed.fix().out, killed.file.read_text()) == (False, "x = mine()\n")
    assert (killed.path / "caller.py").read_text() == CALLER + "more = 1\n"


@pytest.mark.parametrize("since", ["committed", "half rewritten"])
def test_a_killed_runs_fix_that_the_user_has_worked_on_is_named_and_left(killed, since):
    if since == "committed":
        git(killed.path, "add", "--all")
        git(killed.path, "commit", "--message", "Keep it")
    else:
        write(killed.path, {"caller.py": CALLER_FIXED.replace("use(", "mine(")})
    done = killed.fix()
    assert ("Compare with the original" in done.out, killed.file.read_text()) == (True, FIXED)


def test_taking_back_never_guesses_which_copy_of_a_line_is_the_fix(world):
    desk = Desk(world)
    done = desk.fix(f"{REJECTS_FIX} || {{ cat new.py new.py > t; mv t new.py; false; }}")
    assert (done.code, desk.file.read_text()) == (2, FIXED * 2)


def test_a_fix_that_an_editor_saved_over_does_not_count(world):
    desk = Desk(world)
    desk.offer(priority="P2")
    assert (desk.fix("sed -i s/good/bug/ new.py").code, desk.recorded("applied")) == (1, [[False]])


def test_a_second_run_in_the_same_checkout_is_refused(world):
    desk = Desk(world)
    os.mkfifo(pipe := world.directory / "pipe")
    listener = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    test = f"{REJECTS_FIX} || (echo; sleep 600) > ../pipe"
    with installed.start(world, *desk.arguments(test, "--yes")) as process:
        assert select.select([listener], [], [], installed.PATIENCE)[0]
        done = desk.fix()
        assert (done.code, "Another fix" in done.err, desk.file.read_text()) == (2, True, FIXED)
        process.terminate()
    os.close(listener)


@pytest.mark.parametrize("test", ["true", REJECTS_FIX])
def test_hard_links_and_the_owner_stay(world, test):
    desk = Desk(world)
    (link := world.directory / "link.py").hardlink_to(desk.file)
    owned = write(desk.path, {"owned.py": "y = bug(2)\n"}) / "owned.py"
    owner = (1234, 1234) if os.geteuid() == 0 else (os.getuid(), os.getgroups()[-1])
    os.chown(owned, *owner)
    desk.fix(test)
    assert (link.samefile(desk.file), link.read_text()) == (True, FIXED if test == "true" else BUGGY)
    assert (owned.read_text(), owned.stat().st_uid, owned.stat().st_gid) == ("y = good(2)\n", *owner)


def test_a_fix_that_edits_one_file_under_two_names_is_not_applied(world):
    text = BUGGY + "last = 1\n"
    desk = PullDesk(world, {"new.py": text, "twin.py": text})
    (desk.path / "twin.py").unlink()
    (desk.path / "twin.py").hardlink_to(desk.path / "new.py")
    world.reviewer.edit = [ACROSS_FILES[0], {"location": "twin.py:3", "old": "last = 1", "new": "last = 2"}]
    done = desk.fix()
    assert (done.code, "hard links" in done.out, desk.read("new.py")) == (1, True, [text])


def test_a_signal_as_the_tests_start_still_ends_them(tmp_path, monkeypatch):
    started = []

    def start_then_signal(*arguments, real=subprocess.Popen, **options):
        started.append(real(*arguments, **options))
        signal.raise_signal(signal.SIGTERM)
        return started[0]

    monkeypatch.setattr(subprocess, "Popen", start_then_signal)
    with pytest.raises(KeyboardInterrupt), interrupted_once():
        Suite("sleep 30", tmp_path, 60, {"PATH": os.environ["PATH"]}).run()
    assert started[0].returncode is not None
