"""Writes a user's file so that it is always whole."""

import os
import shutil
import tempfile
from pathlib import Path

from pr_verdict.errors import InputError


def write_whole(path: Path, data: bytes) -> None:
    """Follows a symlink, and keeps the mode, the owner and hard links. A new file is private."""
    real = Path(os.path.realpath(path))
    try:
        if real.exists() and not os.access(real, os.W_OK):
            raise InputError(f"{path} is read-only. Make it writable.")
        real.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix=".pr-verdict-", dir=real.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            _put_in_place(Path(draft), real, data)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check the path and its folder.") from None


def _put_in_place(draft: Path, real: Path, data: bytes) -> None:
    if not real.exists():
        draft.replace(real)
        return
    old, new = real.stat(), draft.stat()
    if old.st_nlink == 1 and (old.st_uid, old.st_gid) == (new.st_uid, new.st_gid):
        shutil.copymode(real, draft)
        draft.replace(real)
        return
    # A rename would cut the links or change the owner. Should this be killed, the draft is whole.
    with real.open("r+b") as file:
        file.write(data)
        file.truncate()
