"""action.yml, pyproject.toml and the locks agree with the code and with each other."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pr_verdict.settings import FIELDS, Settings
from pr_verdict.settings.file import POSTING_KEYS, REVIEW_KEYS
from pr_verdict.settings.reading import ENDPOINT_VARIABLES

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
RUNTIME = [*PROJECT["dependencies"], *EXTRAS["anthropic"], *EXTRAS["openai"]]


def pins(name):
    return dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", (ROOT / name).read_text()))


def test_every_setting_is_an_input_unless_it_is_an_endpoint():
    endpoints = ENDPOINT_VARIABLES.keys() - {"openai_base_url"}
    assert ACTION["inputs"].keys() == FIELDS.keys() - endpoints
    assert list(ACTION["outputs"]) == ["verdict", "issues", "review_url"]


def test_the_inputs_show_the_real_defaults():
    defaults = {name: entry["default"] for name, entry in ACTION["inputs"].items() if "default" in entry}
    assert defaults.pop("github_token") == "${{ github.token }}"
    assert Settings.read(defaults, {}) == Settings.read({}, {})
    with_default = {name for name in ACTION["inputs"] if FIELDS[name].default not in ("", ())}
    assert defaults.keys() == with_default - {*REVIEW_KEYS, *POSTING_KEYS}


@pytest.mark.parametrize(
    ("lock", "wanted"), [("requirements.txt", RUNTIME), ("requirements-dev.txt", RUNTIME + EXTRAS["dev"])]
)
def test_the_lock_is_up_to_date(lock, wanted):
    locked = pins(lock)
    for requirement in map(Requirement, wanted):
        if requirement.name != PROJECT["name"]:
            version = locked.get(canonicalize_name(requirement.name))
            assert version and version in requirement.specifier, f"{requirement}: run .ci/lock"
    assert "://" not in (ROOT / lock).read_text()


def test_the_tests_run_on_the_versions_that_the_image_holds():
    image = pins("requirements.txt") | pins("requirements-installer.txt")
    assert image.items() <= pins("requirements-dev.txt").items()


def imported_packages():
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_dependencies_are_exactly_what_the_code_imports():
    # pydantic pins pydantic_core itself.
    imported = set(imported_packages()) - sys.stdlib_module_names - {"pr_verdict", "pydantic_core"}
    imported.add("socks")  # requests loads it for a SOCKS proxy
    distributions = packages_distributions()
    needed = {canonicalize_name(name) for package in imported for name in distributions[package]}
    assert needed == {canonicalize_name(Requirement(line).name) for line in RUNTIME}
