"""Runs the installed command as a user's shell would, and lays out the files that it works on."""

import os
import subprocess
import sysconfig
from pathlib import Path

from standins.world import Done

COMMAND = Path(sysconfig.get_path("scripts")) / "pr-verdict"
PATIENCE = 60  # seconds; only a failing test waits this long


def environment(world, **variables):
    return world.environ | {"PATH": os.environ["PATH"], "HOME": str(world.directory / "home")} | variables


def start(world, *arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    usual = pipes | {"env": environment(world), "text": True}
    return subprocess.Popen([COMMAND, *map(str, arguments)], **(usual | options))


def run(world, *arguments, given="", **options):
    with start(world, *arguments, **options) as process:
        out, err = process.communicate(given, PATIENCE)
    return Done(process.returncode, out, err)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
