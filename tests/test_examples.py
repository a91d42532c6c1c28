"""The recipes, with their conditions judged by GitHub's own expression library, and the demo."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from standins.github import events
from standins.models import FAULTS
from standins.world import BUGGY, CLEAN
from tests.published import installed

ROOT = Path(__file__).parents[1]
EXPRESSION = re.compile(r"\$\{\{(.*?)\}\}")


class Recipe:
    """Plays the runner for one workflow file: triggers, conditions, the token's permissions and inputs."""

    def __init__(self, world, name, **contexts):
        self.world, self.contexts = world, contexts
        self.workflow = yaml.safe_load((ROOT / "examples" / f"{name}.yml").read_text())
        self.job = next(iter(self.workflow["jobs"].values()))
        self.triggers = self.workflow[True]  # YAML reads `on` as true

    def evaluate(self, expression, event, **more):
        installed("@actions/expressions/package.json")
        github = {"event_name": event.name, "event": event.payload, "run_id": self.world.github.new_id()}
        context = {"github": github, "inputs": event.payload.get("inputs") or {}, "needs": {}, "steps": {}}
        context |= {"secrets": {"GEMINI_API_KEY": self.world.inputs["gemini_api_key"]}} | self.contexts | more
        command = ["node", ROOT / "tests/schemas/evaluate.mjs"]
        done = subprocess.run(
            command, input=json.dumps([[expression, context]]), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)[0]

    def fill(self, text, event):
        return EXPRESSION.sub(lambda match: self.evaluate(match[1], event), str(text))

    def starts(self, event):
        types = (self.triggers.get(event.name) or {}).get("types")
        if event.name not in self.triggers or (types and event.payload["action"] not in types):
            return False
        return self.evaluate(self.job.get("if", "true"), event) not in ("", "false")

    def group(self, event):
        return self.fill(self.job["concurrency"]["group"], event)

    def run(self, event):
        assert self.starts(event)
        granted = {
            name: self.job["permissions"].get(name, "none")
            for name in ("contents", "pull-requests", "statuses", "issues")
        }
        token = self.world.github.new_token(
            **{name.replace("-", "_"): level for name, level in granted.items()}
        )
        (step,) = (step for step in self.job["steps"] if "pr-verdict" in step["uses"])
        inputs = {name: self.fill(value, event) for name, value in step["with"].items()}
        return self.world.act(event, **({} if event.restricted else {"github_token": token}) | inputs)


def test_the_readme_shows_the_tested_workflow():
    assert (ROOT / "examples/review.yml").read_text() in (ROOT / "README.md").read_text()
    assert (ROOT / "examples/review.yml").read_text().count("\n") <= 25


def test_an_organisation_keeps_the_main_workflow_once(world):
    main, called, caller = (Recipe(world, name) for name in ("review", "organisation", "organisation-caller"))
    assert (called.job, caller.triggers) == (main.job, main.triggers)
    assert caller.job["permissions"] == called.job["permissions"]
    assert caller.job["secrets"].keys() == called.triggers["workflow_call"]["secrets"].keys()


def test_a_reply_in_another_thread_ends_the_run_after_one_request(world):
    pull = world.reviewed(BUGGY)
    pull.review("COMMENT", "", [{"path": "app.py", "line": 6, "body": "A person's thread"}])
    event = events.pull_request_review_comment(pull.reply(pull.threads[1], "Agreed"))
    before = len(world.github.requests)
    assert Recipe(world, "review").run(event).verdict == "skipped"
    assert (len(world.github.requests) - before, world.models.calls) == (1, [])


def test_an_app_is_heard_under_a_finding_on_its_own_pull_request_only(world):
    recipe, agent = Recipe(world, "review"), world.github.app("agent")
    pull = world.reviewed(BUGGY, author=agent)
    (thread,) = pull.threads
    for by, body in ((world.github.app("other"), "Beep"), (agent, "/verdict dismiss Mine")):
        assert (
            recipe.run(events.pull_request_review_comment(pull.reply(thread, body, by=by))).verdict
            == "skipped"
        )
    for _ in range(4):
        recipe.run(events.pull_request_review_comment(pull.reply(thread, "It is checked.", by=agent)))
    assert sum("This still stands" in comment.body for comment in thread.comments) == 3
    assert pull.status.state == "failure"


