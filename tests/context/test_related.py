import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest

from pr_verdict.context.related import CodeSearch, related_budget
from pr_verdict.deadline import Deadline
from pr_verdict.repo.diff import changed_files
from pr_verdict.repo.hunks import with_hunks
from pr_verdict.repo.local import open_change, open_git
from pr_verdict.repo.search import find_words
from standins.repos import Repo, Symlink


def filler(name, count=60):
    return "".join(f"def {name}{n}():\n    return {n}\n\n" for n in range(count))


@contextmanager
def searching(tmp_path, before, after, may_send=lambda path: True):
    repo = Repo(tmp_path / "repo")
    base, head = repo.commit(before), repo.commit(after)
    with open_change(open_git(repo.path, Deadline(60)), base, head) as change:
        files = with_hunks(change.repo, changed_files(change.repo, base, head))
        yield CodeSearch(change.repo, head, may_send), files, change


def related(tmp_path, before, after, budget=10_000, **options):
    with searching(tmp_path, before, after, **options) as (search, files, _):
        return search.related([files], budget)[0]


def text_of(excerpts):
    return "\n".join(line for excerpt in excerpts for line in excerpt.lines)


def edit(files, path, old, new):
    assert old in files[path]
    return {path: files[path].replace(old, new)}


STEPS = "".join(f"    step{n}()\n" for n in range(12))
SHOP = {
    "shop/cart.py": filler("cart")
    + "# Callers hold the lock.\n"
    + f"def cart_total(items):\n    assert items\n{STEPS}    return sum_prices(items)\n"
    + filler("more"),
    "shop/prices.py": filler("price")
    + 'def round_cents(amount):\n    """Takes cents, never dollars."""\n    return int(amount)\n'
    + filler("tax"),
    "web/views.py": filler("view") + "def checkout(request):\n    return cart_total(request.items) / 100\n",
    "web/report.py": filler("report") + "def monthly(rows):\n    return sum_prices(rows)\n",
    "web/unrelated.py": filler("unrelated"),
}
SHOP_EDIT = edit(SHOP, "shop/cart.py", "sum_prices(items)", "round_cents(items)")


@pytest.mark.parametrize(
    "expected",
    [
        pytest.param("    assert items", id="enclosing function"),
        pytest.param("# Callers hold the lock.", id="governing comment"),
        pytest.param("Takes cents, never dollars.", id="definition used"),
        pytest.param("def checkout(request):\n    return cart_total(request.items) / 100", id="caller"),
        pytest.param("return sum_prices(rows)", id="remaining use"),
    ],
)
def test_a_small_budget_goes_to_what_bears_on_the_change(tmp_path, expected):
    shown = text_of(related(tmp_path, SHOP, SHOP_EDIT, budget=1200))
    assert expected in shown
    assert "unrelated" not in shown


def test_a_large_budget_is_not_filled_with_padding(tmp_path):
    assert len(text_of(related(tmp_path, SHOP, SHOP_EDIT, budget=100_000))) < 2000


@pytest.mark.parametrize("budget", [0, 60, 300, 900, 5000])
def test_excerpts_are_verbatim_outside_the_diff_and_within_the_budget(tmp_path, budget):
    with searching(tmp_path, SHOP, SHOP_EDIT) as (search, files, _):
        [excerpts] = search.related([files], budget)
    in_diff = {(f.path, line.new) for f in files for hunk in f.hunks for line in hunk.lines}
    numbered = [(e.path, n, line) for e in excerpts for n, line in enumerate(e.lines, e.start)]
    assert all((SHOP | SHOP_EDIT)[path].split("\n")[n - 1] == line for path, n, line in numbered)
    assert len(set(numbered)) == len(numbered)
    assert in_diff.isdisjoint(row[:2] for row in numbered)
    headers = [f"=== {path}\n" for path in {e.path for e in excerpts}] + [f"@ {e.start}\n" for e in excerpts]
    assert len("".join(headers) + text_of(excerpts)) <= budget
    assert excerpts or budget < 300


