"""GraphQL, executed over `schema.graphql`. A node is a dict; a callable value is a resolver."""

from functools import cache
from operator import attrgetter
from pathlib import Path

from graphql import GraphQLError, build_schema, execute_sync, parse, validate

from standins.github.wire import Reply, inaccessible

LARGEST_PAGE = 100


@cache
def schema():
    return build_schema(Path(__file__).with_name("schema.graphql").read_text())


def serve(github, token, request):
    sent = request.json
    root = _View(github, token).root()
    document, errors = _checked(sent.get("query", ""))
    if errors:
        return Reply(200, {"errors": [error.formatted for error in errors]})
    result = execute_sync(schema(), document, root, variable_values=sent.get("variables"))
    body = {} if result.data is None else {"data": result.data}
    for error in result.errors or []:
        if error.original_error and not isinstance(error.original_error, GraphQLError):
            raise error.original_error
        formatted = dict(error.formatted)
        body.setdefault("errors", []).append(formatted.pop("extensions", {}) | formatted)
    return Reply(200, body)


@cache
def _checked(query):
    """Parsing and validating take far longer than answering, and the same few queries recur."""
    try:
        document = parse(query)
    except GraphQLError as error:
        return None, [error]
    return document, validate(schema(), document)


def _error(kind, message):
    return GraphQLError(message, extensions={"type": kind})


def _connection(items, shape):
    def resolve(info, first=None, after=None, last=None, before=None, states=None, **_):
        name, size = info.field_name, last if first is None else first
        if size is None:
            cure = f"You must provide a `first` or `last` value to properly paginate the `{name}` connection."
            raise _error("MISSING_PAGINATION_BOUNDARIES", cure)
        if size > LARGEST_PAGE:
            excess = f"Requesting {size} records on the `{name}` connection exceeds the limit of 100 records."
            raise _error("EXCESSIVE_PAGINATION", excess)
        chosen = [item for item in items if not states or item.state.upper() in states]
        window = range(_position(after) + 1 if after else 0, _position(before) if before else len(chosen))
        page = window[max(len(window) - size, 0) :] if first is None else window[:size]
        page_info = {
            "hasPreviousPage": bool(page) and page[0] > 0,
            "hasNextPage": page.stop < len(chosen),
            "startCursor": f"cursor:{page[0]}" if page else None,
            "endCursor": f"cursor:{page[-1]}" if page else None,
        }
        return {"nodes": [shape(chosen[at]) for at in page], "pageInfo": page_info, "totalCount": len(chosen)}

    return resolve


def _position(cursor):
    return int(cursor.removeprefix("cursor:"))


def _actor(account):
    """GraphQL drops the `[bot]` that REST shows."""
    return account and {
        "__typename": "Bot" if account.is_bot else "User",
        "login": account.login.removesuffix("[bot]"),
    }


