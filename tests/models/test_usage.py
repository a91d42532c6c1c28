"""Tokens, cost and the budget."""

import genai_prices
import pytest

from pr_verdict.errors import ModelError, TooLargeError
from pr_verdict.models.protocol import Prompt
from pr_verdict.models.usage import Meter, Usage, estimate_tokens
from standins.models import FAULTS, Fault, in_turn
from standins.models.wire import Raw, Reply
from tests.models.support import CLAUDE, FLASH, HELIUM, LOCAL, ask, only

CLEAN = {"candidates": [{"finishReason": "STOP", "content": {"parts": [{"text": "[]"}]}}]}


def gemini_sends(response):
    return in_turn(Fault("custom", "next", {"gemini": response}))


def list_price(model, **tokens):
    return pytest.approx(float(genai_prices.calc_price(genai_prices.Usage(**tokens), model).total_price))


def test_nothing_used(meter):
    assert meter.total() == Usage(0, 0, 0, 0.0, (), ())


def test_thinking_and_caching_are_priced_by_the_model_that_answered(server, chain, meter):
    counts = {"promptTokenCount": 9000, "cachedContentTokenCount": 5000}
    counts |= {"candidatesTokenCount": 1, "thoughtsTokenCount": 700}
    lite = "gemini-3.5-flash-lite"
    server.respond = gemini_sends(Raw(200, CLEAN | {"usageMetadata": counts, "modelVersion": lite}))
    assert ask(chain("gemini-2.5-flash")).model == lite
    cost = list_price(lite, input_tokens=9000, cache_read_tokens=5000, output_tokens=701)
    assert meter.total() == Usage(1, 9000, 701, cost, (lite,), ())


def test_claude_is_priced(server, chain, meter):
    ask(chain(CLAUDE))
    [call] = server.calls
    tokens = {"input_tokens": call.input_tokens, "output_tokens": call.output_tokens}
    assert meter.total().cost == list_price(call.model, **tokens)


def test_failed_but_billed_attempts_count(server, chain, meter):
    server.respond = in_turn(FAULTS["overloaded"], FAULTS["prose"], FAULTS["cut_off_thinking"], [])
    ask(chain(HELIUM, FLASH))
    usage, billed = meter.total(), server.calls[1:]
    assert (usage.calls, usage.models) == (3, (FLASH,))
    assert usage.input_tokens == sum(call.input_tokens for call in billed)
    assert usage.output_tokens == sum(call.output_tokens for call in billed)


def test_a_fallback_is_noted_once(server, chain, meter):
    server.respond = only(HELIUM, FAULTS["daily_quota"])
    models = chain(HELIUM, CLAUDE)
    ask(models), ask(models)
    assert meter.total().fallbacks == ("gemini-helium was unavailable (daily quota)",)


@pytest.mark.parametrize("model", [LOCAL, "openai/gpt-5"])
def test_a_local_server_has_no_price_whatever_it_calls_its_model(chain, meter, model):
    ask(chain(HELIUM)), ask(chain(model))
    assert meter.total().cost is None


@pytest.mark.parametrize("response", [Raw(200, CLEAN), Reply("[]", model="gemini-unheard-of")])
def test_an_unknown_count_or_price_is_not_guessed(server, chain, meter, response):
    server.respond = gemini_sends(response)
    ask(chain(HELIUM))
    assert (meter.total().calls, meter.total().cost) == (1, None)


def test_a_call_that_would_pass_the_budget_is_not_made(server, chain):
    models, prompt = chain(HELIUM, FLASH, meter=Meter(budget=1500)), Prompt("", "x" * 3000)
    ask(models, prompt)
    with pytest.raises(ModelError, match="token_budget") as raised:
        ask(models, prompt)
    assert not isinstance(raised.value, TooLargeError)
    assert len(server.calls) == 1


def test_refused_calls_spend_no_budget(server, chain):
    server.respond = in_turn(*[FAULTS["per_minute"]] * 3, [])
    assert ask(chain(HELIUM, meter=Meter(budget=1000)), Prompt("", "x" * 3000)).items == []


def test_calls_under_way_cannot_pass_the_budget_together():
    meter = Meter(budget=100)
    with meter.holding(60), pytest.raises(ModelError, match="token_budget"), meter.holding(60):
        pass


def test_estimates():
    assert [estimate_tokens(text) for text in ("", "a", "x" * 300, "日本" * 100 + "abc")] == [0, 1, 100, 301]
