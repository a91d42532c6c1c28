"""The events that start a workflow. A payload is fixed when it is built, as it is for a re-run."""

from dataclasses import dataclass

from standins.github import shapes


@dataclass
class Event:
    name: str
    payload: dict
    ref: str
    sha: str
    restricted: bool = False  # GitHub gives the run a read-only token and no secrets


def _event(name, github, sender, payload, ref=None, sha=None):
    """Unless told otherwise, the run is on the default branch."""
    common = {"repository": shapes.repository(github), "sender": shapes.user(github, sender)}
    ref = ref or f"refs/heads/{github.repo.default_branch}"
    return Event(name, payload | common, ref, sha or github.repo.resolve("HEAD"))


def _on_test_merge(name, pull, sender, payload):
    """`GITHUB_SHA` is then GitHub's own merge commit, and not the head."""
    git = pull.github.repo.git
    merge = git("commit-tree", "-m", "Merge", "-p", pull.base_tip, "-p", pull.head, f"{pull.head}^{{tree}}")
    event = _event(name, pull.github, sender, payload, f"refs/pull/{pull.number}/merge", merge)
    event.restricted = pull.fork or sender.login == "dependabot[bot]"
    return event


def _pull_payload(pull, action, extra):
    pushed = {"before": pull.heads[-2:][0], "after": pull.head} if action == "synchronize" else {}
    return {"action": action, "number": pull.number, "pull_request": shapes.pull(pull), **pushed, **extra}


def pull_request(pull, action="opened", *, by=None, **extra):
    """For a new base: `pull_request(pull, "edited", changes={"base": {"ref": {"from": "main"}}})`."""
    return _on_test_merge("pull_request", pull, by or pull.author, _pull_payload(pull, action, extra))


def pull_request_target(pull, action="opened", *, by=None, **extra):
    return _event("pull_request_target", pull.github, by or pull.author, _pull_payload(pull, action, extra))


def workflow_dispatch(github, inputs=None, *, by=None):
    ref = f"refs/heads/{github.repo.default_branch}"
    payload = {"inputs": inputs, "ref": ref, "workflow": ".github/workflows/review.yml"}
    return _event("workflow_dispatch", github, by or github.maintainer, payload)


def issue_comment(comment, action="created", *, on_pull=True):
    """With `on_pull=False`, the comment is on a plain issue."""
    pull = shapes.pull_summary(comment.pull)
    issue = {name: pull[name] for name in ("number", "title", "body", "state", "user", "html_url")}
    if on_pull:
        issue["pull_request"] = {name: pull[name] for name in ("url", "html_url", "diff_url", "patch_url")}
    payload = {"action": action, "issue": issue, "comment": shapes.issue_comment(comment)}
    return _event("issue_comment", comment.pull.github, comment.author, payload)


def pull_request_review_comment(comment, action="created"):
    pull = comment.pull
    payload = {"action": action, "pull_request": shapes.pull_summary(pull)}
    payload["comment"] = shapes.review_comment(comment)
    return _on_test_merge("pull_request_review_comment", pull, comment.author, payload)


def pull_request_review(review, action="dismissed"):
    pull = review.pull
    dismissed_by = [dismissal.actor for dismissal in pull.dismissals if dismissal.review is review]
    sender = dismissed_by[-1] if action == "dismissed" else review.author
    payload = {"action": action, "pull_request": shapes.pull_summary(pull)}
    payload["review"] = shapes.review(review) | {"state": review.state.lower()}
    return _on_test_merge("pull_request_review", pull, sender, payload)


def merge_group(pull):
    """Puts the pull request in the merge queue; the event's `sha` is the queue's commit."""
    github, base = pull.github, pull.base_tip
    sha, ref = (
        github.repo.merge(base, pull.head),
        f"refs/heads/gh-readonly-queue/{pull.base}/pr-{pull.number}-{base}",
    )
    github.repo.git("update-ref", ref, sha)
    group = {"head_sha": sha, "head_ref": ref, "base_sha": base, "base_ref": f"refs/heads/{pull.base}"}
    payload = {"action": "checks_requested", "merge_group": group}
    return _event("merge_group", github, github.maintainer, payload, ref, sha)


def workflow_run(pull, *, trigger="pull_request"):
    """A finished run for the pull request. For a fork, GitHub leaves `pull_requests` empty."""
    github = pull.github
    listed = {
        "number": pull.number,
        "head": {"ref": pull.branch, "sha": pull.head},
        "base": {"ref": pull.base, "sha": pull.base_sha},
    }
    head_repository = shapes.repository(github, pull.head_owner)
    run = {
        "id": github.new_id(),
        "event": trigger,
        "status": "completed",
        "conclusion": "success",
        "head_branch": pull.branch,
        "head_sha": pull.head,
        "head_repository": {
            name: head_repository[name] for name in ("id", "name", "full_name", "owner", "fork")
        },
        "actor": shapes.user(github, pull.author),
        "pull_requests": [] if pull.fork else [listed],
    }
    return _event("workflow_run", github, pull.author, {"action": "completed", "workflow_run": run})
