"""Whatever the text, a Markdown parser gives it back as text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pr_verdict.report.escape import block, cell, code, prose
from pr_verdict.text import inert, printable, squeeze
from standins.github import workflow_commands

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"`*_[]()<>!#|\\~$&@:;-+=.1a \n\r\t\x1b\u202e",
    "```",
    "http://x.y",
    "www.x.y",
    "&amp;",
    "<!--",
    "-->",
]
TEXT = st.one_of(
    st.lists(st.sampled_from([*PIECES, "::error::", "##[error]"]), max_size=14).map("".join), st.text()
)


def inline(markdown, wrapper=("paragraph_open",)):
    tokens = PARSER.parse(markdown)
    assert tuple(token.type for token in tokens if token.nesting == 1) == wrapper
    assert {token.type for token in tokens if token.nesting == 0} == {"inline"}
    return [child for token in tokens for child in token.children or ()]


@settings(max_examples=1500)
@given(TEXT.filter(squeeze))
def test_prose_is_only_text_and_code_and_loses_nothing(text):
    children = inline(prose(text))
    assert {child.type for child in children} <= {"text", "code_inline"}
    shown = "".join(child.content for child in children)
    assert re.sub("[` ]", "", shown) == re.sub("[` ]", "", printable(squeeze(text)))
    assert not any(re.search(r"@|://|www\.|#\d", child.content) for child in children if child.type == "text")


@settings(max_examples=500)
@given(TEXT.filter(squeeze))
def test_a_cell_stays_one_cell(text):
    row = ("tr_open", "th_open", "th_open")
    children = inline(f"| {cell(prose(text))} | end |\n|-|-|", ("table_open", "thead_open", *row))
    assert {child.type for child in children} <= {"text", "code_inline"}
    assert children[-1].content == "end"


@settings(max_examples=500)
@given(TEXT.filter(str.strip))
def test_code_and_blocks_hold_all_of_their_text(text):
    assert [(c.type, c.content) for c in inline(f"x{code(text)}")[1:]] == [
        ("code_inline", printable(text).replace("\n", "\\n"))
    ]
    assert [(token.type, token.content) for token in PARSER.parse(block(text))] == [
        ("fence", printable(text) + "\n")
    ]


@settings(max_examples=500)
@given(TEXT)
def test_inert_text_commands_neither_a_runner_nor_a_terminal(text):
    assert workflow_commands(inert(text)) == []
    assert "\x1b" not in inert(text)


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("Calls `a[0]` with max_size (or 2).", "Calls `a[0]` with max_size (or 2)."),
        ("Ask @team, see #12.", "Ask `@team`, see `#12`."),
        ("a < b", "a &lt; b"),
    ],
)
def test_ordinary_sentences_stay_readable(text, markdown):
    assert prose(text) == markdown
