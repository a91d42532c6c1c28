"""`pr-verdict stats`."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from standins.github import faults
from standins.repos import git
from standins.reviewer import ruling
from standins.world import APP, BUGGY, CLEAN
from tests.github.released import restored
from tests.published import check_traffic

SAMPLES = Path(__file__).parents[1] / "github/samples"
NONE = dict.fromkeys(("fixed", "withdrawn", "dismissed", "overridden", "open", "retired"), 0)


def stats(world, *arguments, **variables):
    return world.cli("stats", "acme/widgets", *arguments, **variables)


def counted(world, *arguments):
    return json.loads(stats(world, "--format", "json", *arguments).out)


@pytest.fixture
def month(world):
    """A pull request for each outcome of a finding, a clean one, and one that was not reviewed."""
    fixed = world.reviewed(BUGGY)
    fixed.push({"app.py": APP + "x = 1\n"})
    world.review(fixed)
    dismissed = world.reviewed({"pay/cards/visa/a.py": "bug(1)\n"})
    world.say(dismissed, "/verdict dismiss F1 The gateway checks it")
    overridden = world.reviewed({"pay/cards/b.py": "bug(2)\n"})
    world.say(overridden, "/verdict override Shipping the hotfix")
    withdrawn = world.reviewed({"web/c.py": "bug(3)\n"})
    world.reviewed({"web/d.py": "bug(4)\n"})
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive")
    world.reply(withdrawn, withdrawn.threads[0], "The caller checks it.", withdrawn.author)
    world.reviewer.rule = lambda claim, _: ruling(claim, severity=75)
    world.reviewed({"web/e.py": "bug(5)\n"})
    world.reviewed(CLEAN)
    world.github.open_pull(CLEAN)
    world.github.requests.clear()
    return world


def test_it_counts_what_came_of_each_finding_with_no_model_and_no_write(month):
    result = counted(month)

    assert (result["read"], result["reviewed"], month.models.calls, month.github.writes) == (8, 7, [], [])
    assert result["by_score"] == {
        "90-100": dict.fromkeys(NONE, 1) | {"retired": 0},
        "70-79": NONE | {"open": 1},
    }
    assert result["by_folder"] == {
        "web/": NONE | {"withdrawn": 1, "open": 2},
        "pay/cards/": NONE | {"dismissed": 1, "overridden": 1},
        "/": NONE | {"fixed": 1},
    }
    assert (result["reviews_until_passing"], result["not_passed"]) == ({"1": 5, "2": 1}, 1)
    rule = '- In `pay/cards/`, do not report findings like "Breaks at bug(1)": The gateway checks it'
    assert [dismissal["rule"] for dismissal in result["dismissals"]] == [rule]

    shown = stats(month).out
    assert rule in shown.split("\n")
    assert ["all", "6", "1", "1", "1", "1", "2"] in [line.split() for line in shown.split("\n")]
    assert "| all | 6 | 1 | 1 | 1 | 1 | 2 |" in stats(month, "--format", "markdown").out


def test_the_cost_is_that_of_every_run_and_an_unknown_one_is_not_zero(world):
    pull = world.reviewed(BUGGY)
    pull.push(CLEAN)
    world.review(pull)
    world.review(world.github.open_pull(CLEAN), model="openai/home-made", openai_api_key="a-key")
    cost = counted(world)["cost"]
    assert f"${cost['known']:.3f} on this pull request so far" in pull.summaries[-1].body
    assert cost["pull_requests_unknown"] == 1


def test_a_review_that_the_bot_edited_in_place_counts(world):
    world.inputs["approve"] = "false"
    pull = world.reviewed(CLEAN)
    first = counted(world)
    pull.push({"more.py": "x = 1\n"})
    world.review(pull)
    second = counted(world)
    assert (len(pull.summaries), second["reviews_until_passing"]) == (1, {"1": 1})
    assert second["cost"]["known"] > first["cost"]["known"]


def test_its_queries_keep_to_the_published_schema(world):
    pull = world.github.open_pull(BUGGY)
    for _ in range(100):
        pull.review(body="A thought")
    world.review(pull)
    world.github.requests.clear()
    assert (counted(world)["findings"]["open"], len(world.github.requests)) == (1, 2)
    check_traffic(world.github)


def test_a_hundred_pull_requests_take_ten_requests(world):
    head = world.reviewed(BUGGY).head
    for _ in range(100):
        world.github.open_pull(head=head)
    world.github.pulls[1].push(CLEAN)  # the newest is the one last opened, not last pushed to
    world.github.requests.clear()
    result = counted(world)
    assert (result["read"], result["reviewed"], len(world.github.requests)) == (100, 0, 10)
    assert (counted(world, "--last", 13)["read"], counted(world, "--last", 500)["reviewed"]) == (13, 1)


def test_a_page_that_is_too_slow_for_github_is_asked_for_in_parts(world):
    for _ in range(4):
        world.github.open_pull(CLEAN)
    world.github.inject(faults.html(502), lambda request: request.json["variables"]["size"] > 3, times=None)
    assert counted(world)["read"] == 4


def test_the_dismiss_button_is_an_override_once_the_bot_has_obeyed_it(world):
    pull = world.reviewed(BUGGY)
    pull.dismiss(pull.summaries[0], "It can wait")
    assert counted(world)["findings"]["open"] == 1  # `may_override` may yet refuse it
    world.review(pull)
    result = counted(world)
    assert (result["findings"], result["reviews_until_passing"]) == (NONE | {"overridden": 1}, {"1": 1})


@pytest.mark.parametrize("sample", ["pull-1.json", "pull-2.json"])
def test_it_reads_the_markers_of_each_format(world, sample):
    restored(world, json.loads((SAMPLES / sample).read_text())["overridden"])
    result = counted(world)
    assert all(result["findings"][outcome] for outcome in ("fixed", "withdrawn", "dismissed", "overridden"))
    assert [dismissal["reason"] for dismissal in result["dismissals"]] == ["Dead code"]
    assert result["reviews_until_passing"] == {"2": 1}


@pytest.mark.parametrize("login", ["maintainer", "github-actions", "other[bot]"])
def test_only_the_named_account_is_trusted(world, login):
    body = world.reviewed(BUGGY).summaries[0].body
    world.github.open_pull(BUGGY).review(body=body, by=world.github.person(login))
    assert [pull["number"] for pull in counted(world)["pull_requests"]] == [1]
    assert [pull["number"] for pull in counted(world, "--bot", login.upper())["pull_requests"]] == [2]
    assert f"Reviews by {login} were not counted" in stats(world).out


def test_an_edited_post_is_not_believed(world):
    clean = world.reviewed(CLEAN).summaries[0].body
    pull = world.reviewed(BUGGY)
    pull.edit(pull.summaries[0], clean)
    result = counted(world, "--last", 1)
    assert (result["not_passed"], result["findings"]["open"]) == (1, 1)
    assert "edited or cannot be read" in stats(world).out
    pull.edit(pull.threads[0].comments[0], pull.threads[0].body)
    assert counted(world, "--last", 1)["findings"] == NONE


def test_one_reason_given_twice_is_one_line(world):
    for number, reason in enumerate(["Dead code.", "dead code"]):
        world.say(world.reviewed({"old/a.py": f"bug({number})\n"}), f"/verdict dismiss F1 {reason}")
    (dismissal,) = counted(world)["dismissals"]
    assert (dismissal["pulls"], len(dismissal["titles"])) == ([2, 1], 2)


def test_folders_and_reasons_stay_text(world):
    pull = world.reviewed({"[red]<b>|@all/a.py": "bug(1)\n"})
    world.say(pull, "/verdict dismiss F1 ``` \x1b[2J <img src=x> [a](b) ##[error]")
    terminal = stats(world).out
    assert ("\x1b" in terminal, "##[" in terminal, terminal.count("[red]<b>|@all/")) == (False, False, 2)
    render = MarkdownIt().enable("table").render
    page = render(stats(world, "--format", "markdown").out)
    pasted = render(counted(world)["dismissals"][0]["rule"])
    assert not any(tag in page + pasted for tag in ("<img", "<a ", "<b>"))
    assert "<td><code>[red]&lt;b&gt;|@all/</code></td>" in page


@pytest.mark.parametrize(
    "address",
    [
        "{url}/acme/widgets",
        "{url}/acme/widgets.git/",
        "{url}/acme/widgets/pull/3?w=1",
        "git@127.0.0.1:acme/widgets.git",
        "ssh://git@127.0.0.1:2222/acme/widgets.git",
        "https://user:a-password@127.0.0.1/acme/widgets",
    ],
)
def test_the_repository_comes_from_an_address_or_the_remote(world, monkeypatch, address):
    address = address.format(url=world.github.url)
    checkout = world.repo.clone(world.directory / "work")
    git(checkout, "remote", "add", "a-fork", f"{world.github.url}/someone/widgets")
    git(checkout, "remote", "set-url", "origin", address)
    monkeypatch.chdir(checkout)
    for done in (world.cli("stats"), world.cli("stats", address)):
        assert (done.code, "Reviews in acme/widgets\n" in done.out) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["widgets"], {}, "not a repository"),
        (["https://me:a-password@example.invalid/acme/widgets"], {}, "is on example.invalid"),
        (["acme/missing"], {}, "Check the name"),
        (["acme/widgets", "--repo", "."], {}, "not both"),
        (["acme/widgets", "--bot", " "], {}, "--bot is empty"),
        (["acme/widgets"], {"GITHUB_TOKEN": ""}, "needs a token"),
        (["acme/widgets"], {"GITHUB_TOKEN": "expired"}, "Bad credentials"),
        ([], {}, "has no remote"),
    ],
)
def test_bad_input_is_named(world, monkeypatch, arguments, variables, cause):
    monkeypatch.chdir(world.repo.path)
    done = world.cli("stats", *arguments, **variables)
    assert (done.code, cause in done.err, "a-password" in done.err) == (2, True, False)


@pytest.mark.parametrize("flag", ["--yes", "--model=gemini-helium", "--threshold=70", "--last=-1"])
def test_a_flag_that_it_cannot_obey_is_refused(world, flag):
    with pytest.raises(SystemExit) as stop:
        stats(world, flag)
    assert stop.value.code == 2
