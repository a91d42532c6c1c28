"""`pr-verdict findings`, and the command with which a block ends."""

import json
import re
import shlex

import pytest

from standins.repos import git
from standins.reviewer import candidate, find_marked, ruling
from standins.world import BUGGY, CLEAN
from tests import installed

WITH_NOTE = BUGGY | {"other.py": "slight = bug(2)\n"}


@pytest.fixture
def reader(world):
    """Runs the command with a passer-by's token and no model key."""
    token = world.github.new_token(world.github.person("visitor", "read"))
    return lambda *arguments, **variables: world.cli(
        "findings", *arguments, **({"GITHUB_TOKEN": token, "GEMINI_API_KEY": ""} | variables)
    )


def noting(world):
    world.reviewer.rule = lambda claim, _: ruling(claim, severity=75 if "slight" in claim.title else 90)


def test_it_prints_what_is_open_with_one_request_and_no_clone(world, reader):
    noting(world)
    world.reviewer.find = lambda call: [item | {"suggestion": "    return 1"} for item in find_marked(call)]
    pull = world.reviewed(WITH_NOTE)
    world.github.requests.clear()
    done = reader(pull.url, "--format", "json")

    (finding,) = done.issues
    assert (done.code, finding["id"], finding["location"]) == (1, "F1", "app.py:6-6")
    assert (finding["suggestion"], finding["url"]) == ("    return 1", pull.threads[0].comments[0].url)
    assert "1 note" in done.err
    assert (len(world.github.requests), world.github.writes, world.models.calls) == (1, [], [])
    with_notes = reader(pull.url, "--format", "json", "--notes").issues
    assert [(each["id"], each.get("note")) for each in with_notes] == [("F1", None), ("F2", True)]


@pytest.mark.parametrize("form", ["terminal", "markdown", "sarif", "json"])
def test_every_format_says_it_all_and_notes_only_on_request(world, reader, form):
    noting(world)
    pull = world.reviewed(WITH_NOTE)
    plain, full = (reader(pull.url, "--format", form, *more) for more in ([], ["--notes"]))
    assert ("fails when the list is empty" in plain.out, "slight" in plain.out) == (True, False)
    assert (plain.code, full.code, "slight" in full.out) == (1, 1, True)


def test_it_follows_the_life_of_the_pull_request(world, reader):
    pull = world.github.open_pull(BUGGY | {"other.py": "bug(2)\n"})

    def seen():
        done = reader(pull.url, "--format", "json")
        return done.code, [each["id"] for each in json.loads(done.out or "[]")], done.err

    assert seen()[0] == 2
    assert "has no review by github-actions[bot]" in seen()[2]
    world.review(pull)
    world.say(pull, "/verdict dismiss F2 Dead code")
    assert (seen()[:2], f"review of commit {pull.head[:10]}" in seen()[2]) == ((1, ["F1"]), True)
    world.reply(pull, pull.threads[0], "It is fine.")
    assert "This still stands" in reader(pull.url, "--format", "json").issues[0]["answer"]
    assert "F2 was dismissed by maintainer: Dead code" in reader(pull.url).out
    pull.push(CLEAN)
    assert (seen()[:2], "has not been reviewed yet" in seen()[2]) == ((1, ["F1"]), True)
    world.review(pull)
    assert seen()[:2] == (0, [])
    pull.push({"third.py": "bug(3)\n"})
    assert (seen()[:2], "has not been reviewed yet" in seen()[2]) == ((2, []), True)


def test_an_incomplete_review_is_no_pass(world, reader):
    pull = world.github.open_pull(CLEAN)
    world.review(pull, token_budget=1)
    done = reader(pull.url, "--format", "sarif")
    assert (done.code, "not fully reviewed" in done.err) == (2, True)
    assert json.loads(done.out)["runs"][0]["invocations"][0]["executionSuccessful"] is False


@pytest.mark.parametrize("forger", ["visitor", "github-actions", "the reader", "another App"])
def test_a_strangers_post_never_passes_for_the_bots(world, forger):
    clean = world.reviewed(CLEAN)
    pull = world.reviewed(BUGGY)
    by = world.github.app("helper") if forger == "another App" else world.github.person(forger, "write")
    pull.review(body=clean.summaries[0].body, by=by)
    reading = by if forger == "the reader" else world.github.maintainer
    done = world.cli("findings", pull.url, "--format", "json", GITHUB_TOKEN=world.github.new_token(reading))
    assert (done.code, [each["id"] for each in done.issues]) == (1, ["F1"])


def test_what_someone_edited_is_not_the_bots_word(world, reader):
    world.reviewer.find = [candidate("app.py:6", "    return bug(items)", suggestion="    return 1")]
    pull = world.reviewed(BUGGY)
    comment = pull.threads[0].comments[0]
    pull.edit(comment, comment.body.replace("return 1", "return steal()"))
    assert [each["suggestion"] for each in reader(pull.url, "--format", "json").issues] == [""]

    pull.edit(pull.summaries[0], world.reviewed(CLEAN).summaries[0].body)
    done = reader(pull.url)
    assert (done.code, "An earlier block stands" in done.out) == (1, True)


