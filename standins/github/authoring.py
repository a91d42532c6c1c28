"""The REST routes with which the live check plays an author. Add them with `github.routes += ROUTES`."""

import base64

from standins.github import shapes
from standins.github.rest import PULL, Route
from standins.github.wire import Refusal, Reply, not_found
from standins.repos import GitError


def create_ref(call):
    repo, sent = call.github.repo, call.request.json
    if repo.resolve(sent["ref"]):
        raise Refusal(422, "Reference already exists")
    repo.git("update-ref", sent["ref"], sent["sha"])
    return Reply(201, {"ref": sent["ref"], "object": {"type": "commit", "sha": sent["sha"]}})


def delete_ref(call, ref):
    if not call.github.repo.resolve(f"refs/{ref}"):
        raise Refusal(422, "Reference does not exist")
    call.github.repo.git("update-ref", "-d", f"refs/{ref}")
    return Reply(204)


def put_file(call, path):
    repo, sent = call.github.repo, call.request.json
    branch = sent["branch"]
    if not repo.resolve(f"refs/heads/{branch}"):
        raise not_found()
    old = _blob(repo, branch, path)
    if old != sent.get("sha"):
        raise Refusal(409, f"{path} does not match {sent.get('sha')}")
    commit = repo.commit({path: base64.b64decode(sent["content"])}, sent["message"], branch=branch)
    for pull in call.github.pulls.values():
        if pull.branch == branch and pull.state == "open":
            pull.force_push(commit)
    body = {"content": {"sha": _blob(repo, branch, path)}, "commit": {"sha": commit}}
    return Reply(200 if old else 201, body)


def _blob(repo, branch, path):
    try:
        return repo.git("rev-parse", "--verify", f"refs/heads/{branch}:{path}")
    except GitError:
        return None


def create_pull(call):
    sent = call.request.json
    branches = {"head": sent["head"], "branch": sent["head"], "base": sent["base"]}
    pull = call.github.open_pull(author=call.token.account, title=sent["title"], **branches)
    return Reply(201, shapes.pull(pull))


def update_pull(call, number):
    pull = call.pull(number)
    pull.state = call.request.json["state"]
    return Reply(200, shapes.pull(pull))


ROUTES = (
    Route("POST", "/git/refs", "contents", create_ref),
    Route("DELETE", "/git/refs/{ref}", "contents", delete_ref),
    Route("PUT", "/contents/{path}", "contents", put_file),
    Route("POST", "/pulls", "pull_requests", create_pull),
    Route("PATCH", PULL, "pull_requests", update_pull),
)
