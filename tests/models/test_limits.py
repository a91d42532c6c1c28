"""Rate limits, the server's delays and several keys."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pr_verdict.errors import ModelError
from standins.models import FAULTS, in_turn
from tests.models.support import FLASH, HELIUM, MODELS, ask, only

KEYS = "first-gemini-key, second-gemini-key"


def in_parallel(models, calls=16):
    with ThreadPoolExecutor(calls) as pool:
        return list(pool.map(lambda _: ask(models), range(calls)))


@pytest.mark.parametrize("model", MODELS.values())
def test_sixteen_calls_finish_at_five_a_window_without_a_stampede(server, chain, model):
    server.limit = (5, 0.25)
    answers = in_parallel(chain(model, FLASH, seconds=20))
    assert [answer.model for answer in answers] == [model] * 16
    # At worst 11 are refused at the start and one in each later window. A stampede makes 18.
    assert sum(call.status == 429 for call in server.calls) <= 14


def test_a_rate_limit_has_no_fixed_number_of_tries(server, chain):
    server.respond = in_turn(*[FAULTS["per_minute"]] * 30, [])
    assert ask(chain(HELIUM, FLASH)).model == HELIUM


@pytest.mark.parametrize("name", ["per_minute", "overloaded"])
@pytest.mark.parametrize("model", MODELS.values())
def test_the_servers_delay_is_honoured(server, chain, model, name):
    times, respond = [], in_turn(FAULTS[name], [])
    server.delay, server.respond = 0.15, lambda call: times.append(time.monotonic()) or respond(call)
    ask(chain(model))
    assert times[1] - times[0] >= 0.15


@pytest.mark.parametrize(("name", "seconds"), [("per_minute", 5), ("overloaded", 900)])
def test_a_wait_that_is_not_worth_it_goes_to_the_fallback(server, chain, name, seconds):
    server.delay, server.respond = 51, only(HELIUM, FAULTS[name])
    assert ask(chain(HELIUM, FLASH, seconds=seconds)).model == FLASH
    assert len(server.calls) == 2


def test_a_limit_that_never_lifts_leaves_time_for_the_fallback(server, chain):
    server.delay, server.respond = 0.2, only(HELIUM, FAULTS["per_minute"])
    assert ask(chain(HELIUM, FLASH, seconds=2)).model == FLASH


@pytest.mark.parametrize("name", ["bad_key", "daily_quota", "limit_zero", "no_credit", "per_minute"])
def test_the_next_key_is_tried_before_the_next_model(server, chain, meter, name):
    server.delay, server.respond = 51, lambda call: FAULTS[name] if call.key.startswith("first") else []
    models = chain(HELIUM, FLASH, gemini_api_key=KEYS)
    assert [ask(models).model, ask(models).model] == [HELIUM, HELIUM]
    assert [call.key.split("-")[0] for call in server.calls] == ["first", "second", "second"]
    assert meter.total().fallbacks == ()


def test_a_quota_is_by_model_but_a_bad_key_is_bad_for_all(server, chain):
    server.respond = only(HELIUM, FAULTS["daily_quota"])
    ask(chain(HELIUM, FLASH, gemini_api_key="bad-key good-key"))
    assert [(call.model, call.key) for call in server.calls] == [
        (HELIUM, "bad-key"),
        (HELIUM, "good-key"),
        (FLASH, "good-key"),
    ]


def test_a_retired_model_is_not_tried_with_every_key(server, chain):
    server.respond = in_turn(FAULTS["retired"])
    with pytest.raises(ModelError):
        ask(chain(HELIUM, gemini_api_key=KEYS))
    assert len(server.calls) == 1


def test_queued_calls_learn_of_a_spent_quota_from_one_refusal(server, chain):
    spent_from = []

    def respond(call):
        if call.model == FLASH:
            return []
        return FAULTS["daily_quota" if time.monotonic() > spent_from[0] else "per_minute"]

    server.delay, server.respond = 0.6, respond
    models = chain(HELIUM, FLASH)
    spent_from.append(time.monotonic() + server.delay)
    assert {answer.model for answer in in_parallel(models, 4)} == {FLASH}
    assert sum(call.model == HELIUM for call in server.calls) <= 4 + 1
