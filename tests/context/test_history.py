import threading
from concurrent.futures import Future
from dataclasses import replace
from datetime import date

import pytest

from pr_verdict.context import history
from pr_verdict.context.history import History, read_history
from pr_verdict.deadline import Deadline
from pr_verdict.repo import log
from pr_verdict.repo.diff import changed_files
from pr_verdict.repo.hunks import with_hunks
from pr_verdict.repo.local import open_change, open_git
from standins.repos import Repo

PLAIN = "def load(path):\n    data = read(path)\n    cache.store(data)\n    return parse(data)\n"
GUARDED = PLAIN.replace("    return", "    check_not_empty(data)\n    return")
UNCACHED = PLAIN.replace("    cache.store(data)\n", "")


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit({"load.py": PLAIN}, "Add the loader")
    return repo


def history_of(repo, files, **replaced):
    base, head = repo.resolve("HEAD"), repo.commit(files, "The change itself")
    with open_change(open_git(repo.path, Deadline(60)), base, head) as change:
        changed = with_hunks(change.repo, changed_files(change.repo, base, head))
        return read_history(replace(change, **replaced), changed)


def pass_time(repo, commits=10):
    return [repo.commit({"other.py": f"x = {n}\n"}, f"Other work {n}") for n in range(commits)]


def test_removing_a_fix_cites_it_without_its_trailers(repo):
    fix = repo.commit(
        {"load.py": GUARDED}, "Fix crash\n\nEmpty files crashed.\n\nSigned-off-by: A <a@example.com>"
    )
    pass_time(repo)
    found = history_of(repo, {"load.py": PLAIN})
    [origin] = found.origins
    assert (origin.commit.id, origin.commit.subject, origin.commit.body) == (
        fix,
        "Fix crash",
        "Empty files crashed.",
    )
    assert (origin.path, origin.lines, origin.restores) == ("load.py", ((4, 4),), False)
    assert found.cut is None


def test_bringing_back_what_a_fix_deleted_cites_it(repo):
    fix = repo.commit({"load.py": UNCACHED}, "Stop caching unparsed data")
    pass_time(repo)
    [origin] = history_of(repo, {"load.py": PLAIN}).origins
    assert (origin.commit.id, origin.lines, origin.restores) == (fix, ((2, 2),), True)


def test_a_fix_is_found_behind_a_later_reindentation(repo):
    def indented(text):
        return text.replace("    ", "\t")

    fix = repo.commit({"load.py": GUARDED}, "Fix crash")
    repo.commit({"load.py": indented(GUARDED)}, "Use tabs")
    assert history_of(repo, {"load.py": indented(PLAIN)}).origins[0].commit.id == fix


def test_new_lines_have_no_origin(repo):
    repo.commit({"load.py": UNCACHED}, "Stop caching")
    assert history_of(repo, {"load.py": UNCACHED + "print('something new')\n", "new.py": PLAIN}).origins == ()


def test_blame_follows_renames_before_and_in_the_change(repo):
    fix = repo.commit({"load.py": GUARDED}, "Fix crash")
    repo.commit({"load.py": None, "io/café.py": GUARDED}, "Move")
    origin = history_of(repo, {"io/café.py": None, "io/read.py": PLAIN}).origins[0]
    assert (origin.commit.id, origin.path) == (fix, "io/read.py")


def test_fixes_come_first_and_messages_are_bounded(repo):
    lines = []
    for n in range(20):
        lines.append(f"call_number({n})\n")
        repo.commit(
            {"a.py": "".join(lines)}, f"{'Fix a leak' if n == 7 else 'Add a call'}\n\n{'word ' * 1000}"
        )
    origins = history_of(repo, {"a.py": "pass\n"}).origins
    assert origins[0].commit.subject == "Fix a leak"
    assert origins[0].commit.body
    assert sum(len(origin.commit.body) for origin in origins) < 3000


def test_the_recent_log_favours_the_changed_files_and_ends_at_the_base(repo):
    repo.commit({"load.py": GUARDED}, "Guard\n\nA body.")
    pass_time(repo)
    recent = history_of(repo, {"load.py": PLAIN}).recent
    others = [f"Other work {n}" for n in range(9, 3, -1)]
    assert [commit.subject for commit in recent] == [*others, "Guard", "Add the loader"]
    assert not any(commit.body for commit in recent)


def test_a_shallow_boundary_is_no_origin(repo):
    boundary = repo.commit({"other.py": ""}, "Unrelated", date="2026-03-04")
    fix = repo.commit({"load.py": GUARDED}, "Fix crash")
    (repo.path / "shallow").write_text(f"{boundary}\n")
    found = history_of(repo, {"load.py": "pass\n"})
    assert [origin.commit.id for origin in found.origins] == [fix]
    assert found.cut == date(2026, 3, 4)


def test_nor_is_the_end_of_a_long_history(repo, monkeypatch):
    monkeypatch.setattr(log, "MAX_COMMITS", 4)
    pass_time(repo)
    fix = repo.commit({"load.py": GUARDED}, "Fix crash")
    found = history_of(repo, {"load.py": "pass\n"})
    assert [origin.commit.id for origin in found.origins] == [fix]
    assert found.cut == date(2026, 1, 1)


def test_a_missing_old_blob_costs_only_what_lies_behind_it(repo):
    repo.commit({"load.py": UNCACHED}, "Stop caching")
    fix = repo.commit({"load.py": UNCACHED + "check_everything()\n"}, "Fix crash")
    blob = repo.git("rev-parse", "HEAD~2:load.py")
    (repo.path / "objects" / blob[:2] / blob[2:]).unlink()
    assert [origin.commit.id for origin in history_of(repo, {"load.py": "pass\n"}).origins] == [fix]


def test_running_out_of_time_gives_no_history_and_no_error(repo, monkeypatch):
    monkeypatch.setattr(history, "HISTORY_SECONDS", 0)
    assert history_of(repo, {"load.py": "pass\n"}) == History()


def test_it_waits_for_the_fetch_even_one_that_fails(repo):
    fetch = Future()
    threading.Timer(0.3, fetch.set_exception, [OSError()]).start()
    assert history_of(repo, {"load.py": "pass\n"}, history_fetch=fetch).origins
    assert fetch.done()


def test_a_message_in_another_encoding(repo):
    repo.commit({"load.py": GUARDED}, "Fix café crash".encode("latin-1"))
    assert history_of(repo, {"load.py": PLAIN}).origins[0].commit.subject == "Fix café crash"
