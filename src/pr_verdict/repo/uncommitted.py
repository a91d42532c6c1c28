"""Makes a private commit of a user's index or work tree. Their own index and objects are not written to."""

import os
import re
import shutil
from pathlib import Path

from pr_verdict.errors import InputError, tolerating
from pr_verdict.repo.git import Git, config_variables
from pr_verdict.repo.kinds import is_notebook, is_secret_path, language_of
from pr_verdict.repo.repository import Repository
from pr_verdict.text import decode

LARGEST_SQL = 100_000  # bytes; a migration is smaller, and a copy of a database seldom is
START_BYTES = 2_000
NOT_SHARED = re.compile(
    r"(^|/)((secrets?|credentials?|passwords?|local_settings)\.\w+$|(node_modules|site-packages)/)",
    re.IGNORECASE,
)
DUMP_WORDS = re.compile(
    r"dump|backup|PRAGMA foreign_keys=OFF", re.IGNORECASE
)  # SQLite's starts with the last
ROW = re.compile(r"^\s*(INSERT INTO|\(\s*['\d])|\),\s?\(", re.IGNORECASE | re.MULTILINE)
MOST_ROWS = 10  # a migration may seed a few


def commit_index(git: Git, repo: Repository, parent: str, index: Path | None) -> str:
    """`index` is for the temporary one that `git commit -a` names to its hooks."""
    private = _private_index(git, repo, index)
    if git.run("ls-files", "--unmerged", env=private):
        raise InputError("The index has unmerged files. Resolve the conflicts and stage them first.")
    return _commit(git, repo, parent, private)


def commit_work_tree(git: Git, repo: Repository, parent: str) -> tuple[str, tuple[str, ...]]:
    """A commit of the tracked files and new source files as they are now, and the files left out of it."""
    private = _private_index(git, repo, None)
    untracked = os.fsdecode(git.run("ls-files", "-z", "--others", "--exclude-standard")).split("\0")[:-1]
    sources = {path for path in untracked if _is_source(git.directory, path)}
    listed = b"".join(os.fsencode(path) + b"\0" for path in sorted(sources))
    is_sparse = git.text("config", "--type=bool", "core.sparseCheckout", ok=(0, 1)) == "true"
    git.run("add", "--update", *(["--sparse"] if is_sparse else []), env=private)
    git.run("update-index", "--add", "-z", "--stdin", stdin=listed, env=private)
    left_out = tuple(path for path in untracked if path not in sources)
    return _commit(git, repo, parent, private), left_out


def _is_source(root: Path, path: str) -> bool:
    """Nobody has chosen to share an untracked file, so local settings, data and secrets stay at home."""
    if is_secret_path(path) or NOT_SHARED.search(path):
        return False
    match language_of(path):
        case "yaml":
            return path.startswith(".github/")
        case "sql":
            start = _start_of(root / path, LARGEST_SQL)
            return len(start) < LARGEST_SQL and not _is_dump(path, decode(start).text)
        case "":
            is_script = not Path(path).suffix and _start_of(root / path, START_BYTES).startswith(b"#!")
            return is_script or is_notebook(path)
        case _:
            return True


def _is_dump(path: str, text: str) -> bool:
    is_named_so = DUMP_WORDS.search(path) or DUMP_WORDS.search(text, 0, START_BYTES)
    return bool(is_named_so) or "FROM stdin" in text or len(ROW.findall(text)) > MOST_ROWS


def _start_of(path: Path, size: int) -> bytes:
    """Empty for a link, which may lead to a pipe, and for a folder."""
    with tolerating(OSError):
        if not path.is_symlink():
            with path.open("rb") as file:
                return file.read(size)
    return b""


def _private_index(git: Git, repo: Repository, source: Path | None) -> dict[str, str]:
    """The variables that make git work on a copy of the index."""
    copy = repo.directory / "work-tree-index"
    if (source := source or git.path("index")).exists():
        shutil.copy2(source, copy)  # with its time, which git needs to spot an edit just after it
    if repo.lender:  # has a partial clone fetch what it lacks of the staged files
        git.run("diff", "--cached", "--shortstat", env={"GIT_INDEX_FILE": str(copy)})
    places = {"GIT_INDEX_FILE": str(copy), "GIT_OBJECT_DIRECTORY": str(repo.directory / "objects")}
    return places | config_variables({"core.safecrlf": "false"})  # nothing is stored that could be lost


def _commit(git: Git, repo: Repository, parent: str, private: dict[str, str]) -> str:
    tree = git.text("write-tree", env=private)
    if tree == repo.git.text("rev-parse", f"{parent}^{{tree}}"):
        return parent
    # A fixed author and date give the same edits the same id, and so the same prompt.
    nobody = "pr-verdict <> 0 +0000"
    commit = f"tree {tree}\nparent {parent}\nauthor {nobody}\ncommitter {nobody}\n\nUncommitted edits\n"
    oid = repo.git.run("hash-object", "-w", "-t", "commit", "--stdin", stdin=commit.encode())
    return oid.decode().strip()
