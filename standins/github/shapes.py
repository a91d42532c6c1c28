"""The JSON of REST replies and event payloads: what the schemas require, and what the product reads."""

from datetime import UTC, datetime
from urllib.parse import quote

REPO_ID = 2**32
USER_LINKS = (
    "avatar events followers following gists organizations received_events repos starred subscriptions"
)
REPO_LINKS = """archive assignees blobs branches collaborators comments commits compare contents contributors
deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues
keys labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers
subscription svn tags teams trees"""
REPO_COUNTS = "forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count"
REPO_FLAGS = "archived disabled has_downloads has_issues has_pages has_projects has_wiki"
PULL_LINKS = "comments commits diff issue patch review_comment review_comments statuses"


def _links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def _hrefs(url, names):
    return {"_links": {name: {"href": url} for name in names.split()}}


def _api(github, path=""):
    return f"{github.api_url}/repos/{github.full_name}{path}"


def _ids(prefix, number):
    return {"id": number, "node_id": f"{prefix}_{number}"}


def association(account):
    """Members of an organization are private by default, so write access does not show here."""
    return "OWNER" if account.role == "admin" else "NONE" if account.is_bot else "CONTRIBUTOR"


def user(github, account):
    url = f"{github.api_url}/users/{quote(account.login)}"
    return {
        **_ids("U", account.id),
        **_links(url, USER_LINKS),
        "login": account.login,
        "type": "Bot" if account.is_bot else "User",
        "url": url,
        "html_url": f"{github.url}/{quote(account.login)}",
        "gravatar_id": "",
        "site_admin": False,
    }


def permission(github, account):
    role = {"role_name": account.role}
    return {"permission": account.permission, **role, "user": user(github, account) | role}


def repository(github, owner=None):
    owner, name = owner or github.owner, github.full_name.split("/")[1]
    full_name, fork = f"{owner.login}/{name}", owner is not github.owner
    url = f"{github.api_url}/repos/{full_name}"
    return {
        **_ids("R", owner.id if fork else REPO_ID),
        **_links(url, REPO_LINKS),
        **dict.fromkeys(REPO_COUNTS.split(), 0),
        **dict.fromkeys(REPO_FLAGS.split(), False),
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(["created_at", "updated_at", "pushed_at"], github.created_at),
        "name": name,
        "full_name": full_name,
        "owner": user(github, owner),
        "private": github.private,
        "fork": fork,
        "default_branch": github.repo.default_branch,
        "url": url,
        "html_url": f"{github.url}/{full_name}",
        "clone_url": f"{github.url}/{full_name}.git",
    }


def _branch(github, owner, ref, sha):
    label = f"{owner.login}:{ref}"
    return {
        "label": label,
        "ref": ref,
        "sha": sha,
        "user": user(github, owner),
        "repo": repository(github, owner),
    }


def pull_summary(pull):
    github = pull.github
    url = _api(github, f"/pulls/{pull.number}")
    return {
        **_ids("PR", REPO_ID + pull.number),
        **_links(url, PULL_LINKS),
        **_hrefs(url, "comments commits html issue review_comment review_comments self statuses"),
        **dict.fromkeys(
            ["assignee", "auto_merge", "closed_at", "merge_commit_sha", "merged_at", "milestone"]
        ),
        "number": pull.number,
        "url": url,
        "html_url": pull.url,
        "state": "open" if pull.state == "open" else "closed",
        "title": pull.title,
        "body": pull.body or None,
        "draft": pull.draft,
        "locked": False,
        "labels": [],
        "user": user(github, pull.author),
        "author_association": association(pull.author),
        "created_at": pull.created_at,
        "updated_at": pull.pushed_at,
        "head": _branch(github, pull.head_owner, pull.branch, pull.head),
        "base": _branch(github, github.owner, pull.base, pull.base_sha),
    }


def pull(pull):
    counts = pull.diff().counts.values()
    return pull_summary(pull) | {
        "additions": sum(added for added, _ in counts),
        "deletions": sum(deleted for _, deleted in counts),
        "changed_files": len(counts),
        "commits": int(pull.github.repo.git("rev-list", "--count", f"{pull.base_sha}..{pull.head}")),
        "comments": len(pull.comments),
        "review_comments": len(pull.review_comments),
        "merged": pull.state == "merged",
        "merged_by": None,
        "mergeable": None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
    }


