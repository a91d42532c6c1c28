"""One repository on GitHub: its settings, accounts and pull requests, and the log of requests."""

import functools
import itertools
import threading
import time
from dataclasses import KW_ONLY, dataclass
from ssl import SSLContext

from standins.github import anchors, graph, rest, smart_http
from standins.github.faults import Injection
from standins.github.pulls import PullRequest
from standins.github.records import Account, Status, Token
from standins.github.server import Server
from standins.github.wire import Refusal
from standins.repos import Repo

FIRST_ID = 2**32 + 1  # real ids no longer fit in 32 bits


@dataclass(eq=False)
class GitHub:
    """Every option may also be changed while it runs."""

    repo: Repo
    _: KW_ONLY
    full_name: str = "acme/widgets"
    private: bool = True
    enterprise: bool = False  # serve /api/v3 and /api/graphql in place of / and /graphql
    actions_may_approve: bool = False
    old_anchor_errors: bool = False
    refuse_dismissals: int | None = None  # 403 or 422
    dismissal_revives_older: bool = True  # not documented, so the harder case is the default
    latency: float = 0.0  # seconds a request, git's too
    knows_its_bots: bool = True  # whether `viewerDidAuthor` holds for an App; nobody has seen it either way
    tls: SSLContext | None = None  # a server's, for HTTPS; only before it starts

    def __post_init__(self):
        self.lock = threading.RLock()
        self.new_id = itertools.count(FIRST_ID).__next__
        self.diff = functools.cache(functools.partial(anchors.Diff, self.repo))
        self.merge_base = functools.cache(functools.partial(anchors.merge_base, self.repo))
        self.accounts, self.tokens, self.pulls = {}, {}, {}
        self.statuses, self.requests, self.injections = [], [], []
        self.routes = list(rest.ROUTES)
        self._time = 0
        self.created_at = self.tick()
        self.owner = self.person(self.full_name.split("/")[0], "admin")
        self.maintainer = self.person("maintainer")
        self.bot = self.app("github-actions")
        self.token = self.new_token()

    def __enter__(self):
        self._server = Server(self._answer, self.tls)
        self.url = self._server.url
        return self

    def __exit__(self, *_):
        self._server.stop()
        if self._server.crashes:
            raise self._server.crashes[0]

    @property
    def api_url(self):
        return self.url + ("/api/v3" if self.enterprise else "")

    @property
    def graphql_url(self):
        return self.url + ("/api/graphql" if self.enterprise else "/graphql")

    @property
    def clone_url(self):
        return f"{self.url}/{self.full_name}.git"

    @property
    def endpoints(self):
        return {
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": self.api_url,
            "GITHUB_GRAPHQL_URL": self.graphql_url,
        }

    def tick(self):
        """The time, in whole seconds, and later than every time given before."""
        with self.lock:
            self._time = max(self._time + 1, int(time.time()))
            return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._time))

    def person(self, login, role=None):
        """The account of that name. A new one has write access unless `role` says otherwise."""
        account = self.accounts.setdefault(login, Account(self.new_id(), login))
        account.role = role or account.role
        return account

    def app(self, name):
        return self.person(f"{name}[bot]")

    def new_token(
        self, account=None, *, contents="read", pull_requests="write", statuses="write", issues="read"
    ):
        """A `GITHUB_TOKEN`, or the token of an App or a person. A permission is none, read or write."""
        account = account or self.bot
        kind = "actions" if account is self.bot else "app" if account.is_bot else "pat"
        value = f"ghp_{self.new_id():036}" if kind == "pat" else f"ghs_{self.new_id()}_{'aB3-x_Y.' * 63}z"
        permissions = {
            "contents": contents,
            "pull_requests": pull_requests,
            "statuses": statuses,
            "issues": issues,
        }
        self.tokens[value] = Token(value, kind, account, permissions)
        return value

    def read_only_token(self):
        """What a run for a fork or for Dependabot gets."""
        return self.new_token(pull_requests="read", statuses="read")

    def open_pull(self, files=None, *, head=None, base=None, base_commit=None, author=None, **fields):
        """Opens a pull request that commits `files` on the base branch, or that proposes the commit `head`.

        `base_commit` first moves the base branch there. `fields` are those of `PullRequest`.
        """
        base = base or self.repo.default_branch
        if base_commit:
            self.repo.branch(base, base_commit)
        number = fields.pop("number", max(self.pulls, default=0) + 1)
        author = author or (self.person("outsider", "read") if fields.get("fork") else self.person("author"))
        fields = {"branch": f"change-{number}", "created_at": self.tick()} | fields
        pull = PullRequest(github=self, number=number, author=author, base=base, **fields)
        pull.force_push(head or self.repo.commit(files or {}, pull.title, parent=pull.base_tip))
        self.pulls[number] = pull
        return pull

    def set_status(self, sha, state, context, *, description=None, target_url=None, by=None):
        fields = {"context": context, "description": description, "target_url": target_url}
        creator, now = by or self.bot, self.tick()
        status = Status(id=self.new_id(), sha=sha, state=state, creator=creator, created_at=now, **fields)
        self.statuses.append(status)
        return status

    def statuses_of(self, sha):
        """Newest first."""
        return [status for status in reversed(self.statuses) if status.sha == sha]

    @property
    def api_requests(self):
        return [request for request in self.requests if request.kind != "git"]

    @property
    def git_requests(self):
        return [request for request in self.requests if request.kind == "git"]

    @property
    def writes(self):
        return [request for request in self.requests if request.is_write]

    def inject(self, fault, when="", *, nth=1, times=1):
        """Applies a fault from the `nth` matching request on, `times` times (None: for ever).

        `when` is a predicate, or a pattern searched for in `METHOD /path`. The result counts its `fired`.
        """
        self.injections.append(injection := Injection(fault, when, nth, times))
        return injection

    def _answer(self, request):
        with self.lock:
            self.requests.append(request)
            due = [injection.fault for injection in self.injections if injection.claims(request)]
        self._server.stopping.wait(self.latency)
        served = []

        def proceed(request, faults=tuple(due)):
            if faults:
                return faults[0](request, functools.partial(proceed, faults=faults[1:]))
            served.append(self._serve(request))
            return served[-1]

        reply = proceed(request)
        request.reply, request.faulted = reply, not any(reply is own for own in served)
        return reply

    def _serve(self, request):
        if request.kind == "git":
            return smart_http.serve(self, request)
        try:
            with self.lock:
                api = graph if request.kind == "graphql" else rest
                return api.serve(self, self._authenticate(request), request)
        except Refusal as refusal:
            return refusal.reply

    def _authenticate(self, request):
        if request.target.startswith("/api/") != self.enterprise:
            raise Refusal(404, "Not Found")
        scheme, _, value = request.headers.get("Authorization", "").partition(" ")
        if not scheme and not self.private and request.kind == "rest" and not request.is_write:
            return Token("", "pat", Account(0, "", "read"), {"contents": "read", "pull_requests": "read"})
        if not scheme:
            raise Refusal(401, "Requires authentication")
        if scheme.lower() not in ("token", "bearer") or value not in self.tokens:
            raise Refusal(401, "Bad credentials")
        return self.tokens[value]
