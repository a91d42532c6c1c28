"""Every known fault of every service, through its real SDK."""

import pytest

from pr_verdict.errors import ModelError, TooLargeError
from standins.models import FAULTS, in_turn
from tests.models.support import CLAUDE, FLASH, HELIUM, LOCAL, MODELS, NOTE, ask, only

pytestmark = pytest.mark.filterwarnings("ignore:.*is not a valid FinishReason")


def cases(*handlings):
    found = [
        pytest.param(MODELS[provider], fault, id=f"{provider}-{fault}")
        for fault in FAULTS.values()
        for provider in fault.responses
        if fault.handling in handlings
    ]
    return pytest.mark.parametrize(("model", "fault"), found)


def another_provider(model):
    return LOCAL if model == HELIUM else HELIUM


@cases("retry", "wait", "once_more")
def test_a_passing_fault_is_retried_on_the_same_model(server, chain, model, fault):
    server.respond = in_turn(fault, [NOTE])
    answer = ask(chain(model, another_provider(model)))
    assert (answer.model, answer.items[0].text, len(server.calls)) == (model, NOTE["text"], 2)


@cases("retry", "once_more", "next", "dead", "split")
def test_a_lasting_fault_is_one_line_and_never_a_clean_review(server, chain, meter, model, fault):
    server.respond = in_turn(fault)
    with pytest.raises(ModelError) as raised:
        ask(chain(model, seconds=1 if fault.handling == "retry" else 5))
    assert isinstance(raised.value, TooLargeError) == (fault.handling == "split")
    assert model in str(raised.value)
    assert "\n" not in str(raised.value)
    assert meter.total().models == ()
    assert fault.handling == "retry" or len(server.calls) == {"once_more": 2}.get(fault.handling, 1)
    assert server.other_requests == []


@cases("retry", "once_more", "next", "dead")
def test_a_lasting_fault_falls_back_and_says_so(server, chain, meter, model, fault):
    server.respond = only(model, fault)
    assert ask(chain(model, another_provider(model))).model == another_provider(model)
    [note] = meter.total().fallbacks
    assert note.startswith(f"{model} was unavailable (")


@cases("dead")
def test_what_cannot_succeed_is_not_asked_again(server, chain, model, fault):
    server.respond = only(model, fault)
    models = chain(model, another_provider(model))
    ask(models), ask(models)
    assert [model.endswith(call.model) for call in server.calls] == [True, False, False]


def test_a_blocked_prompt_does_not_rule_out_the_model(server, chain):
    server.respond = in_turn(FAULTS["recitation"], [])
    models = chain(HELIUM, FLASH)
    assert [ask(models).model, ask(models).model] == [FLASH, HELIUM]


@cases("timeout")
def test_a_hang_leaves_time_for_the_fallback_and_is_not_met_twice(server, chain, model, fault):
    server.respond = only(model, fault)
    models = chain(model, another_provider(model), seconds=2)
    assert [ask(models).model, ask(models).model] == [another_provider(model)] * 2
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    ("name", "cause"), [("hang", "in time"), ("trickle", "in time"), ("per_minute", "rate")]
)
def test_nothing_outlasts_the_deadline(server, chain, name, cause):
    server.respond = in_turn(FAULTS[name])
    with pytest.raises(ModelError, match=cause):  # the fault never ends, so only the deadline can end this
        ask(chain(HELIUM, seconds=1))


def test_a_call_cut_short_after_a_queue_names_the_rate_limit(server, chain):
    server.respond = in_turn(FAULTS["per_minute"], FAULTS["hang"])
    with pytest.raises(ModelError, match="rate"):
        ask(chain(HELIUM, seconds=1))


def test_no_call_starts_after_the_deadline(server, chain):
    with pytest.raises(ModelError, match="Raise timeout"):
        ask(chain(HELIUM, FLASH, seconds=0))
    assert server.calls == []


def test_a_prompt_too_long_for_gemini_is_split_without_asking_others(server, chain):
    server.respond = only(HELIUM, FAULTS["too_long"])
    with pytest.raises(TooLargeError):
        ask(chain(HELIUM, FLASH, CLAUDE))
    assert len(server.calls) == 1


@pytest.mark.parametrize(("model", "name"), [(LOCAL, "small_context"), (HELIUM, "cut_off")])
def test_a_size_fault_goes_to_a_model_that_may_do_better(server, chain, model, name):
    server.respond = only(model, FAULTS[name])
    assert ask(chain(model, FLASH)).model == FLASH


def test_a_cut_off_still_asks_for_a_split_when_the_fallback_is_down(server, chain):
    server.respond = in_turn(FAULTS["cut_off"], FAULTS["daily_quota"])
    with pytest.raises(TooLargeError):
        ask(chain(HELIUM, FLASH))


def test_the_error_gives_each_cause_and_cure(server, chain):
    server.respond = in_turn(FAULTS["retired"])
    with pytest.raises(ModelError) as raised:
        ask(chain(HELIUM, FLASH, CLAUDE, anthropic_api_key="a-bad-key"))
    assert str(raised.value) == (
        "No model answered. gemini-helium, gemini-3.8-flash: unknown or retired model (404 This model is no "
        "longer available to new users); anthropic/claude-sonnet-5-6: key rejected (401 invalid x-api-key). "
        "Name a current model in model. Check anthropic_api_key."
    )
