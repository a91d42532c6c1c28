"""A release tags a commit whose action.yml pins the image, and leaves the branch alone."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from standins.repos import Repo, git_environment

ROOT = Path(__file__).parents[1]
ACTION = (ROOT / "action.yml").read_text()
IMAGE = f"ghcr.io/acme/pr-verdict@sha256:{'ab' * 32}"


@pytest.fixture
def origin(tmp_path):
    return Repo(tmp_path / "origin")


def release(origin, version, *arguments, action=ACTION):
    sha = origin.commit({"action.yml": action, "pyproject.toml": f'[project]\nversion = "{version}"\n'})
    command = [sys.executable, ROOT / ".ci/release.py", *arguments]
    checkout = origin.clone(origin.path.parent / sha)
    return subprocess.run(command, cwd=checkout, env=git_environment(), capture_output=True, text=True)


def test_the_tagged_commit_differs_only_in_its_image(origin):
    assert release(origin, "1.2.3", "version").stdout == "v1.2.3\n"
    assert release(origin, "1.2.3", "tag", IMAGE).returncode == 0
    expected = yaml.safe_load(ACTION) | {"runs": {"using": "docker", "image": f"docker://{IMAGE}"}}
    assert yaml.safe_load(origin.read("action.yml", "v1.2.3")) == expected
    assert origin.git("diff", "--name-only", "main", "v1.2.3") == "action.yml"
    assert origin.resolve("v1.2.3^") == origin.resolve("main")


def test_the_major_tag_moves_and_a_version_is_released_once(origin):
    for version in ("1.2.3", "1.3.0", "2.0.0"):
        release(origin, version, "tag", IMAGE)
    tags = origin.git("show-ref", "--tags")
    assert origin.resolve("v1.2.3") != origin.resolve("v1") == origin.resolve("v1.3.0")
    assert origin.resolve("v1") != origin.resolve("v2") == origin.resolve("v2.0.0")
    assert "already released" in release(origin, "1.2.3", "tag", IMAGE).stderr
    assert origin.git("show-ref", "--tags") == tags


@pytest.mark.parametrize(
    ("version", "image", "action", "cause"),
    [
        ("1.0.0rc1", IMAGE, ACTION, "MAJOR.MINOR.PATCH"),
        ("1.0.0", "ghcr.io/acme/pr-verdict:v1", ACTION, "not pinned"),
        ("1.0.0", "ghcr.io/acme/pr-verdict@null", ACTION, "not pinned"),
        ("1.0.0", IMAGE, "runs: {}\n", "one `image:` line"),
    ],
    ids=["pre-release", "tag", "no digest", "no image line"],
)
def test_nothing_is_tagged_after_a_mistake(origin, version, image, action, cause):
    done = release(origin, version, "tag", image, action=action)
    assert (done.returncode, origin.git("tag")) == (1, "")
    assert cause in done.stderr
