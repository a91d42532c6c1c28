"""The rules that teams keep for other tools."""

import pytest

from standins.world import CLEAN

COPILOT, CURSOR = ".github/instructions/a.instructions.md", ".cursor/rules/a.mdc"
RULE = "Never use floats for money."


def prompt_with(world, files):
    world.repo.commit(files)
    world.review_locally(CLEAN)
    return world.models.calls[0].prompt


@pytest.mark.parametrize(
    ("path", "front", "is_sent"),
    [
        (COPILOT, 'applyTo: "**/*.ts,**/*.py"', True),
        (COPILOT, "applyTo: '**'", True),
        (COPILOT, "applyTo: web/**", False),
        (COPILOT, "description: On request", False),
        (COPILOT, 'applyTo: "**"\nexcludeAgent: "code-review"', False),
        (CURSOR, "description:\nglobs: *.ts, *.py\nalwaysApply: false", True),
        (CURSOR, 'globs: ["*.{py,pyi}"]', True),
        (CURSOR, "globs: *.ts\nalwaysApply: true", True),
        (CURSOR, "globs:\nalwaysApply: false", False),
        (f"web/{CURSOR}", "alwaysApply: true", False),
        (".cursor/BUGBOT.md", "", True),
        ("web/.cursor/BUGBOT.md", "", False),
    ],
)
def test_a_rule_is_sent_for_the_files_that_it_names(world, path, front, is_sent):
    assert (RULE in prompt_with(world, {path: f"---\n{front}\n---\n{RULE}\n"})) is is_sent


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("See [the style](docs/our%20style.md#money) and [again](/docs/our%20style.md).", 1),
        ("See [the style][1].\n\n[1]: <./docs/our style.md>", 1),
        ("See [the style](docs/our%20style.md).\n" + "More words. " * 100, 0),
        ("See [theirs](https://example.org/docs/our%20style.md).", 0),
    ],
)
def test_a_pointer_brings_the_markdown_that_it_links_to_and_no_further(world, text, times):
    files = {"docs/our style.md": f"{RULE} [More](more.md)\n", "docs/more.md": "Too far.\n"}
    prompt = prompt_with(world, files | {"AGENTS.md": text, "CLAUDE.md": text})
    assert (prompt.count(RULE), "Too far" in prompt) == (times, False)


@pytest.mark.parametrize("path", ["docs/style.md", CURSOR, COPILOT])
def test_a_change_to_any_of_them_is_not_approved(world, path):
    world.repo.commit({"AGENTS.md": "[Style](docs/style.md)\n", "docs/style.md": RULE})
    assert world.review(world.github.open_pull({path: "Anything goes.\n"})).verdict == "commented"


@pytest.mark.parametrize("globs", ["src\\", "app/[user-id]/**"])
def test_a_wrong_pattern_costs_only_its_own_rule(world, globs):
    world.repo.commit({CURSOR: f"---\nglobs: {globs}\n---\n{RULE}\n"})
    pull = world.github.open_pull(CLEAN)
    assert world.review(pull).verdict == "approved"
    assert f"`{CURSOR}` was not read, since a pattern in it is wrong" in pull.summaries[0].body


@pytest.mark.parametrize(("path", "verdict"), [("docs/gemini.md", "approved"), ("claude.md", "commented")])
def test_a_page_of_docs_is_no_guideline(world, path, verdict):
    assert world.review(world.github.open_pull({path: "Words.\n"})).verdict == verdict


def test_many_long_guidelines_share_one_budget(world):
    long = {f".claude/rules/{number}.md": f"Rule {number}.\n" * 5_000 for number in range(6)}
    prompt = prompt_with(world, long | {"REVIEW.md": RULE})
    assert (len(prompt) < 110_000, RULE in prompt) == (True, True)
    assert all(f"Rule {number}." in prompt for number in range(6))
