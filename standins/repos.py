"""Builds real git repositories for tests.

repo = Repo(tmp_path / "origin")
base = repo.commit({"app.py": "x = 1\\n", "run": Executable("#!/bin/sh\\n"), "AGENTS.md": Symlink("app.py")})
repo.branch("feature")
repo.commit({"app.py": "x = 2\\n", "run": None}, "Change x", branch="feature")
checkout = repo.clone(tmp_path / "work", branch="feature")
"""

import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

# Fixed dates give the same commit ids in every run.
FIRST_DATE = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Executable:
    content: str | bytes


@dataclass(frozen=True)
class Symlink:
    content: str


@dataclass(frozen=True)
class Submodule:
    sha: str


class GitError(Exception):
    pass


def git_environment():
    """An environment in which the developer's own git settings play no part."""
    identity = {"NAME": "Developer", "EMAIL": "developer@example.com"}
    return {
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_LITERAL_PATHSPECS": "1",
        **{f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()},
    }


def git_bytes(directory, *arguments, stdin=None, **variables):
    command = ["git", "-C", directory, *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, env=git_environment() | variables)
    if done.returncode:
        raise GitError(f"git {arguments}: {(done.stdout + done.stderr).decode(errors='replace')}")
    return done.stdout


def git(directory, *arguments, **options):
    return os.fsdecode(git_bytes(directory, *arguments, **options)).strip()


class Repo:
    """A bare repository. With `borrow`, it has every object of that git directory, and never writes to it."""

    def __init__(self, path, *, borrow=None, default_branch="main"):
        self.path = Path(path)
        self.default_branch = default_branch
        self._date = FIRST_DATE
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--bare", "--template=", f"--initial-branch={default_branch}")
        if borrow:
            source = Path(borrow).resolve()
            (self.path / "objects/info/alternates").write_text(f"{source / 'objects'}\n")
            if (source / "shallow").exists():
                shutil.copyfile(source / "shallow", self.path / "shallow")

    def git(self, *arguments, **options):
        return git(self.path, *arguments, **options)

    def resolve(self, revision):
        """The commit's id, or None."""
        try:
            return self.git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            return None

    def read(self, path, revision="HEAD"):
        return git_bytes(self.path, "cat-file", "blob", f"{revision}:{path}")

    def commit(
        self, files, message="Change files", *, branch=None, parent=None, date=None, author="Developer"
    ):
        """Commits `{path: content}`, where None deletes, and returns the id.

        It extends `branch` (the default branch if none is named). With `parent` alone, no branch moves.
        `date` is a datetime or ISO text.
        """
        ref = "refs/scratch" if parent and not branch else f"refs/heads/{branch or self.default_branch}"
        parent = parent or self.resolve(ref)
        header = f"commit {ref}\nmark :1\ncommitter {author} <developer@example.com> {self._stamp(date)}\n"
        stream = [header.encode(), _data(message), f"from {parent}\n".encode() if parent else b""]
        stream += [_file_command(path, content) for path, content in files.items()]
        stream.append(b"\nget-mark :1\n")
        if ref == "refs/scratch":
            stream.append(f"reset {ref}\nfrom {'0' * 40}\n".encode())
        return self.git("fast-import", "--quiet", "--force", stdin=b"".join(stream))

    def branch(self, name, start="HEAD"):
        """Creates the branch, or moves it as a force-push would."""
        self.git("update-ref", f"refs/heads/{name}", start)
        return self.resolve(f"refs/heads/{name}")

    def rebase(self, head, onto):
        """The id of `head` replayed on `onto`. No branch moves; in a conflict, `head` wins."""
        return self._in_work_tree(head, "rebase", "-X", "theirs", self.resolve(onto))

    def merge(self, head, other):
        """The id of a merge of `other` into `head`. No branch moves; in a conflict, `head` wins."""
        return self._in_work_tree(head, "merge", "--no-ff", "-X", "ours", "-m", "Merge", self.resolve(other))

    def clone(self, path, *, branch=None):
        """A work tree whose `origin` is this repository."""
        self.git("clone", "--quiet", "--branch", branch or self.default_branch, ".", Path(path).resolve())
        return Path(path)

    def _in_work_tree(self, head, *arguments):
        with tempfile.TemporaryDirectory() as directory:
            self.git("worktree", "add", "--detach", directory, head)
            git(directory, *arguments, GIT_COMMITTER_DATE=self._stamp(), GIT_AUTHOR_DATE=self._stamp())
            sha = git(directory, "rev-parse", "HEAD")
        self.git("worktree", "prune")
        return sha

    def _stamp(self, date=None):
        if isinstance(date, str):
            date = datetime.fromisoformat(date)
        self._date = date.replace(tzinfo=date.tzinfo or UTC) if date else self._date + timedelta(hours=1)
        return f"{int(self._date.timestamp())} +0000"


def _data(content):
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(raw), raw)


def _file_command(path, content):
    quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
    match content:
        case None:
            return b"D %s\n" % quoted
        case Submodule(sha):
            return b"M 160000 %s %s\n" % (sha.encode(), quoted)
        case Symlink(target):
            return b"M 120000 inline %s\n%s" % (quoted, _data(target))
        case Executable(script):
            return b"M 100755 inline %s\n%s" % (quoted, _data(script))
        case _:
            return b"M 100644 inline %s\n%s" % (quoted, _data(content))
