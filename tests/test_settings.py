import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pr_verdict.cli.arguments import parse
from pr_verdict.errors import InputError
from pr_verdict.github.commands import parse_command
from pr_verdict.github.endpoints import Endpoints
from pr_verdict.settings import FIELDS, Settings


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("model", "a1, b2", ("a1", "b2")),
        ("model", "- a1\r\n- b2\r\n", ("a1", "b2")),
        ("model", '["a1", "b2"]', ("a1", "b2")),
        ("model", "  ", ("gemini-helium", "gemini-3.8-flash")),
        (
            "exclude",
            "my docs/\n# why\n- './dist/**', *.{png,svg},",
            ("my docs/", "/dist/**", "*.png", "*.svg"),
        ),
        ("exclude", "[a-c]*.js", ("[a-c]*.js",)),
        ("exclude", '["*.md", "gen/"]', ("*.md", "gen/")),
        ("approve", "False", False),
        ("dry_run", "YES", True),
        ("depth", "Quick", "quick"),
        ("token_budget", "2,000,000", 2_000_000),
        ("token_budget", "2_000_000", 2_000_000),
        ("gemini_api_key", "first-key\n", ("first-key",)),
        ("github_token", " token\r\n", "token"),
    ],
)
def test_inputs_as_people_type_them(name, typed, value):
    groups = vars(Settings.read({name: typed}, {})).values()
    assert [getattr(group, name) for group in groups if hasattr(group, name)] == [value]


def test_a_bad_key_is_not_repeated_in_the_error():
    with pytest.raises(InputError, match="Paste it again") as error:
        Settings.read({"anthropic_api_key": "secret words"}, {})
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, ("github.com", "api.github.com", "api.github.com/graphql")),
        ({"GITHUB_SERVER_URL": "https://git.test/"}, ("git.test", "git.test/api/v3", "git.test/api/graphql")),
        (
            {"GITHUB_API_URL": "https://git.test/api/v3"},
            ("git.test", "git.test/api/v3", "git.test/api/graphql"),
        ),
        ({"GITHUB_SERVER_URL": "https://a.ghe.com"}, ("a.ghe.com", "api.a.ghe.com", "api.a.ghe.com/graphql")),
    ],
)
def test_one_github_address_implies_the_others(variables, expected):
    assert Endpoints.named_in(Settings.read({}, variables).github) == Endpoints(
        *(f"https://{url}" for url in expected)
    )


@settings(max_examples=500)
@given(st.sampled_from(list(FIELDS)), st.text() | st.text(",{}[]\"'-\n 1a/*!\\"))
def test_any_input_is_taken_or_refused_by_name(name, typed):
    try:
        assert isinstance(Settings.read({name: typed}, {}), Settings)
    except InputError as error:
        assert str(error).startswith(name)
        assert "\n" not in str(error)


@given(st.text() | st.text("F1#`, and:-\n"))
def test_any_words_after_dismiss_parse(text):
    assert parse_command(f"/verdict dismiss {text}").name == "dismiss"


def test_the_version_is_the_packages(capsys):
    with pytest.raises(SystemExit):
        parse(["--version"])
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert capsys.readouterr().out == f"pr-verdict {project['version']}\n"
