import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from pr_verdict.repo.reading import read_file
from pr_verdict.settings.parsing import BrokenSettingsError, parse_settings
from pr_verdict.settings.schema import schema

ROOT = Path(__file__).parents[1]
EXAMPLE = (ROOT / "docs/settings.md").read_text().partition("```yaml\n")[2].partition("```")[0]


def test_the_published_schema_is_the_settings_own_and_takes_the_documented_example():
    published = (ROOT / "docs/pr-verdict.schema.json").read_text()
    assert published == schema() + "\n"
    jsonschema.validate(yaml.safe_load(EXAMPLE), json.loads(published))
    for wrong in ({"treshold": 70}, {"threshold": 101}, {"paths": [{"threshold": 70}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, json.loads(published))


@pytest.mark.parametrize(
    "data",
    [
        EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace(" ", "\xa0").encode(),
        f"---\n{EXAMPLE}\nspec:\n\n".replace("70", '"70"').replace("false", "No").encode(),
        EXAMPLE.replace("[vendor/]", "vendor/").encode(),
    ],
)
def test_the_file_reads_the_same_however_it_was_saved_or_typed(data):
    assert parse_settings(read_file("a.yml", data).text) == parse_settings(EXAMPLE)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "paths:\n"])
def test_an_empty_file_sets_nothing(text):
    assert not parse_settings(text).review.model_fields_set


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("depth: quick\nNote-Threshold: 7", 2, "Did you mean `note_threshold`?"),
        ("paths:\n  - match: a/\n    aprove: false", 3, "Did you mean `approve`?"),
        ("paths:\n  - macth: a/", 2, "Did you mean `match`?"),
        ("paths:\n  - threshold: 70", 2, "needs `match`"),
        ("paths:\n  payments/:\n    threshold: 70", 1, "a list of rules"),
        ("\ncolour:", 2, "The keys here are depth,"),
        ("model: gemini-helium", 1, "Pass it as an input"),
        ("depth: quick\nthreshold: 0", 2, "`threshold` cannot be '0'"),
        ("approve: maybe", 1, "`approve` cannot be 'maybe'"),
        ("threshold: 70\nthreshold: 90", 2, "given twice"),
        ("may_override: not_author", 1, "Give writers, not-author"),
        ("may_override: ['@acme/leads']", 1, "people's logins"),
        ("may_override: []", 1, "people's logins"),
        ("exclude:\n  - *.md", 2, "put quotes around"),
        ("exclude:\n  - !keep.md", 2, "Put quotes around"),
        ("exclude: ['a\\']", 1, "as in .gitignore"),
        ("exclude: ['app/[user-id]/']", 1, "for a bracket"),
        ("paths:\n\t- match: a", 2, "Indent with spaces"),
        ("- threshold: 70", 1, "not a mapping"),
        ("exclude: &a [*a]", 1, "nested too deeply"),
        ("depth: \0", 1, "not YAML text"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, line, words):
    with pytest.raises(BrokenSettingsError) as raised:
        parse_settings(text)
    assert (raised.value.line, words in raised.value.problem) == (line, True), raised.value
