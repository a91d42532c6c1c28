"""Outages, spending caps, slow models and gateways."""

import json
import socket
import time

import pytest

from pr_verdict.deadline import Deadline
from pr_verdict.errors import ModelError
from pr_verdict.models import retry
from standins.models import FAULTS, Fault, in_turn
from standins.models.wire import gemini_error
from standins.network import SocksProxy
from tests.models.support import CLAUDE, FLASH, HELIUM, LOCAL, MODELS, NOTE, Note, ask, only


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
def spend(monkeypatch):
    """Takes seconds off every deadline, without waiting for them."""
    spent, clock = [], time.monotonic

    class Time:
        @staticmethod
        def monotonic():
            return clock() + sum(spent)

    monkeypatch.setattr("pr_verdict.deadline.time", Time)
    return spent.append


@pytest.mark.parametrize("name", ["overloaded", "server_error", "bad_gateway", "dropped", "busy"])
@pytest.mark.parametrize("recovers", [HELIUM, FLASH])
def test_an_outage_of_every_model_is_waited_out(server, chain, short_pauses, name, recovers):
    server.respond = lambda call: [] if len(server.calls) > 20 and call.model == recovers else FAULTS[name]
    assert ask(chain(HELIUM, FLASH, seconds=900)).model == recovers


def test_an_outage_is_waited_out_when_the_fallback_is_useless(server, chain, short_pauses):
    outage = in_turn(*[FAULTS["overloaded"]] * 10, [])
    server.respond = lambda call: outage(call) if call.model == HELIUM else FAULTS["retired"]
    assert ask(chain(HELIUM, FLASH, seconds=900)).model == HELIUM
    assert [call.model for call in server.calls].count(FLASH) == 1


def test_an_outage_that_never_ends_is_named_once_the_time_is_spent(server, chain, short_pauses, spend):
    server.respond = lambda call: spend(40) or FAULTS["overloaded"]
    with pytest.raises(ModelError, match=r"overloaded.*high demand"):
        ask(chain(HELIUM, FLASH, seconds=900))
    assert len(server.calls) == 23


def test_a_call_that_keeps_failing_leaves_time_for_what_others_found(server, chain, short_pauses, spend):
    models = chain(HELIUM, seconds=900)
    ask(models)
    server.respond = lambda call: spend(50) or FAULTS["server_error"]
    with pytest.raises(ModelError, match="server error"):
        ask(models)
    server.respond = in_turn([])
    assert ask(models).items == []


def test_a_reviewer_that_is_down_does_not_hold_up_the_other(server, chain):
    server.respond = only(CLAUDE, FAULTS["overloaded"])
    ask(chain(HELIUM, seconds=900))
    with pytest.raises(ModelError, match="overloaded"):
        ask(chain(CLAUDE, seconds=900))
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    ("model", "name"),
    [(model, "spending_cap") for model in MODELS.values()]
    + [(CLAUDE, "own_spending_cap"), (LOCAL, "own_spending_cap")],
)
def test_a_spending_cap_is_named_at_once(server, chain, model, name):
    server.respond = in_turn(FAULTS[name], [])
    with pytest.raises(ModelError, match=r"spending cap reached.*Raise the spending cap"):
        ask(chain(model, seconds=900))


def test_a_spending_cap_goes_to_the_next_key_and_then_the_next_provider(server, chain):
    server.respond = lambda call: FAULTS["spending_cap"] if call.provider == "gemini" else []
    ask(chain(HELIUM, FLASH, CLAUDE, gemini_api_key="first-key second-key"))
    assert [call.key for call in server.calls] == ["first-key", "second-key", "stand-in-anthropic-key"]


def test_the_ten_minute_spending_limit_is_waited_for(server, chain, short_pauses):
    server.respond = in_turn(*[FAULTS["spending_rate"]] * 10, [])
    assert ask(chain(HELIUM, FLASH, seconds=900)).model == HELIUM


@pytest.mark.parametrize(
    "message",
    [
        "Resource exhausted. Please try again later.",
        "Resource has been exhausted (e.g. check quota).",
        "No capacity available for model gemini-helium on the server",
    ],
)
def test_a_429_that_names_no_quota_and_no_wait_is_overload(server, chain, meter, short_pauses, message):
    busy = Fault("busy", "retry", {"gemini": gemini_error(429, "RESOURCE_EXHAUSTED", message)})
    server.respond = only(HELIUM, busy)
    assert ask(chain(HELIUM, FLASH, seconds=900)).model == FLASH
    assert (len(server.calls), meter.total().fallbacks) == (3, (f"{HELIUM} was unavailable (overloaded)",))


def test_the_servers_timeout_is_never_under_ten_seconds(server, chain):
    ask(chain(HELIUM, FLASH, seconds=8))
    assert [call.headers["x-server-timeout"] for call in server.calls] == ["10"]


@pytest.mark.parametrize("shares", [(0.36, 0.36), (0.44, 0.44), (0.28, 0.28, 0.28), (0.1, 0.5)])
def test_a_slow_model_is_not_given_up_for_the_fallback(server, chain, spend, shares):
    models = chain(HELIUM, FLASH, seconds=855)
    for share in shares:
        ask(models)
        assert int(server.calls[-1].headers["x-server-timeout"]) > share * 900
        spend(share * 900)


def test_two_hangs_leave_time_for_a_third_model(server, chain):
    server.respond = lambda call: [] if call.provider == "openai" else FAULTS["hang"]
    assert ask(chain(HELIUM, FLASH, LOCAL, seconds=3)).model == LOCAL


@pytest.mark.parametrize("model", MODELS.values())
@pytest.mark.parametrize("is_proxied", [False, True])
def test_a_silent_call_is_kept_alive(server, chain, monkeypatch, model, is_proxied):
    connections, connect = [], socket.create_connection

    def remember(*arguments, **options):
        connections.append(connect(*arguments, **options))
        return connections[-1]

    with SocksProxy() as proxy:
        monkeypatch.setattr(socket, "create_connection", remember)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"socks5://{proxy.address}" if is_proxied else "")
        models = chain(model)
        ask(models)
        idle = getattr(socket, "TCP_KEEPIDLE", None) or socket.TCP_KEEPALIVE
        assert connections[0].getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert connections[0].getsockopt(socket.IPPROTO_TCP, idle) <= 60
        assert bool(proxy.ports) == is_proxied


QUOTING = NOTE | {"text": "It has ``` in it"}


@pytest.mark.parametrize("model", [HELIUM, LOCAL])
@pytest.mark.parametrize(
    "form",
    ["```json\n%s\n```", "```\n%s\n```\n", "\n ```JSON\r\n%s\r\n```", "````json\n%s\n````", "```%s```"],
)
def test_a_whole_reply_in_one_fence_is_accepted(server, chain, model, form):
    server.respond = in_turn(form % json.dumps([QUOTING] if model == HELIUM else {"items": [QUOTING]}))
    assert (ask(chain(model)).items, len(server.calls)) == ([Note(**QUOTING)], 1)


@pytest.mark.parametrize(
    "text",
    [
        "```json\n[]\n```\nBut see line 3.",
        "```json\n[]\n```\n```json\n[]\n```",
        "```json\n[]",
        "```json\n[],\n```",
        "```json\n```",
        "```\n```json\n[]\n```\n```",
    ],
)
def test_nothing_else_is_repaired(server, chain, text):
    server.respond = in_turn(text)
    with pytest.raises(ModelError, match="malformed reply"):
        ask(chain(HELIUM))


def test_an_optional_step_leaves_most_of_a_short_timeout():
    assert Deadline(8).for_optional_step(10).length <= 2
