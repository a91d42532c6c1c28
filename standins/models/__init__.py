"""One loopback server that speaks the wire formats of Gemini, Vertex, Anthropic and OpenAI.

    with ModelServer() as server:
        server.respond = lambda call: [{"description": "...", "severity": 90}]
        settings = Settings.read({}, server.env | server.keys)
        ...
        assert "the diff" in server.calls[0].prompt

        server.respond = in_turn(FAULTS["overloaded"], [])  # fails once, then answers
        server.respond = lambda call: FAULTS["daily_quota"] if call.model == "gemini-helium" else []

A responder returns a list (the array, wrapped where the request's schema wraps it), a string (the
model's raw text) or a `Fault`. `FAULTS` maps names to faults; `faults_of("gemini")` lists one service's.
"""

from standins.models.faults import FAULTS, Fault, faults_of
from standins.models.server import KEYS, ModelServer, in_turn, peer_latency, thinking_latency
from standins.models.wire import Call

__all__ = [
    "FAULTS",
    "KEYS",
    "Call",
    "Fault",
    "ModelServer",
    "faults_of",
    "in_turn",
    "peer_latency",
    "thinking_latency",
]
