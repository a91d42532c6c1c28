"""A Python environment for each tool, and the empty network that the peers run in."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.harness.stage import MEGABYTE
from pr_verdict.errors import InputError

PROJECT = Path(__file__).resolve().parents[2]
OURS = "pr-verdict"
# Ours is the image's lock and the checkout, editable so that a change needs no new install.
REQUIREMENTS = {
    OURS: [["-r", f"{PROJECT}/requirements.txt"], ["--no-deps", "-e", str(PROJECT)]],
    "pr-agent": [["pr-agent[github]==0.49.0"]],
    "gito": [["gito.bot==4.5.0"]],
    "xai-review": [["xai-review==1.4.0"]],
}
ONLY_LOOPBACK = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def install(cache: Path, package: str, python: str) -> None:
    steps = [["venv", "--clear", "--python", python, str(cache / package)]]
    steps += [["pip", "install", "--python", str(cache / package), *what] for what in REQUIREMENTS[package]]
    for step in steps:
        command = [sys.executable, "-m", "uv", "--quiet", "--no-python-downloads", *step]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise InputError(f"{package} could not be installed on {python}. {done.stderr.strip()}")


def interpreter(cache: Path | None, package: str) -> Path:
    if not cache and package == OURS:
        return Path(sys.executable)
    if not cache or not (cache / package / "bin/python").exists():
        raise InputError(f"{package} is not installed. Give --cache FOLDER and --install PYTHON.")
    return cache.resolve() / package / "bin/python"


def installed_size(cache: Path, package: str) -> float:
    """Megabytes of the packages, without bytecode or the interpreter."""
    source = [PROJECT / "src", PROJECT / "prompts"] if package == OURS else []
    return sum(map(_size, [cache / package / "lib", *source])) / MEGABYTE


def _size(folder: Path) -> int:
    files: Iterable[Path] = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return sum(path.stat().st_size for path in files)


def is_isolated() -> bool:
    if not shutil.which("ip"):
        return False
    links = subprocess.run(["ip", "-brief", "link", "show", "up"], capture_output=True, text=True).stdout
    return [line.split()[0] for line in links.splitlines()] == ["lo"]


def require_isolation() -> None:
    if not is_isolated():
        raise InputError("Peers reach for other hosts, so they run only where `unshare --net` and `ip` work.")


def isolate(module: str, arguments: Sequence[str]) -> None:
    """Starts the module again in a network with only loopback. Returns if it is in one, or cannot be."""
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else []), *ONLY_LOOPBACK]
    if is_isolated() or not shutil.which("unshare"):
        return
    if subprocess.run([*unshare, "true"], capture_output=True).returncode == 0:
        os.execvp("unshare", [*unshare, sys.executable, "-m", module, *arguments])
