"""Each service's requests and replies."""

import re
from dataclasses import dataclass, field

CHARACTERS_A_TOKEN = 4
GEMINI_PATH = re.compile(
    r"(/projects/[^/]+/locations/[^/]+/publishers/google)?/models/([^/:]+):generateContent$"
)


@dataclass
class Call:
    provider: str  # "gemini" (on Vertex too), "anthropic" or "openai"
    model: str
    key: str
    system: str
    prompt: str
    schema: dict | None
    thinking: str | None
    vertex: bool = False
    path: str = ""
    headers: dict = field(default_factory=dict, repr=False)
    body: dict = field(default_factory=dict, repr=False)
    status: int = 0  # 0 until a response is sent
    output_tokens: int = 0

    @property
    def input_tokens(self):
        return tokens(self.system + self.prompt)

    @property
    def wrapper(self):
        """The key that the array goes under, when the schema asks for an object."""
        return next(iter((self.schema or {}).get("properties", {})), None)

    @property
    def fields(self):
        """The properties of one item, which tell one kind of question from another."""
        array = self.schema["properties"][self.wrapper] if self.wrapper else self.schema or {}
        return list(array.get("items", {}).get("properties", {}))


@dataclass(frozen=True)
class Reply:
    """A 200 in the service's format. `finish` is its own word for why the model stopped."""

    text: str | None
    finish: str | None = None
    thoughts: int = 0
    model: str | None = None  # the model that answered, if not the one asked for
    input_tokens: int | None = None


@dataclass(frozen=True)
class Raw:
    """Any other response. `{delay}` in its body stands for the server's delay in seconds."""

    status: int
    body: dict | list | str
    headers: dict = field(default_factory=dict)


def tokens(text):
    return -(-len(text) // CHARACTERS_A_TOKEN)


def read_call(path, headers, body):
    """The request as a `Call`, or None if no service has this path."""
    bearer = headers.get("authorization", "").removeprefix("Bearer ")
    route, _, query = path.partition("?")
    if gemini := GEMINI_PATH.search(route):
        key = headers.get("x-goog-api-key") or bearer or query.removeprefix("key=")
        call = _gemini_call(gemini[2], key, body)
        call.vertex = bool(gemini[1])
    elif route.endswith("/v1/messages"):
        config = body.get("output_config", {})
        system, prompt = _text(body.get("system")), _text(body["messages"])
        schema, key = config.get("format", {}).get("schema"), headers.get("x-api-key", "")
        call = Call("anthropic", body["model"], key, system, prompt, schema, config.get("effort"))
    elif route.endswith("/chat/completions"):
        system = _text([m for m in body["messages"] if m["role"] == "system"])
        prompt = _text([m for m in body["messages"] if m["role"] != "system"])
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        call = Call("openai", body["model"], bearer, system, prompt, schema, body.get("reasoning_effort"))
    else:
        return None
    call.path, call.headers, call.body = path, headers, body
    return call


def _gemini_call(model, key, body):
    config = body.get("generationConfig", {})
    thinking = config.get("thinkingConfig", {})
    level = thinking.get("thinkingLevel") or thinking.get("thinking_level")
    system = _text(body.get("systemInstruction") or body.get("system_instruction"))
    schema = config.get("responseJsonSchema")
    return Call("gemini", model, key, system, _text(body["contents"]), schema, level and level.lower())


def _text(node):
    if isinstance(node, list):
        return "\n".join(map(_text, node))
    if isinstance(node, dict):
        return _text(node.get("text") or node.get("parts") or node.get("content"))
    return node or ""


def write_reply(call, reply):
    call.output_tokens = tokens(reply.text or "") + reply.thoughts
    write = {"gemini": _gemini_reply, "anthropic": _anthropic_reply, "openai": _openai_reply}[call.provider]
    return write(
        reply, reply.model or call.model, reply.input_tokens or call.input_tokens, call.output_tokens
    )


def _gemini_reply(reply, model, read, written):
    candidate = {"finishReason": reply.finish or "STOP", "index": 0}
    if reply.text is not None:
        candidate["content"] = {"role": "model", "parts": [{"text": reply.text}]}
    if reply.finish == "CONTINUATION":
        candidate["continuationToken"] = "bW9yZQ=="
    usage = {
        "promptTokenCount": read,
        "candidatesTokenCount": written - reply.thoughts,
        "thoughtsTokenCount": reply.thoughts,
        "totalTokenCount": read + written,
    }
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model, "responseId": "r1"}


def _anthropic_reply(reply, model, read, written):
    thinking = [{"type": "thinking", "thinking": "[]", "signature": "c2ln"}] if reply.thoughts else []
    text = [] if reply.text is None else [{"type": "text", "text": reply.text}]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": thinking + text,
        "stop_reason": reply.finish or "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _openai_reply(reply, model, read, written):
    message, finish = {"role": "assistant", "content": reply.text}, reply.finish or "stop"
    if finish == "refusal":
        message, finish = message | {"refusal": "I cannot help with that."}, "stop"
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def gemini_error(code, status, message, *details):
    error = {"code": code, "message": message, "status": status}
    return Raw(code, {"error": error | ({"details": list(details)} if details else {})})


def anthropic_error(code, kind, message):
    return Raw(code, {"type": "error", "error": {"type": kind, "message": message}})


def openai_error(code, kind, message):
    return Raw(code, {"error": {"message": message, "type": kind, "param": None, "code": kind}})


def bad_request(provider, message):
    return {
        "gemini": gemini_error(400, "INVALID_ARGUMENT", message),
        "anthropic": anthropic_error(400, "invalid_request_error", message),
        "openai": openai_error(400, "invalid_request_error", message),
    }[provider]