def test_the_main_workflow_lives_through_a_pull_request(world):
    recipe, pull = Recipe(world, "review"), world.github.open_pull(BUGGY, draft=True)
    assert recipe.run(events.pull_request(pull)).verdict == "skipped"
    by_hand = events.workflow_dispatch(world.github, {"pr_number": "1"})
    assert Recipe(world, "manual").run(by_hand).verdict == "changes_requested"
    thread = pull.threads[0]
    recipe.run(events.pull_request_review_comment(pull.reply(thread, "It is fine.")))
    assert "This still stands" in thread.comments[-1].body
    assert recipe.run(events.issue_comment(pull.comment("/Verdict review"))).verdict == "changes_requested"
    pull.dismiss(pull.summaries[0])
    assert recipe.run(events.pull_request_review(pull.summaries[0])).verdict == "commented"
    assert recipe.starts(events.pull_request(pull, "ready_for_review"))
    assert recipe.starts(events.pull_request(pull, "edited", changes={"base": {"ref": {"from": "old"}}}))


def test_nothing_unrelated_starts_a_container_and_only_a_push_cancels_a_review(world):
    recipe, pull = Recipe(world, "review"), world.reviewed(BUGGY)
    ours = pull.threads[0]
    human = pull.review("APPROVE", "Fine", [{"path": "app.py", "line": 6, "body": "A person's thread"}])
    pull.dismiss(human)
    signed = pull.reply(ours, ours.body)  # as the bot posts it with a personal token
    unrelated = [
        events.issue_comment(pull.comment("Thanks! Should I run /verdict review?")),
        events.issue_comment(pull.comment("/verdict review"), on_pull=False),
        events.pull_request(pull, "edited", changes={"title": {"from": "Old"}}),
        events.pull_request_review(human),
        events.pull_request_review_comment(pull.threads[1].comments[0]),
        events.pull_request_review_comment(signed),
    ]
    assert not any(map(recipe.starts, unrelated))
    assert "concurrency" not in recipe.workflow
    push = recipe.group(events.pull_request(pull))
    command = events.issue_comment(pull.comment("/verdict review"))
    assert push == recipe.group(events.pull_request(pull, "synchronize"))
    assert len({push, recipe.group(command), recipe.group(command), recipe.group(unrelated[5])}) == 4


def test_a_team_with_a_merge_queue(world):
    recipe, pull = Recipe(world, "team"), world.github.open_pull(CLEAN)
    assert (recipe.run(events.pull_request(pull)).verdict, pull.decision) == ("commented", "none")
    queued = events.merge_group(pull)
    recipe.run(queued)
    assert (world.github.statuses_of(queued.sha)[0].state, len(world.models.calls)) == ("success", 1)


@pytest.mark.parametrize(
    ("name", "event"), [("forks", events.workflow_run), ("forks-target", events.pull_request_target)]
)
def test_forks_are_reviewed_and_never_approved(world, name, event):
    world.github.open_pull(CLEAN)
    recipe, pull = Recipe(world, name), world.github.open_pull(BUGGY, fork=True)
    assert (recipe.run(event(pull)).verdict, pull.decision) == ("changes_requested", "blocked")
    pull.push(CLEAN)
    assert (recipe.run(event(pull)).verdict, pull.decision, pull.status.state) == (
        "commented",
        "none",
        "success",
    )


def test_the_signal_is_what_the_forks_recipe_waits_for(world):
    signal = Recipe(world, "forks-signal")
    assert Recipe(world, "forks").workflow[True]["workflow_run"]["workflows"] == [signal.workflow["name"]]
    assert signal.starts(events.pull_request(world.github.open_pull(CLEAN, fork=True)))


def test_a_free_key_advises_and_falls_back_to_the_largest_quota(world):
    world.models.respond = lambda call: (
        world.reviewer(call) if "lite" in call.model else FAULTS["daily_quota"]
    )
    pull = world.github.open_pull(BUGGY)
    done = Recipe(world, "free-key").run(events.pull_request(pull))
    assert (done.code, done.verdict, len(pull.threads), pull.status) == (0, "commented", 1, None)
    assert "· gemini-3.5-flash-lite ·" in pull.summaries[0].body