def test_a_sibling_that_should_have_changed_too(tmp_path):
    backend = "class {0}:\n    def open_file(self, path):\n        return {0}_open(path)\n"
    before = {"disk.py": backend.format("Disk"), "cloud.py": filler("c") + backend.format("Cloud")}
    after = edit(before, "disk.py", "self, path", "self, path, mode")
    assert "class Cloud:\n    def open_file(self, path):" in text_of(related(tmp_path, before, after))


def test_a_copy_of_the_old_line_comes_before_other_uses_of_its_names(tmp_path):
    old = "    total = fetch(account.limit, region.offset)\n"
    noise = "".join(
        f"def n{n}():\n    fetch(x{n})\n    account.limit\n    region.offset\n" for n in range(40)
    )
    before = {"a.py": f"def first():\n{old}", "b.py": f"{noise}def second():\n{old}{filler('b')}"}
    after = edit(before, "a.py", "offset)", "offset + 1)")
    assert f"def second():\n{old.rstrip()}" in text_of(related(tmp_path, before, after, budget=200))


def test_configuration_that_still_uses_a_removed_name(tmp_path):
    before = {"app.py": "size = env['POOL_SIZE']\n", "deploy.yml": "web:\n  env:\n    POOL_SIZE: 4\n"}
    after = edit(before, "app.py", "POOL_SIZE", "POOL_LIMIT")
    assert "POOL_SIZE: 4" in text_of(related(tmp_path, before, after))


def test_users_of_a_deleted_file(tmp_path):
    before = {
        "old.go": "package a\nfunc ParseAll() {}\n",
        "main.go": "package a\nfunc main() {\n\tParseAll()\n}\n",
    }
    assert "\tParseAll()" in text_of(related(tmp_path, before, {"old.go": None}))


def test_each_part_of_a_split_file_gets_its_own_surroundings(tmp_path):
    body = "def {0}():\n    {0}_guard()\n" + STEPS + "    return 1\n"
    before = {"big.py": body.format("first") + filler("x") + body.format("second")}
    with searching(tmp_path, before, edit(before, "big.py", "step11()", "other()")) as (search, [file], _):
        first, second = search.related([[replace(file, hunks=(hunk,))] for hunk in file.hunks], 10_000)
    assert "first_guard" in text_of(first)
    assert "second_guard" in text_of(second)


CALL = "cart_total(1)\n"


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("excluded.py", CALL),
        ("link.py", Symlink("cart_total")),
        ("data.bin", CALL.encode() + b"\0\1\2" * 100),
        ("bundle.js", "a();" * 200 + CALL),
    ],
)
def test_what_is_never_sent(tmp_path, path, content):
    before = SHOP | {path: content, "allowed.py": CALL}
    with searching(tmp_path, before, SHOP_EDIT, lambda path: path != "excluded.py") as (search, files, _):
        asked = search.look_up([path, f"{path}:1-5", "cart_total"], [(path, 1, 1)], files, 50_000)
        for excerpts in (search.related([files], 50_000)[0], asked):
            assert "allowed.py" in {excerpt.path for excerpt in excerpts}
            assert path not in {excerpt.path for excerpt in excerpts}


@pytest.mark.parametrize("path", ["café 日本.py", "a\nb.py", "-x.py", "a:1.py", "caf\udce9.py"])
def test_odd_paths_and_encodings(tmp_path, path):
    before = SHOP | {path: "# é\r\ncart_total(1)\r\n".encode("latin-1")}
    [excerpt] = [excerpt for excerpt in related(tmp_path, before, SHOP_EDIT) if excerpt.path == path]
    assert excerpt.lines == ("# é", "cart_total(1)")


