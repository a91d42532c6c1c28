"""Runs one review in a built image, for `.ci/container`: `python -m tests.container docker|buildah IMAGE`."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from standins.github import GitHub, Job, events
from standins.models import ModelServer
from standins.repos import Repo
from tests import sample

LARGEST_INSTALL = 130_000_000  # bytes, before bytecode
MOST_COMPILED = 5  # modules without bytecode; a new base image may need a few, at milliseconds each
# Runs the entry point, then lists the modules that it had to compile.
RUN_AND_LIST = (
    'touch /tmp/start; "$@"; status=$?; find /opt /usr -name "*.pyc" -newer /tmp/start > "$0"; exit $status'
)


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def entry_point(engine, image):
    if engine == "docker":
        return json.loads(output("docker", "inspect", image))[0]["Config"]["Entrypoint"]
    return json.loads(output("buildah", "inspect", "--type", "image", image))["OCIv1"]["config"]["Entrypoint"]


def launcher(engine, image, job):
    """The start of a command that runs in the image with the job's variables and files."""
    options = [f"--env={name}={value}" for name, value in job.env.items() if name != "PATH"]
    options.append(f"--volume={job.directory}:{job.directory}")
    if engine == "docker":
        options += ["--rm", "--network=host", f"--workdir={job.workspace}", "--entrypoint="]
        return ["docker", "run", *options, image]
    container = output("buildah", "from", "--pull=never", image).strip()
    return ["buildah", "run", *options, f"--workingdir={job.workspace}", container, "--"]


def check_size(inside):
    sizes = output(*inside, "find", "/opt", "-type", "f", "!", "-name", "*.pyc", "-printf", r"%s\n")
    size = sum(map(int, sizes.split()))
    print(f"Installed size, before bytecode: {size / 1e6:.1f} MB")
    assert size <= LARGEST_INSTALL


def check_git(inside):
    """Image scanners read dpkg's database, so they miss a git that is not in it."""
    status = output(*inside, "dpkg-query", "--show", "--showformat=${db:Status-Status}", "git")
    assert status == "installed", "install git with apt"


def check_review(inside, command, job, pull):
    (job.workspace / "json.py").write_text("raise SystemExit('The workspace was imported.')\n")
    compiled = job.directory / "compiled"
    started = time.perf_counter()
    subprocess.run([*inside, "sh", "-c", RUN_AND_LIST, compiled, *command], check=True)
    print(f"Review: {job.outputs['verdict']} in {time.perf_counter() - started:.1f} s, with an instant model")
    assert (job.outputs["verdict"], pull.decision) == ("changes_requested", "blocked")
    assert pull.apply_suggestion(pull.threads[0]).decode() == sample.BEFORE["prices.py"]
    assert len(json.loads((job.workspace / "findings.sarif").read_text())["runs"][0]["results"]) == 1
    modules = compiled.read_text().splitlines()
    print(f"Modules compiled during the review: {len(modules)}", *modules, sep="\n")
    assert len(modules) <= MOST_COMPILED, "compile them in the Dockerfile"


def main(engine, image):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        repo = Repo(Path(directory, "origin"))
        repo.commit(sample.BEFORE)
        with GitHub(repo) as github, ModelServer(sample.find_the_bug) as models:
            pull = github.open_pull(sample.AFTER)
            inputs = {"gemini_api_key": models.keys["GEMINI_API_KEY"], "sarif_file": "findings.sarif"}
            job = Job(github, events.pull_request(pull), directory, env=models.env, **inputs)
            inside = launcher(engine, image, job)
            check_size(inside)
            check_git(inside)
            check_review(inside, entry_point(engine, image), job, pull)


if __name__ == "__main__":
    main(*sys.argv[1:])
