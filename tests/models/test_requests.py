"""What is sent, and which replies count."""

import json

import pytest

from pr_verdict.errors import ModelError
from pr_verdict.models.protocol import Prompt
from standins.models import Fault, in_turn
from standins.models.wire import Raw, bad_request
from tests.models.support import CLAUDE, FLASH, HELIUM, LOCAL, MODELS, NOTE, PROMPT, Note, ask

every_provider = pytest.mark.parametrize("model", MODELS.values())


@every_provider
def test_an_answer_is_the_validated_array(server, chain, model):
    server.respond = in_turn([NOTE, {"text": "naïve 日本"}])
    answer = ask(chain(model))
    assert (answer.items, answer.model) == ([Note(**NOTE), Note(text="naïve 日本")], model)
    [call] = server.calls
    assert (call.system, call.prompt, call.thinking) == (PROMPT.system, PROMPT.user, "medium")
    assert call.key == server.keys[f"{call.provider.upper()}_API_KEY"]
    assert call.fields == list(Note.model_fields)


def test_gemini_gets_a_strict_bare_array(server, chain):
    ask(chain(HELIUM))
    assert server.calls[0].path == "/v1beta/models/gemini-helium:generateContent"
    assert server.calls[0].schema == {
        "type": "array",
        "items": {
            "type": "object",
            "properties": {
                "text": {"type": "string"},
                "score": {"type": "integer", "minimum": 0, "maximum": 100},
                "kind": {"type": "string", "enum": ["bug", "nit"]},
                "look_up": {"type": "array", "items": {"type": "string"}},
                "twin": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
            },
            "required": ["text", "score", "kind", "look_up", "twin"],
            "additionalProperties": False,
        },
    }


@every_provider
def test_the_stand_in_refuses_a_schema_that_was_not_fitted(server, chain, monkeypatch, model):
    unfitted = {"type": "array", "items": Note.model_json_schema()}
    monkeypatch.setattr("pr_verdict.models.retry.array_schema", lambda *_, **__: unfitted)
    with pytest.raises(ModelError, match="Invalid schema"):
        ask(chain(model))


@every_provider
def test_one_invalid_item_spoils_the_reply(server, chain, model):
    server.respond = in_turn([NOTE, NOTE | {"score": 101}])
    with pytest.raises(ModelError, match="item 2 score: Input should be less than or equal to 100"):
        ask(chain(model))


@pytest.mark.parametrize(
    "text", ["[]", '{"items": null}', '{"items": [], "more": [{"text": "x"}]}', "[" * 9999]
)
def test_a_wrapped_reply_holds_the_array_and_nothing_else(server, chain, text):
    server.respond = in_turn(text)
    with pytest.raises(ModelError, match="malformed reply"):
        ask(chain(LOCAL))


@every_provider
@pytest.mark.parametrize("body", ["", "null", "[1]", '"ok"', '{"choices": 1, "content": 1, "candidates": 1}'])
@pytest.mark.parametrize("status", [200, 400])
def test_a_body_of_any_other_shape_is_an_error(server, chain, model, body, status):
    server.respond = lambda call: Fault("odd", "retry", {call.provider: Raw(status, body)})
    with pytest.raises(ModelError):
        ask(chain(model, seconds=0.5))


def test_a_reply_that_fails_the_check_is_malformed(server, chain):
    def check(items):
        if not items:
            raise ValueError("claim 1 was left out")

    server.respond = in_turn([], [NOTE], [])
    models = chain(HELIUM)
    assert ask(models, check=check).items == [Note(**NOTE)]
    with pytest.raises(ModelError, match="claim 1 was left out"):
        ask(models, check=check)


@pytest.mark.parametrize(
    ("model", "thinking", "sent"),
    [
        (HELIUM, "xhigh", ["xhigh"]),
        (FLASH, "minimal", ["minimal", "low"]),
        (FLASH, "xhigh", ["xhigh", "high"]),
        (CLAUDE, "minimal", ["low"]),
        ("anthropic/claude-haiku-4-5", "xhigh", ["xhigh", "high", None]),
        ("openai/gpt-4.1", "medium", ["medium", None]),
    ],
)
def test_a_refused_thinking_level_gives_way_to_the_nearest(server, chain, model, thinking, sent):
    models = chain(model, thinking=thinking)
    ask(models), ask(models)
    assert [call.thinking for call in server.calls] == [*sent, sent[-1]]


def test_a_complaint_about_thinking_that_no_level_cures_ends(server, chain):
    server.respond = in_turn(Fault("odd", "next", {"gemini": bad_request("gemini", "Thinking is off")}))
    with pytest.raises(ModelError, match="Thinking is off"):
        ask(chain(HELIUM))
    assert len(server.calls) == 2


@every_provider
def test_secrets_reach_neither_the_model_nor_the_answer(server, chain, model):
    token = "ghs_0123456789abcdef"
    server.respond = in_turn([{"text": f"saw {token}"}])
    answer = ask(chain(model, github_token=token), Prompt(f"system {token}", f"user {token}"))
    assert token not in json.dumps(server.calls[0].body)
    assert answer.items[0].text == "saw ***"


@pytest.mark.parametrize("padding", [0, 185])
def test_no_part_of_an_echoed_key_reaches_the_error(server, chain, padding):
    def echo(call):
        return Fault("echo", "next", {"gemini": bad_request("gemini", "x" * padding + call.key)})

    server.respond = echo
    with pytest.raises(ModelError) as raised:
        ask(chain(HELIUM))
    assert "***" in str(raised.value)
    assert "stand-in" not in str(raised.value)


@every_provider
def test_an_undecodable_file_name_can_be_sent(server, chain, model):
    ask(chain(model), Prompt("", "caf\udce9.py"))
    assert server.calls[0].prompt == "caf?.py"
