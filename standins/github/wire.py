"""Requests, replies and refusals."""

import json
from dataclasses import dataclass, field
from email.message import Message
from typing import Any

DOCS = "https://docs.github.com/rest"


@dataclass
class Reply:
    status: int
    body: Any = None  # bytes and text go as they are, anything else as JSON
    headers: dict[str, str] = field(default_factory=dict)

    def encode(self):
        if self.body is None or isinstance(self.body, bytes):
            return self.body or b""
        return (self.body if isinstance(self.body, str) else json.dumps(self.body)).encode()


@dataclass
class Request:
    """An entry of the log. As text it reads `POST /repos/O/R/pulls/1/reviews`, with no Enterprise prefix."""

    kind: str  # rest, graphql or git
    method: str
    path: str
    target: str = field(repr=False)  # the path and query as they were sent
    query: dict[str, str]
    headers: Message = field(repr=False)
    body: bytes = field(repr=False)
    reply: Reply | None = field(default=None, repr=False)
    faulted: bool = False  # an injected fault had a hand in the reply

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def json(self):
        return json.loads(self.body) if self.body else {}

    @property
    def is_write(self):
        if self.kind == "graphql":
            return self.json.get("query", "").lstrip().startswith("mutation")
        return self.kind == "rest" and self.method != "GET"


def error_reply(status, message, errors=None, headers=None):
    body = {"message": message, "documentation_url": DOCS, "status": str(status)}
    return Reply(status, body | ({"errors": errors} if errors else {}), headers or {})


class Refusal(Exception):
    def __init__(self, status, message, errors=None):
        super().__init__(status, message, errors)
        self.reply = error_reply(status, message, errors)


def not_found():
    return Refusal(404, "Not Found")


def unprocessable(reason):
    """How the review endpoints refuse: `errors` holds strings."""
    return Refusal(422, "Unprocessable Entity", [reason])


def invalid(resource, name, reason):
    """How the other endpoints refuse: `errors` holds objects."""
    error = {"resource": resource, "code": "custom", "field": name, "message": reason}
    return Refusal(422, "Validation Failed", [error])


def inaccessible(token):
    return f"Resource not accessible by {'personal access token' if token.kind == 'pat' else 'integration'}"
