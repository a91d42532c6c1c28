"""The benchmark's own digest, so that no change to the product moves a case or renames a prompt."""

import hashlib
from pathlib import Path


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def digest_of_files(*places: Path) -> str:
    """Of the names and contents of these files, and of all in these folders but bytecode."""
    contents = []
    for place in places:
        for path in [place, *sorted(place.rglob("*"))]:
            if path.is_file() and "__pycache__" not in path.parts:
                contents.append((path.relative_to(place).as_posix(), path.read_bytes()))
    return digest(*contents)