def _post(prefix, post):
    author = {"user": user(post.pull.github, post.author), "author_association": association(post.author)}
    return {**_ids(prefix, post.id), **author, "body": post.body, "html_url": post.url}


def _comment(prefix, comment, kind):
    times = {"created_at": comment.created_at, "updated_at": comment.updated_at or comment.created_at}
    return (
        _post(prefix, comment) | times | {"url": _api(comment.pull.github, f"/{kind}/comments/{comment.id}")}
    )


def issue_comment(comment):
    issue_url = _api(comment.pull.github, f"/issues/{comment.pull.number}")
    return _comment("IC", comment, "issues") | {"issue_url": issue_url}


def review(review):
    return {
        **_post("PRR", review),
        **_hrefs(review.url, "html pull_request"),
        **({} if review.state == "PENDING" else {"submitted_at": review.created_at}),
        "state": review.state,
        "commit_id": review.commit,
        "pull_request_url": _api(review.pull.github, f"/pulls/{review.pull.number}"),
    }


def review_comment(comment):
    pull, thread = comment.pull, comment.thread
    first, line = thread.comments[0], pull.current_line(thread)
    return {
        **_comment("PRRC", comment, "pulls"),
        **_hrefs(comment.url, "html pull_request self"),
        **({} if comment is first else {"in_reply_to_id": first.id}),
        "pull_request_review_id": comment.review.id,
        "pull_request_url": _api(pull.github, f"/pulls/{pull.number}"),
        "path": thread.path,
        "diff_hunk": f"@@ -{thread.line} +{thread.line} @@",
        "commit_id": pull.head if line else thread.commit,
        "original_commit_id": thread.commit,
        "side": thread.side,
        "line": line,
        "original_line": thread.line,
        "original_start_line": thread.start_line,
    }


def reaction(github, reaction):
    details = {"content": reaction.content, "created_at": reaction.created_at}
    return {**_ids("REA", reaction.id), "user": user(github, reaction.author), **details}


def status(github, status):
    return {
        **_ids("SC", status.id),
        **{name: getattr(status, name) for name in ("state", "context", "description", "target_url")},
        **dict.fromkeys(["created_at", "updated_at"], status.created_at),
        "url": _api(github, f"/statuses/{status.sha}"),
        "avatar_url": None,
        "creator": user(github, status.creator),
    }


def _commits(github, shas):
    layout = "--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%at%x00%cn%x00%ce%x00%ct%x00%B"
    fields = github.repo.git("log", "--no-walk", "-z", layout, *shas).split("\0")
    return {fields[at]: _commit(github, *fields[at : at + 10]) for at in range(0, len(fields) - 1, 10)}


def _commit(github, sha, tree, parents, *rest):
    def signature(name, email, seconds):
        date = datetime.fromtimestamp(int(seconds), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return {"name": name, "email": email, "date": date}

    url = _api(github, f"/commits/{sha}")
    details = {"author": signature(*rest[:3]), "committer": signature(*rest[3:6]), "message": rest[6].strip()}
    return {
        **_links(url, "comments html"),
        "sha": sha,
        "node_id": f"C_{sha}",
        "url": url,
        "author": None,
        "committer": None,
        "commit": details | {"url": url, "comment_count": 0, "tree": {"sha": tree, "url": url}},
        "parents": [{"sha": parent, "url": _api(github, f"/commits/{parent}")} for parent in parents.split()],
    }


def comparison(github, base, head, ancestor, ahead, shown):
    url = _api(github, f"/compare/{base}...{head}")
    commits = _commits(github, [base, ancestor, *shown])
    behind = int(github.repo.git("rev-list", "--count", f"{head}..{base}"))
    return {
        **_links(url, "diff html patch permalink"),
        "url": url,
        "status": ("diverged" if behind else "ahead") if ahead else ("behind" if behind else "identical"),
        "ahead_by": ahead,
        "behind_by": behind,
        "total_commits": ahead,
        "base_commit": commits[base],
        "merge_base_commit": commits[ancestor],
        "commits": [commits[sha] for sha in shown],
    }


def changed_file(github, diff, head, path):
    (change, old), (added, deleted) = diff.files[path], diff.counts[path]
    return {
        **_links(_api(github, f"/commits/{head}"), "blob contents raw"),
        **({"previous_filename": old} if change == "renamed" else {}),
        "filename": path,
        "status": change,
        "sha": None,
        "additions": added,
        "deletions": deleted,
        "changes": added + deleted,
    }
