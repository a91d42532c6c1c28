"""The wheel, the sdist and a git URL each install outside the checkout, and review."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from standins.models import ModelServer
from standins.repos import Repo, git, git_environment
from tests import sample

ROOT = Path(__file__).parents[1]
SOURCES = ["pyproject.toml", "README.md", "LICENSE", ".gitignore", "prompts", "src"]


@pytest.fixture
def source(tmp_path):
    """A repository with the work tree's sources, committed or not."""
    copy = tmp_path / "source"
    copy.mkdir()
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("*.pyc"))
        else:
            shutil.copy(ROOT / name, copy)
    for command in (["init"], ["add", "."], ["commit", "--message", "Copy"]):
        git(copy, *command)
    return copy


def build(source, target):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target", target], cwd=source, check=True)
    [built] = source.glob("dist/*")
    return built


def install(requirement, directory):
    """Installs into a new environment, which borrows our dependencies so that nothing is downloaded."""
    venv.create(directory, symlinks=True)
    [site] = directory.glob("lib/python*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-cache", "--no-config", "--no-index", "--no-deps", "--no-build-isolation"]
    command = [sys.executable, "-m", "uv", "pip", "install", *options, "--python", directory, requirement]
    subprocess.run(command, env=git_environment(), check=True)
    return site / "pr_verdict"


def files_in(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("form", ["wheel", "sdist", "git"])
def test_an_installed_copy_reviews(form, source, tmp_path):
    requirement = f"git+{source.as_uri()}" if form == "git" else build(source, form)
    package = install(requirement, tmp_path / "venv")
    assert files_in(package / "prompts") == files_in(source / "prompts")
    shutil.rmtree(source)

    repo = Repo(tmp_path / "project")
    change = ["--repo", repo.path, "--base", repo.commit(sample.BEFORE), "--head", repo.commit(sample.AFTER)]
    with ModelServer(sample.find_the_bug) as models:
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)} | models.env | models.keys
        command = [tmp_path / "venv/bin/pr-verdict", "review", *change, "--format", "json"]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert done.returncode == 1, done.stderr
    assert [finding["description"] for finding in json.loads(done.stdout)] == [sample.FINDING["description"]]
    assert sample.FINDING["quote"] in models.calls[0].prompt
