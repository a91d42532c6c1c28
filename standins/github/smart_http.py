"""git's smart HTTP protocol, read-only, through `git http-backend`."""

import base64
import subprocess
from email.parser import BytesHeaderParser
from urllib.parse import urlsplit

from standins.github.wire import Reply
from standins.repos import git_environment

BACKEND = [
    "git",
    *("-c", "uploadpack.allowAnySHA1InWant=true"),
    *("-c", "uploadpack.allowFilter=true"),
    *("-c", "http.receivepack=false"),
    "http-backend",
]


def serve(github, request):
    owner, name, rest = request.path.lstrip("/").split("/", 2)
    if refusal := _refusal(github, request, f"{owner}/{name.removesuffix('.git')}"):
        return refusal
    variables = {
        "GIT_PROJECT_ROOT": str(github.repo.path),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "PATH_INFO": f"/{rest}",
        "QUERY_STRING": urlsplit(request.target).query,
        "REQUEST_METHOD": request.method,
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "CONTENT_LENGTH": str(len(request.body)),
        "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
    }
    done = subprocess.run(BACKEND, input=request.body, capture_output=True, env=git_environment() | variables)
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(BytesHeaderParser().parsebytes(head))
    return Reply(int(headers.pop("Status", "200").split()[0]), body, headers)


def _refusal(github, request, full_name):
    text = {"Content-Type": "text/plain"}
    authorization = request.headers["Authorization"]
    token = _token(github, authorization) if authorization else None
    if not token and (authorization or github.private):
        challenge = text | {"WWW-Authenticate": 'Basic realm="GitHub"'}
        return Reply(401, "Invalid username or token.", challenge)
    if full_name.lower() != github.full_name.lower():
        return Reply(404, "Repository not found.", text)
    if github.private and not token.allows("contents", "read"):
        return Reply(403, "Write access to repository not granted.", text)
    return None


def _token(github, authorization):
    scheme, _, encoded = authorization.partition(" ")
    if scheme.lower() != "basic":
        return None
    user, _, password = base64.b64decode(encoded).decode().partition(":")
    token = github.tokens.get(password)
    return token if token and (user == "x-access-token" or token.kind == "pat") else None
