"""A private, temporary, bare repository. Every review reads from one, so no outside setting can sway it."""

import os
import re
import tempfile
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from pr_verdict.deadline import Deadline
from pr_verdict.errors import GitError
from pr_verdict.repo.git import Git
from pr_verdict.repo.reading import FileText, read_file

SYMLINK = "120000"
SUBMODULE = "160000"


class Entry(NamedTuple):
    mode: str
    oid: str


class Repository:
    """Paths are `str` as `os.fsdecode` gives them. Safe to share between threads."""

    def __init__(self, deadline: Deadline, object_format: str = "sha1") -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="pr-verdict-", ignore_cleanup_errors=True)
        self.directory = Path(self._folder.name)
        isolation = {
            "GIT_DIR": self._folder.name,
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
            "XDG_CONFIG_HOME": self._folder.name,
            "GIT_NO_LAZY_FETCH": "1",
        }
        self.git = Git(self.directory, deadline, isolation)
        self.git.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
        self.lender: Git | None = None  # a partial clone whose objects this borrows, which can fetch more
        self.losses: set[str] = set()  # context that could not be had, in words for the review
        self._trees: dict[str, dict[str, Entry]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.git.stop()
        self._folder.cleanup()

    def tree(self, commit: str) -> Mapping[str, Entry]:
        """Every file, symlink and submodule in a commit."""
        if commit not in self._trees:
            rows = os.fsdecode(self.git.run("ls-tree", "-r", "-z", commit)).split("\0")[:-1]
            split = (row.split("\t", 1) for row in rows)
            self._trees[commit] = {path: Entry(about[:6], about.split()[2]) for about, path in split}
        return self._trees[commit]

    def sizes(self, oids: Iterable[str]) -> dict[str, int]:
        """The size of each object. Those that the repository lacks are left out."""
        rows = (row.split() for row in self._cat_file("--batch-check", oids).decode().splitlines())
        return {row[0]: int(row[2]) for row in rows if row[1] != "missing"}

    def blobs(self, oids: Iterable[str]) -> dict[str, bytes]:
        """The bytes of each object. Those that the repository lacks are left out."""
        output = self._cat_file("--batch", oids)
        found, position = {}, 0
        while position < len(output):
            start = output.index(b"\n", position) + 1
            oid, kind, *size = output[position:start].decode().split()
            position = start
            if kind != "missing":
                found[oid] = output[start : start + int(size[0])]
                position += int(size[0]) + 1
        return found

    def read(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        """The masked text of those paths that are files in the commit. A symlink's text is its target."""
        return {path: file.text for path, file in self.files(commit, paths).items()}

    def files(self, commit: str, paths: Iterable[str]) -> dict[str, FileText]:
        tree = self.tree(commit)
        oids = {path: tree[path].oid for path in paths if path in tree and tree[path].mode != SUBMODULE}
        blobs = self.blobs(oids.values())
        return {path: read_file(path, blobs[oid]) for path, oid in oids.items() if oid in blobs}

    def read_all(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        """As `read`, for files that a review must not go without."""
        wanted = list(paths)
        if self.lender:
            oids = "".join(f"{self.tree(commit)[path].oid}\n" for path in wanted)
            self.lender.run("cat-file", "--batch-check", stdin=oids.encode())
        texts = self.read(commit, wanted)
        if missing := [path for path in wanted if path not in texts]:
            raise GitError(f"The repository lacks the content of {missing[0]!r}. Fetch it in full.")
        return texts

    def write(self, files: Mapping[str, bytes | str], parent: str = "") -> str:
        """A new commit that sets each path to the given bytes, or to the blob with the given id."""
        stream = [f"commit refs/scratch/{uuid.uuid4().hex}\nmark :1\ncommitter <> 0 +0000\ndata 0\n".encode()]
        if parent:
            stream.append(f"from {parent}\n".encode())
        for path, content in files.items():
            quoted = re.sub(rb'["\\\n]', lambda match: b"\\%03o" % match[0][0], os.fsencode(path))
            if isinstance(content, str):
                stream.append(b'M 100644 %s "%s"\n' % (content.encode(), quoted))
            else:
                stream.append(b'M 100644 inline "%s"\ndata %d\n%s\n' % (quoted, len(content), content))
        stream.append(b"\nget-mark :1\n")
        return self.git.run("fast-import", "--quiet", stdin=b"".join(stream)).decode().strip()

    def _cat_file(self, mode: str, oids: Iterable[str]) -> bytes:
        wanted = "".join(f"{oid}\n" for oid in dict.fromkeys(oids))
        return self.git.run("cat-file", mode, "--buffer", stdin=wanted.encode()) if wanted else b""
