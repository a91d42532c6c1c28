"""The script of the live workflow, run against the stand-ins."""

import json
import sys
from pathlib import Path

import pytest
import yaml

from standins.github import authoring, events
from standins.models import FAULTS
from standins.reviewer import candidate

ROOT = Path(__file__).parents[1]
STEPS = yaml.safe_load((ROOT / ".github/workflows/live.yml").read_text())["jobs"]["live"]["steps"]
BUG = "    cents = sum(prices[1:])"


@pytest.fixture
def live(world):
    github = world.github
    github.routes += authoring.ROUTES
    found = [candidate("live-check/basket.py:3", BUG)]
    world.reviewer.find = lambda call: found if len(github.pulls[1].heads) == 1 else []
    variables = {
        "GITHUB_TOKEN": github.token,
        "AUTHOR_TOKEN": github.new_token(github.maintainer, contents="write"),
        "GEMINI_API_KEY": world.inputs["gemini_api_key"],
        "TRACE_FILE": str(world.directory / "trace.jsonl"),
    }
    assert variables.keys() == STEPS[-2]["env"].keys()

    def run(**changes):
        job = world.job(events.workflow_dispatch(github))
        job.env = {name: value for name, value in job.env.items() if not name.startswith("INPUT_")}
        job.env |= variables | changes
        done = job.run(sys.executable, ROOT / ".ci/live.py")
        assert world.repo.git("branch", "--format=%(refname:short)") == "main"
        assert all(pull.state == "closed" for pull in github.pulls.values())
        assert not any(variables[name] in done.stdout for name in list(variables)[:3])
        return done

    return run


def test_it_blocks_fixes_approves_and_keeps_the_trace(world, live):
    done = live()
    assert done.returncode == 0, done.stdout
    assert [review.state for review in world.github.pulls[1].summaries] == ["DISMISSED", "APPROVED"]
    calls = map(json.loads, (world.directory / "trace.jsonl").read_text().splitlines())
    assert [call["role"] for call in calls if call["role"] != "summary"] == ["finder", "verifier"] * 2
    assert (STEPS[-1]["if"], STEPS[-1]["with"]["path"]) == ("always()", STEPS[-2]["env"]["TRACE_FILE"])


@pytest.mark.parametrize(
    ("find", "cause"), [([], "Expected CHANGES_REQUESTED"), (FAULTS["bad_key"], "key rejected")]
)
def test_a_failure_is_named_and_cleaned_up_after(world, live, find, cause):
    world.reviewer.find = find
    done = live()
    assert (done.returncode, cause in done.stdout) == (1, True)
    assert (world.directory / "trace.jsonl").read_text()


def test_a_missing_secret_stops_it_before_any_request(world, live):
    assert ("Set AUTHOR_TOKEN" in live(AUTHOR_TOKEN="").stdout, world.github.requests) == (True, [])