def test_more_words_than_one_pattern_holds(tmp_path):
    words = [f"a_rather_long_name_that_goes_on_and_on_{n}" for n in range(2000)]
    with searching(tmp_path, {"a.txt": "\n".join(words)}, {"b.txt": ""}) as (_, _, change):
        found = find_words(change.repo, change.head, [*words, "a_rather", "(", ""], lambda path: True)
    assert found == {word: {"a.txt": [line]} for line, word in enumerate(words, 1)}


def test_the_choice_does_not_depend_on_the_hash_seed(tmp_path):
    callers = {
        f"m{n}.py": f"def f{n}():\n    return {name}(1)\n"
        for n, name in enumerate(["sum_prices", "round_cents"] * 9)
    }
    repo = Repo(tmp_path / "repo")
    base, head = repo.commit(SHOP | callers), repo.commit(SHOP_EDIT)
    script = f"""
from pathlib import Path
from pr_verdict.context.related import CodeSearch
from pr_verdict.deadline import Deadline
from pr_verdict.repo import diff, hunks, local
git = local.open_git(Path({str(repo.path)!r}), Deadline(60))
with local.open_change(git, {base!r}, {head!r}) as c:
    files = hunks.with_hunks(c.repo, diff.changed_files(c.repo, c.base, c.head))
    print(CodeSearch(c.repo, c.head, bool).related([files], 1500))
"""
    # -I ignores PYTHONHASHSEED, so each run has a seed of its own.
    outputs = {subprocess.check_output([sys.executable, "-I", "-c", script]) for _ in range(3)}
    assert len(outputs) == 1
    assert b"Excerpt" in outputs.pop()


def test_the_budget_grows_more_slowly_than_the_change():
    assert related_budget(1000) < related_budget(50_000) < related_budget(1_400_000) < 0.2 * 1_400_000


STORE = {
    "src/store/disk.py": filler("d")
    + "class Disk:\n    def save(self):\n        return 'to disk'\n"
    + filler("e"),
    "src/store/cloud.py": filler("c") + "class Cloud:\n    def save(self):\n        return 'to cloud'\n",
    "src/main.py": "def run(store):\n    store.save()\n",
}


@pytest.mark.parametrize(
    "asked",
    [
        "Disk.save",
        "`Disk::save()`",
        "Disk#save",
        "store.disk.Disk.save",
        "the definition of Disk.save",
        "src/store/disk.py:save",
        "disk.py::Disk.save",
        "save in store/disk.py",
        "src/store/disk.py:182-183",
        "b/src/store/disk.py#L183",
        "./src/store/disk.py lines 182 to 183",
    ],
)
def test_look_up_reads_what_models_write(tmp_path, asked):
    with searching(tmp_path, STORE, {"new.py": "x = 1\n"}) as (search, files, _):
        shown = text_of(search.look_up([asked], [], files, 120))
    assert "to disk" in shown
    assert "to cloud" not in shown


def test_look_up_gives_uses_after_definitions_and_shares_fairly(tmp_path):
    with searching(tmp_path, STORE, {"new.py": "x = 1\n"}) as (search, files, _):
        shown = text_of(
            search.look_up(["disk.py", "Cloud.save"], [("src/store/disk.py", 363, 363)], files, 3000)
        )
    assert all(part in shown for part in ("def d0", "to cloud", "store.save()", "def e59"))
    assert len(shown) <= 3000


@pytest.mark.parametrize(
    "asked", ["", "no_such_name", "../../etc/passwd", "(*", "\0", "x" * 10_000, "gone.py:1-9"]
)
def test_look_up_of_nothing_finds_nothing(tmp_path, asked):
    with searching(tmp_path, STORE, {"new.py": "x = 1\n"}) as (search, files, _):
        assert search.look_up([asked], [("gone.py", 1, 2)], files, 3000) == []


def test_look_up_past_the_end_of_a_file(tmp_path):
    with searching(tmp_path, STORE, {"new.py": "x = 1\n"}) as (search, files, _):
        assert "def run" in text_of(search.look_up(["main.py:90-0"], [("src/main.py", 50, 9)], files, 3000))
