"""python -m benchmarks.masking CLONE... [--forms FILE]: how much is masked, and how much should be."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.quality.table import table
from pr_verdict.deadline import Deadline
from pr_verdict.repo.kinds import is_binary, language_of
from pr_verdict.repo.local import open_change, open_git
from pr_verdict.repo.reading import FileText, read_file

FILES_AT_ONCE = 500
LARGEST_FILE = 2_000_000  # a larger one is never sent as related code
HOUR = 3600


def source_files(clone: Path) -> Iterator[FileText]:
    with open_change(open_git(clone, Deadline(HOUR)), "HEAD", "HEAD") as change:
        tree = change.repo.tree(change.head)
        paths = [path for path in tree if language_of(path)]
        for start in range(0, len(paths), FILES_AT_ONCE):
            batch = paths[start : start + FILES_AT_ONCE]
            blobs = change.repo.blobs(tree[path].oid for path in batch)
            for path in batch:
                data = blobs.get(tree[path].oid, b"")
                if len(data) <= LARGEST_FILE and not is_binary(path, data):
                    yield read_file(path, data)


def count_lines(clone: Path, show: bool) -> tuple[int, int, int]:
    """All lines, those with a mask, and how many of those are part of a private key."""
    lines = touched = keys = 0
    for file in source_files(clone):
        lines += file.unmasked.count("\n")
        for number, credentials in file.credentials_by_line.items():
            touched += 1
            keys += credentials[0].kind == "private key"
            if show:
                print(f"{file.path}:{number}", file.unmasked.split("\n")[number - 1].strip()[:160])
    return lines, touched, keys


def missed_forms(forms: Sequence[dict[str, str]]) -> list[str]:
    """A form is missed if even the end of its secret is left."""
    missed = []
    for form in forms:
        if form["secret"][-8:] in read_file(form["path"], form["text"].encode()).text:
            missed.append(form["name"])
    return missed


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.masking")
    parser.add_argument("clones", type=Path, nargs="*", metavar="CLONE")
    parser.add_argument("--forms", type=Path, help="a JSON array of objects with name, path, text and secret")
    parser.add_argument("--show", action="store_true", help="print each line that is touched, unmasked")
    options = parser.parse_args(arguments)
    rows = {str(clone): count_lines(clone, options.show) for clone in options.clones}
    if rows:
        rows["All"] = tuple(map(sum, zip(*rows.values(), strict=True)))
        cells = ([name, *(f"{number:,}" for number in row)] for name, row in rows.items())
        print(table(["Clone", "Lines of source", "With a mask", "Of those, in a private key"], cells))
    if options.forms:
        forms = json.loads(options.forms.read_text())
        missed = missed_forms(forms)
        print(f"Masked {len(forms) - len(missed)} of {len(forms)} forms.", *missed, sep="\nMissed: ")


if __name__ == "__main__":
    main(sys.argv[1:])