def test_dependabot_is_skipped_until_it_has_the_secret(world):
    recipe, pull = (
        Recipe(world, "dependency-updates"),
        world.github.open_pull(CLEAN, author=world.github.app("dependabot")),
    )
    event = events.pull_request(pull)
    assert recipe.run(event).verdict == "skipped"
    event.restricted = False
    assert (recipe.run(event).verdict, pull.status.state) == ("commented", "success")


def test_an_app_approves_without_the_setting_and_resolves_threads(world):
    world.github.actions_may_approve = False
    token = world.github.new_token(world.github.app("reviewer"), contents="write")
    recipe = Recipe(world, "github-app", steps={"app": {"outputs": {"token": token}}})
    pull = world.github.open_pull(BUGGY)
    recipe.run(events.pull_request(pull))
    pull.push(CLEAN)
    assert (recipe.run(events.pull_request(pull)).verdict, pull.threads[0].resolved) == ("approved", True)


def test_the_apps_token_is_asked_for_by_client_id(world):
    given = Recipe(world, "github-app").job["steps"][0]["with"]
    assert ("client-id" in given, "app-id" in given) == (True, False)


def test_the_spec_recipe_reads_the_issues_of_a_private_repository(world):
    issue = {"number": 9, "title": "Steps", "body": "Count from one."}
    pull = world.github.open_pull(CLEAN, body="Fixes #9", closes=[issue])
    assert Recipe(world, "spec").run(events.pull_request(pull)).verdict == "approved"
    assert issue["body"] in world.finder_calls[0].prompt


def test_the_sarif_recipe_uploads_only_a_whole_review_of_the_pull_request(world, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    recipe, pull = Recipe(world, "code-scanning"), world.github.open_pull(BUGGY, draft=True)
    upload = recipe.job["steps"][-1]
    file = tmp_path / upload["with"]["sarif_file"]

    def run(event=None):
        """The verdict, and how many alerts were uploaded."""
        event = event or events.pull_request(pull)
        file.unlink(missing_ok=True)
        verdict = recipe.run(event).verdict
        if (
            recipe.evaluate(upload["if"], event, steps={"review": {"outputs": {"verdict": verdict}}})
            != "true"
        ):
            return verdict, None
        assert recipe.fill(upload["with"]["ref"], event) == f"refs/pull/{pull.number}/head"
        assert recipe.fill(upload["with"]["sha"], event) == pull.head
        return verdict, len(json.loads(file.read_text())["runs"][0]["results"])

    assert run() == ("skipped", None)
    pull.draft = False
    assert run() == ("changes_requested", 1)
    assert run() == ("changes_requested", 1)  # with no model call, the alert stays
    assert run(events.issue_comment(pull.comment("/verdict review"))) == ("changes_requested", None)
    pull.push(CLEAN)
    find, verify = world.reviewer.find, world.reviewer.verify
    world.reviewer.find = world.reviewer.verify = FAULTS["bad_key"]
    assert run() == ("error", None)
    world.reviewer.find = find
    assert run()[1] != 0
    world.reviewer.verify = verify
    assert run() == ("approved", 0)


def test_a_personal_token_on_ones_own_pull_request(world):
    pull = world.github.open_pull(BUGGY)
    secrets = {"GEMINI_API_KEY": "a-key", "REVIEW_TOKEN": world.github.new_token(pull.author)}
    recipe = Recipe(world, "personal-token", secrets=secrets)
    assert (recipe.run(events.pull_request(pull)).code, pull.status.state) == (1, "failure")
    pull.push(CLEAN)
    assert (recipe.run(events.pull_request(pull)).code, pull.status.state) == (0, "success")


def test_enterprise_server(world):
    world.github.enterprise = world.github.old_anchor_errors = True
    pull = world.github.open_pull(BUGGY)
    assert Recipe(world, "enterprise-server").run(events.pull_request(pull)).verdict == "changes_requested"


def test_the_demo_says_that_it_is_scripted_and_shows_the_review():
    env = {"PATH": os.environ["PATH"], "COLUMNS": "200", "PYTHONUTF8": "1"}
    done = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py"], env=env, capture_output=True, text=True
    )
    assert (done.returncode, "reply is scripted" in done.stdout.splitlines()[0]) == (0, True)
    assert "Changes requested: 2 findings" in done.stdout
    assert "Comment on billing.py:3" in done.stdout
