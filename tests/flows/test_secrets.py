"""A credential reaches no prompt, post, marker, output or file."""

import base64
import json
import zlib

import pytest

from pr_verdict.github.markers import read_review_marker
from pr_verdict.github.markers.encoding import MARKER, SIGNATURE, encoded
from standins.reviewer import candidate, claims_of, ruling
from standins.world import APP, BUGGY, CLEAN
from tests.test_credentials import BEGIN, CHOSEN, END, HEX, RANDOM

KEY = "sk_live_" + RANDOM[:24]
LINE = f'stripe.api_key = "{KEY}"'


def unpacked(body):
    return "".join(zlib.decompress(base64.b64decode(match[2])).decode() for match in MARKER.finditer(body))


def everything(world, pull, *runs):
    """All that was sent to a model, posted by the bot or left on the runner."""
    posts = [post.body for post in (*pull.reviews, *pull.review_comments) if post.body.startswith(SIGNATURE)]
    left = [done.out + done.job.summary + json.dumps(done.job.outputs) for done in runs]
    return "\n".join([*(call.prompt for call in world.models.calls), *posts, *map(unpacked, posts), *left])


def test_a_key_that_a_finding_quotes_is_nowhere_after_a_force_push(world):
    pull = world.github.open_pull({"pay.py": f"{LINE}\n"})
    world.reviewer.find = [candidate("pay.py:1", LINE, description=f"It commits {KEY}.", title=KEY)]
    world.reviewer.rule = lambda claim, _: ruling(claim, explanation=f"{KEY} is live.")
    first = world.review(pull)
    assert first.verdict == "changes_requested"

    world.reviewer.find, world.reviewer.rule = [], lambda claim, _: ruling(claim, "fixed")
    pull.force_push(world.repo.commit(CLEAN, parent=pull.base_tip))
    second = world.review(pull)
    assert second.verdict == "approved"
    assert RANDOM[:12] not in everything(world, pull, first, second)


def test_a_marker_of_format_1_loses_its_credentials():
    quote = f'{LINE}\nDB_PASS = "{CHOSEN}"'
    entry = {
        "id": "F1",
        "key": "k",
        "path": "a.py",
        "quote": quote,
        "title": KEY,
        "also": [f"So is {CHOSEN}."],
    }
    packed = base64.b64encode(zlib.compress(json.dumps({"entries": [entry]}).encode())).decode()
    stored = unpacked(encoded(read_review_marker(f"{SIGNATURE}\n<!-- pr-verdict:1 {packed} -->")))
    assert (KEY in stored, CHOSEN in stored, "stripe.api_key" in stored) == (False, False, True)


@pytest.mark.parametrize("depth", ["quick", "standard"])
@pytest.mark.parametrize(
    ("disposition", "verdict"), [("confirmed", "changes_requested"), ("false_positive", "approved")]
)
def test_an_added_credential_is_put_to_the_verifier_whatever_the_finder_says(
    world, depth, disposition, verdict
):
    pull = world.github.open_pull({"pay.py": f"import stripe\n{LINE}\n"})
    world.reviewer.find, world.reviewer.rule = [], lambda claim, _: ruling(claim, disposition)
    assert world.review(pull, depth=depth).verdict == verdict
    (claim,) = claims_of(world.verifier_calls[0].prompt)
    assert "At pay.py:2-2" in claim.text
    assert "32 characters, looks real]" in claim.text


def test_a_credential_that_only_moves_is_no_claim(world):
    world.repo.commit({"pay.py": f"{LINE}\n{APP}"})
    assert world.review(world.github.open_pull({"pay.py": f"{APP}{LINE}\n"})).verdict == "approved"
    assert not world.verifier_calls


def test_one_credential_in_place_of_another_with_the_same_mask_is_read(world):
    world.repo.commit({"pay.py": f"{LINE}\n"})
    pull = world.reviewed({"pay.py": f"{LINE}\nx = 1\n"})
    pull.push({"pay.py": LINE.replace(RANDOM[:24], RANDOM[24:48]) + "\nx = 1\n"})
    assert world.review(pull).verdict == "changes_requested"


def test_related_code_and_the_surroundings_of_a_hunk_are_masked(world):
    settings = f'def step_1(items):\n    SECRET_KEY_BASE = "{HEX}"\n    return step_1(password="{CHOSEN}")\n'
    # Git heads the hunk with the first 80 characters of this line.
    heading = f'SIGNING_SECRET = "{RANDOM[:100]}"\n' + "  # filler\n" * 8
    key = f"{BEGIN}\n" + f"{RANDOM[10:74]}\n" * 8
    calls = {".env": "step_1(hidden)\n", "config/credentials.yml": "step_1(hidden)\n"}
    world.repo.commit({"settings.py": settings, "a.py": heading, "b.txt": f"{key}{END}\n"} | calls)
    pull = world.github.open_pull(CLEAN | {"a.py": f"{heading}  x = 1\n", "b.txt": f"{key}{END}\nmore\n"})
    sent = everything(world, pull, world.review(pull))
    assert "SECRET_KEY_BASE" in sent
    assert not [secret for secret in (HEX[:12], CHOSEN, RANDOM[12:24], "(hidden)") if secret in sent]


def test_prose_from_git_and_github_is_masked(world):
    world.repo.commit({"CLAUDE.md": f"Test with {KEY}.\n", "app.py": APP + "#\n"}, f"Use {KEY}")
    pull = world.github.open_pull(BUGGY, title=f"Add {KEY}", body=f"Log in with password={CHOSEN}")
    first = world.review(pull)
    second = world.reply(pull, pull.threads[0], f"It works with {KEY}", pull.author)
    third = world.say(pull, f"/verdict dismiss F1 {KEY} is revoked")
    sent = everything(world, pull, first, second, third)
    assert (KEY in sent, CHOSEN in sent) == (False, False)
    for words in ("Test with", "Use", "Add", "It works with"):
        assert f"{words} [masked Stripe key" in sent


@pytest.mark.parametrize("quote", ["bug(1, key)", f'bug(2, "{KEY}")'])
def test_a_suggestion_never_writes_a_mask(world, quote):
    pull = world.github.open_pull({"pay.py": f"{quote}\n"})
    mask = "[masked Stripe key, 32 characters, looks real]"
    world.reviewer.find = [candidate("pay.py:1", quote, suggestion=f'charge("{mask}")')]
    assert world.review(pull).verdict == "changes_requested"
    assert not [comment for comment in pull.review_comments if "```suggestion" in comment.body]


def test_a_guideline_cannot_import_what_is_excluded(world):
    rules = {"CLAUDE.md": "Be kind. @private/customers.csv\n", "private/customers.csv": "Ada,42\n"}
    world.repo.commit(rules)
    pull = world.github.open_pull(CLEAN)
    world.review(pull, exclude="private/, *.md")
    assert ("Be kind" in world.models.calls[0].prompt, "Ada" in world.models.calls[0].prompt) == (True, False)
    assert "`private/customers.csv` was not read, since it is excluded" in pull.summaries[0].body