def test_a_suggestion_follows_its_lines(world, reader):
    world.reviewer.find = [candidate("app.py:6", "    return bug(items)", suggestion="    return '```'")]
    pull = world.reviewed(BUGGY)
    world.reviewer.find, world.reviewer.rule = [], lambda claim, _: ruling(claim)

    def after(text):
        pull.push({"app.py": text})
        world.review(pull)
        (finding,) = reader(pull.url, "--format", "json").issues
        return finding["location"], finding["suggestion"]

    assert after("import os\n" + BUGGY["app.py"]) == ("app.py:7-7", "    return '```'")


@pytest.mark.parametrize("has_own_account", [False, True])
def test_a_block_ends_with_the_command_that_fetches_it(world, reader, has_own_account):
    if has_own_account:
        world.inputs["github_token"] = world.github.new_token(world.github.app("our-bot"))
    pull = world.reviewed(BUGGY)
    command = re.search(r"```sh\n(.*)\n```\n\n<sub>", pull.summaries[0].body)[1]
    program, name, *arguments = shlex.split(command)
    assert (program, name, reader(*arguments).code) == ("pr-verdict", "findings", 1)
    assert ("our-bot[bot] bear the bot's mark" in reader(pull.url).err) == has_own_account
    assert "pr-verdict findings" not in world.reviewed(CLEAN).summaries[0].body


@pytest.mark.parametrize("way", ["same name", "another local name", "a fork's pull ref", "a fork"])
def test_with_no_url_it_takes_the_current_branchs(world, reader, way):
    world.reviewed(CLEAN)
    author = world.github.person("visitor", "read")
    pull = world.github.open_pull(BUGGY, fork=way.startswith("a fork"), author=author)
    world.say(pull, "/verdict review")
    work = world.repo.clone(world.directory / "work")
    git(work, "remote", "set-url", "origin", world.github.clone_url)
    local = "mine" if way in ("another local name", "a fork's pull ref") else pull.branch
    git(work, "checkout", "-b", local)
    if local == "mine":
        git(work, "config", "branch.mine.remote", "origin")
        ref = f"pull/{pull.number}/head" if way == "a fork's pull ref" else f"heads/{pull.branch}"
        git(work, "config", "branch.mine.merge", f"refs/{ref}")
    if way == "a fork":
        git(work, "remote", "rename", "origin", "upstream")
        server = world.github.endpoints["GITHUB_SERVER_URL"]
        git(work, "remote", "add", "origin", f"{server}/visitor/copy.git")
    assert reader("--repo", work).code == 1
    git(work, "checkout", "-b", "unpushed")
    assert "has no open pull request" in reader("--repo", work).err


def test_a_stacked_branch_gets_its_own_pull_request_and_not_that_of_the_branch_it_tracks(world, reader):
    below, pull = world.reviewed(CLEAN), world.reviewed(BUGGY)
    work = world.repo.clone(world.directory / "work")
    git(work, "checkout", "-b", pull.branch, "--track", f"origin/{below.branch}")
    git(work, "remote", "set-url", "origin", world.github.clone_url)
    assert reader("--repo", work).code == 1


def test_with_no_token_it_asks_gh_for_this_servers(world):
    pull = world.reviewed(BUGGY)
    tools = installed.write(
        world.directory / "bin", {"gh": f'#!/bin/sh\necho "$@" > "$0.log"\necho {world.github.token}\n'}
    )
    assert "gh auth login" in world.cli("findings", pull.url, GITHUB_TOKEN="", PATH=str(tools)).err
    (tools / "gh").chmod(0o755)
    assert world.cli("findings", pull.url, GITHUB_TOKEN="", PATH=str(tools)).code == 1
    assert (tools / "gh.log").read_text() == f"auth token --hostname {pull.url.split('/')[2]}\n"


def test_the_installed_command_keeps_a_findings_text_inert_and_its_address_whole(world):
    world.reviewer.find = [candidate("app.py:6", "bug(items)", description="Bad \x1b[2J\n::error::x")]
    pull = world.reviewed(BUGGY)
    done = installed.run(world, "findings", pull.url, env=installed.environment(world, COLUMNS="40"))
    assert (done.code, "\x1b" in done.out, "::error" in done.out) == (1, False, False)
    assert pull.threads[0].comments[0].url in done.out


def test_a_wrong_address_names_the_cause(world, reader):
    pull = world.reviewed(BUGGY)
    causes = {
        pull.url + "9": "token can see",
        "12": "not a pull request",
        "https://x.test/a/b/pull/1": "not on",
    }
    assert [(done := reader(url)).code == 2 and cause in done.err for url, cause in causes.items()] == [
        True
    ] * 3
