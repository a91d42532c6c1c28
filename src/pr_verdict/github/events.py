"""What started the workflow, reduced to what the bot acts on."""

import re
from dataclasses import dataclass
from typing import Any

from pr_verdict.credentials import masked
from pr_verdict.errors import InputError
from pr_verdict.github.client import Client
from pr_verdict.github.commands import parse_command

QUEUE_BRANCH = re.compile(r"/pr-(\d+)-[0-9a-f]+$")
# These run with no secrets and a read-only token when a fork or Dependabot starts them.
RESTRICTED_EVENTS = ("pull_request", "pull_request_review", "pull_request_review_comment")


@dataclass(frozen=True)
class Push:
    """A reason to review."""

    number: int
    head: str = ""  # the commit that the event is about, if it names one
    base: str = ""  # where the base branch probably is
    base_branch: str = ""
    asked: bool = False  # by a person, so a draft is reviewed too
    full: bool = False
    reply: int = 0  # the comment under a finding that started the run, which then answers no other


@dataclass(frozen=True)
class Said:
    number: int
    id: int
    author: str
    body: str
    created: str
    in_thread: bool
    replies_to: int = 0
    path: str = ""  # where its thread is
    line: int = 0


@dataclass(frozen=True)
class Dismissed:
    number: int


@dataclass(frozen=True)
class Queued:
    number: int
    commit: str


@dataclass(frozen=True)
class Ignored:
    why: str


Trigger = Push | Said | Dismissed | Queued | Ignored


def read_trigger(name: str, payload: Any, pr_number: str, client: Client) -> Trigger:
    action = payload.get("action")
    if name in ("issue_comment", "pull_request_review_comment"):
        return _said(payload)
    if name == "pull_request_review":
        if action == "dismissed":
            return Dismissed(payload["pull_request"]["number"])
        return Ignored("Only a dismissed review needs an answer.")
    if name == "merge_group":
        group = payload["merge_group"]
        if match := QUEUE_BRANCH.search(group["head_ref"]):
            return Queued(int(match[1]), group["head_sha"])
        raise InputError(f"The merge group's branch, {group['head_ref']}, names no pull request.")
    if name in ("pull_request", "pull_request_target"):
        pull = payload["pull_request"]
        is_due = pull.get("state") != "closed" and not pull.get("draft")
        return Push(
            pull["number"], pull["head"]["sha"], pull["base"]["sha"] if is_due else "", pull["base"]["ref"]
        )
    if name == "workflow_run" and not pr_number:
        return _after_run(payload["workflow_run"], client)
    given = pr_number or str((payload.get("inputs") or {}).get("pr_number") or "")
    if not given.strip():
        raise InputError(f"The {name or 'missing'} event names no pull request. Set the pr_number input.")
    return Push(_number(given.strip(), client), asked=name == "workflow_dispatch")


def lacks_secrets(name: str, payload: Any) -> bool:
    if name not in RESTRICTED_EVENTS:
        return False
    pull = payload["pull_request"]
    is_fork = (pull["head"].get("repo") or {}).get("full_name") != pull["base"]["repo"]["full_name"]
    return is_fork or "dependabot[bot]" in (payload["sender"]["login"], pull["user"]["login"])


def _said(payload: Any) -> Said | Ignored:
    comment, issue = payload["comment"], payload.get("issue")
    if issue and "pull_request" not in issue:
        return Ignored("The comment is not on a pull request.")
    if payload.get("action") != "created":
        return Ignored("Only a new comment needs an answer.")
    if comment["user"].get("type") == "Bot" and not _is_heard_from_an_app(payload):
        return Ignored("An App is heard only when it replies or asks on its own pull request.")
    return Said(
        number=(issue or payload["pull_request"])["number"],
        id=comment["id"],
        author=comment["user"]["login"],
        body=masked(comment["body"] or ""),
        created=comment["created_at"],
        in_thread=not issue,
        replies_to=comment.get("in_reply_to_id") or 0,
        path=comment.get("path") or "",
        line=comment.get("line") or 0,
    )


def _is_heard_from_an_app(payload: Any) -> bool:
    comment, pull = payload["comment"], payload.get("issue") or payload["pull_request"]
    command = parse_command(comment["body"] or "")
    may_say_it = command.name == "ask" if command else comment.get("in_reply_to_id")
    return bool(may_say_it and comment["user"]["login"] == pull["user"]["login"])


def _after_run(run: Any, client: Client) -> Push | Ignored:
    """For a fork, GitHub leaves the run's own list of pull requests empty."""
    if run["event"] != "pull_request" or not run.get("head_repository"):
        return Ignored("The run that finished was not for a pull request.")
    branch = f"{run['head_repository']['owner']['login']}:{run['head_branch']}"
    pulls = client.get("find the pull request", "pulls", state="open", head=branch)
    pulls.sort(key=lambda pull: pull["head"]["sha"] != run["head_sha"])
    if not pulls:
        return Ignored("The branch has no open pull request.")
    return Push(pulls[0]["number"], run["head_sha"])


def _number(given: str, client: Client) -> int:
    if match := re.fullmatch(r"(?:PR\s*)?#?\s*0*([1-9]\d{0,8})", given, re.IGNORECASE | re.ASCII):
        return int(match[1])
    if "/" not in given:
        raise InputError(
            f"pr_number cannot be {given!r}. Give a number such as 12, or the pull request's URL."
        )
    repository, number = client.endpoints.parse_pull_url(given)
    if repository.lower() != client.repository.lower():
        raise InputError(f"pr_number is in {repository}, but this workflow runs in {client.repository}.")
    return number
