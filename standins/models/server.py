"""The HTTP side of the stand-in."""

import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standins.models import rules, wire
from standins.models.faults import FAULTS, Fault
from standins.models.wire import Raw, Reply

KEYS = {
    "GEMINI_API_KEY": "stand-in-gemini-key",
    "ANTHROPIC_API_KEY": "stand-in-anthropic-key",
    "OPENAI_API_KEY": "stand-in-openai-key",
}
VERTEX_TOKEN = "stand-in-vertex-token"
TRICKLE_SECONDS = 0.02
INPUT_TOKENS_A_SECOND = 20_000
FIRST_TOKEN_SECONDS = 1.8
THINKING_TOKENS_A_SECOND = 122
THOUGHT_TOKENS = 2_000  # assumed, for every call of every tool


def peer_latency(call):
    """Seconds for a call to a fast model that does not think."""
    return 1 + call.input_tokens / INPUT_TOKENS_A_SECOND + call.output_tokens / 200


def thinking_latency(call):
    """Seconds for a call to a model that thinks first. It reads as fast as in `peer_latency`."""
    reading = call.input_tokens / INPUT_TOKENS_A_SECOND
    writing = (THOUGHT_TOKENS + call.output_tokens) / THINKING_TOKENS_A_SECOND
    return FIRST_TOKEN_SECONDS + reading + writing


def in_turn(*responses):
    """A responder that gives each response once, then repeats the last."""
    rest = iter(responses)
    return lambda call: next(rest, responses[-1])


class ModelServer:
    """Every option is also an attribute, which may be changed while the server runs.

    respond  call -> list, text or Fault; runs in the request's thread
    latency  call -> seconds before a reply, such as `peer_latency`
    limit    (requests, seconds): what each key may ask of each model in any such window
    delay    the wait that each 429 and 5xx asks for; None sends no Retry-After, as Google does not
    window   the most input tokens that a model takes

    With `tls`, a server's `SSLContext`, it speaks HTTPS.

    Any key is accepted unless it contains "bad". Only the OpenAI format needs none.
    """

    def __init__(self, respond=None, *, latency=None, limit=None, delay=0.01, window=1_048_576, tls=None):
        self.respond = respond or (lambda call: [])
        self.latency, self.limit, self.delay, self.window = latency, limit, delay, window
        self.calls = []
        self.crashes = []  # of `respond`
        self.other_requests = []  # (path, body) of whatever was not a model call
        self.keys = dict(KEYS)
        self.closing = threading.Event()
        self._admitted = {}
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.standin = self
        self._thread = threading.Thread(target=self._serve, daemon=True)
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"

    @property
    def env(self):
        """The base-URL variables. The keys' variables are in `keys`."""
        return {
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GOOGLE_VERTEX_BASE_URL": self.url,
            "ANTHROPIC_BASE_URL": self.url,
            "OPENAI_BASE_URL": f"{self.url}/v1",
        }

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        socket.create_connection(self._http.server_address).close()  # wakes the accepting thread
        self._thread.join()
        self._http.server_close()

    def _serve(self):
        while not self.closing.is_set():
            self._http.handle_request()

    def answer(self, call):
        """The response to a call, and the delay that it asks for."""
        self.calls.append(call)
        if "bad" in call.key or not (call.key or call.provider == "openai"):
            return FAULTS["bad_key"].responses[call.provider], None
        if message := rules.objection(call):
            return wire.bad_request(call.provider, message), None
        if wait := self._wait_for_limit(call):
            return FAULTS["per_minute"].responses[call.provider], wait
        try:
            response = FAULTS["too_long"] if call.input_tokens > self.window else self.respond(call)
        except Exception as error:  # noqa: BLE001 - a dropped connection would be retried until the timeout
            self.crashes.append(error)
            return wire.bad_request(call.provider, f"The script crashed: {error!r}"), None
        if isinstance(response, Fault):
            response = response.responses[call.provider]
        elif isinstance(response, list):
            response = Reply(json.dumps({call.wrapper: response} if call.wrapper else response))
        elif isinstance(response, str):
            response = Reply(response)
        if isinstance(response, Reply):
            response = Raw(200, wire.write_reply(call, response))
            self.closing.wait(self.latency(call) if self.latency else 0)
        return response, self.delay

    def _wait_for_limit(self, call):
        if not self.limit:
            return 0
        requests, seconds = self.limit
        with self._lock:
            now, times = time.monotonic(), self._admitted.setdefault((call.key, call.model), [])
            if len(times) >= requests and times[-requests] + seconds > now:
                return times[-requests] + seconds - now
            times.append(now)
            return 0


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        """The base class also looks up the host's name, which can take seconds."""
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()
        self.server_port = self.server_address[1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # clients hang up on purpose
            super().handle()

    def do_POST(self):
        standin = self.server.standin
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        is_json = "json" in headers.get("content-type", "")
        call = wire.read_call(self.path, headers, json.loads(data)) if is_json else None
        if call is None:
            standin.other_requests.append((self.path, data.decode()))
            token = {"access_token": VERTEX_TOKEN, "token_type": "Bearer", "expires_in": 3600}
            self._send(Raw(200, token) if self.path == "/token" else Raw(404, "Not Found"), None)
            return
        response, delay = standin.answer(call)
        if isinstance(response, Raw):
            call.status = response.status
            self._send(response, delay, header=call.provider != "gemini" or response.status != 429)
        else:
            self._misbehave(response, standin.closing)

    def _send(self, raw, delay, header=True):
        text = raw.body if isinstance(raw.body, str) else json.dumps(raw.body)
        headers = {"Content-Type": "application/json"} | raw.headers
        if raw.status == 429 or raw.status >= 500:
            text = text.replace("{delay}", f"{51 if delay is None else delay:.6f}")
            if header and delay is not None:
                headers.setdefault("Retry-After", f"{delay:.6f}")
        self._start(raw.status, headers, len(text.encode()))
        self.wfile.write(text.encode())

    def _start(self, status, headers, length):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": length}).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def _misbehave(self, how, closing):
        self.close_connection = True
        if how == "hang":
            closing.wait()
        elif how == "trickle":
            self._start(200, {"Content-Type": "application/json"}, 10**9)
            while not closing.wait(TRICKLE_SECONDS):
                self.wfile.write(b" ")

    def log_message(self, *arguments):
        pass
