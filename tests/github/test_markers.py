"""What a release stored must open whole in every later one."""

import base64
import zlib
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from pr_verdict.findings import Finding, Place, Source
from pr_verdict.github.entry import Note
from pr_verdict.github.ledger import MARKER_LENGTH, Ledger
from pr_verdict.github.markers import SIGNATURE, marker, read_marker, signed
from pr_verdict.text import digest
from standins.world import BUGGY

SAMPLES = Path(__file__).parent / "samples"
REVIEW = (SAMPLES / "review-1.md").read_text()
HEAD, BASE = "00bde0d68ac70d22ab1cd28ec82ab26c35022012", "6e3b61109056aa180362e98924147476ff019617"


def test_format_1_opens_whole():
    ledger = read_marker(REVIEW, Ledger)
    assert (ledger.head, ledger.base, ledger.base_branch, ledger.complete) == (HEAD, BASE, "main", True)
    assert (ledger.event, ledger.after, ledger.last_id) == ("REQUEST_CHANGES", 4294967303, 2)
    assert (ledger.change, ledger.commands) == ("f8a876cac575778d44fd2eb15e2b3363", (4294967309,))
    first, second = ledger.entries
    assert first.finding == Finding(
        title="Breaks at return bug(items)",
        description="`return bug(items)` fails when the list is empty.",
        place=Place("app.py", 6, 6, commit=HEAD),
        severity=90,
        reason="CLAUDE.md",
        priority="P1",
        quote="    return bug(items)",
        evidence="Never call bug in production.",
        source=Source(BASE, "CLAUDE.md", 1),
        disposition="confirmed",
        id="F1",
    )
    assert (second.id, second.state, second.by, second.why) == ("F2", "dismissed", "maintainer", "Dead code")
    assert read_marker((SAMPLES / "comment-1.md").read_text(), Note) == Note(
        kind="finding", key=first.key, entry=first
    )


def test_a_pull_request_with_format_1_on_it_carries_on(world):
    world.repo.commit({"CLAUDE.md": "Never call bug in production.\n"})
    pull = world.github.open_pull(BUGGY | {"other.py": "bug(2)\n"})
    pull.review("REQUEST_CHANGES", REVIEW.replace("\n", "\r\n"), by=world.github.bot)
    world.reviewer.find = []
    assert [issue["id"] for issue in world.review(pull).issues] == ["F1"]


def test_a_later_format_and_a_marker_out_of_place_are_not_read():
    for body in (REVIEW.replace("pr-verdict:1", "pr-verdict:2"), f"Quoted:\n{REVIEW}", f"{REVIEW}More"):
        assert read_marker(body, Ledger) is None


@settings(max_examples=300)
@given(st.binary() | st.text('{}[]":,0a ').map(str.encode), st.booleans())
def test_a_damaged_marker_is_unreadable_or_empty_and_never_crashes(data, compressed):
    payload = base64.b64encode(zlib.compress(data) if compressed else data).decode()
    assert read_marker(f"{SIGNATURE}<!-- pr-verdict:1 {payload} -->", Ledger) in (None, Ledger())


@given(st.text(st.characters()), st.text())
def test_any_text_survives_a_marker(text, body):
    ledger, _ = Ledger().adding([Finding(text, text, Place(text, 1, 2), 90, quote=text)], HEAD, "subject")
    assert read_marker(signed(body, ledger), Ledger) == ledger


def test_findings_that_cannot_fit_keep_the_block_and_force_a_full_review():
    findings = [
        Finding(digest(n), digest(n, n) * 9, Place(f"{digest(-n)}.py", n, n), 90) for n in range(3_000)
    ]
    fitted = Ledger(change="digest").adding(findings, HEAD, "subject")[0].fitted()
    assert len(marker(fitted)) <= MARKER_LENGTH
    assert (len(fitted.open) > 300, fitted.change, fitted.last_id) == (True, "", 3_000)