class _View:
    """The graph as one token sees it."""

    def __init__(self, github, token):
        self.github, self.token = github, token
        self.may_resolve = token.allows("contents", "write") and token.allows("pull_requests", "write")
        # Without the permission GitHub is reported to give an empty list, and no error.
        self.sees_issues = not github.private or token.allows("issues", "read")

    def root(self):
        return {
            "viewer": {"login": self.token.account.login},
            "repository": self.repository,
            "node": self.node,
            "resolveReviewThread": self.resolve_thread,
        }

    def repository(self, _, owner, name):
        if f"{owner}/{name}".lower() != self.github.full_name.lower():
            raise _error("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")

        def pulls(info, orderBy=None, **window):
            moment = "created_at" if orderBy and orderBy["field"] == "CREATED_AT" else "pushed_at"
            newest_first = sorted(self.github.pulls.values(), key=attrgetter(moment), reverse=True)
            return _connection(newest_first, lambda pull: self.pull(None, pull.number))(info, **window)

        return {"nameWithOwner": self.github.full_name, "pullRequest": self.pull, "pullRequests": pulls}

    def node(self, info, id):
        if id.startswith("PR_"):
            return self.pull(info, int(id.removeprefix("PR_")))
        return self.thread(*self.find_thread(id))

    def find_thread(self, node_id):
        for pull in self.github.pulls.values():
            for thread in pull.threads:
                if node_id == f"PRRT_{thread.id}":
                    return pull, thread
        raise _error("NOT_FOUND", f"Could not resolve to a node with the global id of '{node_id}'")

    def resolve_thread(self, _, input):
        pull, thread = self.find_thread(input["threadId"])
        if not self.may_resolve:
            raise _error("FORBIDDEN", inaccessible(self.token))
        thread.resolved = True
        return {"thread": self.thread(pull, thread)}

    def sees(self, review):
        return review.state != "PENDING" or review.author is self.token.account

    def pull(self, _, number):
        if self.github.private and not self.token.allows("pull_requests", "read"):
            raise _error("FORBIDDEN", inaccessible(self.token))
        if not (pull := self.github.pulls.get(number)):
            raise _error("NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}.")
        threads = [thread for thread in pull.threads if self.sees(thread.comments[0].review)]
        head_name = f"{pull.head_owner.login}/{self.github.full_name.split('/')[1]}"
        return {
            "__typename": "PullRequest",
            "id": f"PR_{number}",
            **{name: getattr(pull, name) for name in ("number", "url", "title", "body")},
            "state": pull.state.upper(),
            "isDraft": pull.draft,
            "isCrossRepository": pull.fork,
            "author": _actor(pull.author),
            "headRefOid": pull.head,
            "headRefName": pull.branch,
            "headRepository": {"nameWithOwner": head_name, "pushedAt": self.pushed_at(pull.head_owner)},
            "baseRefOid": pull.base_sha,
            "baseRefName": pull.base,
            "baseRef": lambda _: self.ref(pull.base, pull.base_tip),
            "reviews": _connection(list(filter(self.sees, pull.reviews)), self.review),
            "reviewThreads": _connection(threads, lambda thread: self.thread(pull, thread)),
            "comments": _connection(pull.comments, lambda comment: self.post("IC", comment)),
            "closingIssuesReferences": _connection(pull.closes if self.sees_issues else [], self.issue),
            "timelineItems": _connection(pull.dismissals, self.dismissal),
        }

    def pushed_at(self, owner):
        """The last push to any branch of that owner's repository."""
        return max(pull.pushed_at for pull in self.github.pulls.values() if pull.head_owner is owner)

    def ref(self, name, sha):
        return sha and {"name": name, "target": {"__typename": "Commit", "oid": sha}}

    def issue(self, issue):
        return issue | {"url": f"{self.github.url}/{self.github.full_name}/issues/{issue['number']}"}

    def did_author(self, post):
        return post.author is self.token.account and (self.github.knows_its_bots or not post.author.is_bot)

    def post(self, prefix, post):
        return {
            "id": f"{prefix}_{post.id}",
            "fullDatabaseId": str(post.id),  # a BigInt travels as a string
            "url": post.url,
            "body": post.body,
            "createdAt": post.created_at,
            "viewerDidAuthor": self.did_author(post),
            "author": _actor(post.author),
            "editor": _actor(post.editor),
        }

    def review(self, review):
        submitted = None if review.state == "PENDING" else review.created_at
        details = {"state": review.state, "submittedAt": submitted, "commit": {"oid": review.commit}}
        return self.post("PRR", review) | details

    def review_comment(self, comment):
        return self.post("PRRC", comment) | {"pullRequestReview": self.review(comment.review)}

    def thread(self, pull, thread):
        return {
            "__typename": "PullRequestReviewThread",
            "id": f"PRRT_{thread.id}",
            "isResolved": thread.resolved,
            "isOutdated": lambda _: pull.current_line(thread) is None,
            "viewerCanResolve": self.may_resolve and not thread.resolved,
            "path": thread.path,
            "line": lambda _: pull.current_line(thread),
            "originalLine": thread.line,
            "comments": _connection(thread.comments, self.review_comment),
        }

    def dismissal(self, dismissal):
        return {
            "__typename": "ReviewDismissedEvent",
            "actor": _actor(dismissal.actor),
            "createdAt": dismissal.created_at,
            "dismissalMessage": dismissal.message,
            "previousReviewState": dismissal.previous_state,
            "review": self.review(dismissal.review),
        }
