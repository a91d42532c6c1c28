"""The GitHub stand-in keeps to GitHub's published schemas, and refuses what GitHub refuses."""

import base64

import graphql
import pytest
import requests

from standins.github import GitHub, Job, events, faults, graph, parse_outputs, workflow_commands
from standins.repos import Executable, GitError, Repo, Submodule, Symlink, git
from tests import published as schemas

LINES = [f"line {number}\n" for number in range(1, 41)]
THREADS = """query($after: String) { repository(owner: "acme", name: "widgets") { pullRequest(number: 1) {
  baseRefOid baseRef { target { oid } }
  reviews(last: 100) { nodes { state fullDatabaseId viewerDidAuthor author { __typename login } } }
  timelineItems(first: 9, itemTypes: [REVIEW_DISMISSED_EVENT]) {
    nodes { ... on ReviewDismissedEvent { actor { login } previousReviewState } } }
  reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor } nodes { id line isOutdated comments(first: 9) { nodes { body } } } }
} } }"""


def edited(**changes):
    return "".join(changes.get(f"_{number}", line) for number, line in enumerate(LINES, 1))


@pytest.fixture
def hub(tmp_path):
    repo = Repo(tmp_path / "origin")
    repo.commit({"a.py": edited(), "gone.py": "old\n", "moved.py": "same\n"})
    with GitHub(repo) as hub:
        yield hub


@pytest.fixture
def pr(hub):
    change = {"a.py": edited(_5="five\n", _30="thirty\n"), "gone.py": None}
    return hub.open_pull(change | {"moved.py": None, "there.py": "same\n"})


def call(hub, method, path, body=None, token=None, **options):
    url = hub.graphql_url if path == "graphql" else f"{hub.api_url}/repos/{hub.full_name}/{path}"
    with requests.Session() as session:
        session.trust_env = False
        headers = {"Authorization": f"token {token or hub.token}"}
        return session.request(method, url, json=body, headers=headers, **options)


def review(hub, token=None, **fields):
    return call(hub, "POST", "pulls/1/reviews", {"event": "COMMENT", "body": "Text"} | fields, token)


def query(hub, text=THREADS, token=None, **variables):
    return call(hub, "POST", "graphql", {"query": text, "variables": variables}, token).json()


def read_pull(hub, **options):
    return query(hub, **options)["data"]["repository"]["pullRequest"]


def inline(line=5, path="a.py", **fields):
    return {"path": path, "line": line, "body": "Text"} | fields


def fetch(hub, directory, *arguments, token=None):
    basic = base64.b64encode(f"x-access-token:{token or hub.token}".encode()).decode()
    header = f"http.extraheader=Authorization: Basic {basic}"
    clone = Repo(directory)
    clone.git("-c", header, "fetch", hub.clone_url, *arguments)
    return clone


def test_the_schema_is_a_subset_of_the_published_one():
    published, ours = schemas.graphql_schema(), graph.schema()
    # Going from ours to GitHub's breaks no client exactly when ours is a subset.
    changes = [change.description for change in graphql.find_breaking_changes(ours, published)]
    assert [change for change in changes if "directive" not in change.lower() and "@" not in change] == []
    for name, kind in ours.type_map.items():
        for field_name, field in getattr(kind, "fields", {}).items() if not name.startswith("__") else ():
            assert str(field.type) == str(published.type_map[name].fields[field_name].type)


@pytest.mark.parametrize("enterprise", [False, True])
def test_every_route_keeps_to_the_published_description(hub, pr, enterprise):
    hub.enterprise = enterprise
    pending = call(hub, "POST", "pulls/1/reviews", {"comments": [inline()]}).json()["id"]
    assert call(hub, "DELETE", f"pulls/1/reviews/{pending}").ok
    block = review(hub, event="REQUEST_CHANGES", comments=[inline(), inline(30, start_line=29)]).json()["id"]
    first, top = pr.threads[0].comments[0].id, pr.comment("Hello").id
    pr.push({"a.py": edited(_5="five\n")})
    for method, path, body in [
        ("GET", f"compare/main...{pr.head}", None),
        ("GET", "pulls?state=open&head=acme:change-1", None),
        ("GET", "pulls/1", None),
        ("GET", f"contents/a.py?ref={pr.head}", None),
        ("PUT", f"pulls/1/reviews/{block}", {"body": "Edited"}),
        ("PUT", f"pulls/1/reviews/{block}/dismissals", {"message": "Fixed"}),
        ("POST", f"pulls/1/comments/{first}/replies", {"body": "Reply"}),
        ("GET", "pulls/comments?sort=created&direction=desc&per_page=100", None),
        ("POST", f"pulls/comments/{first}/reactions", {"content": "eyes"}),
        ("DELETE", f"pulls/comments/{first}", None),
        ("POST", "issues/1/comments", {"body": "Text"}),
        ("POST", f"issues/comments/{top}/reactions", {"content": "+1"}),
        ("POST", f"statuses/{pr.head}", {"state": "success", "context": "check"}),
        ("GET", f"commits/{pr.head}/statuses", None),
        ("GET", "collaborators/maintainer/permission", None),
    ]:
        assert call(hub, method, path, body).ok, path
    assert review(hub, event="APPROVE").status_code == 422
    assert "errors" not in query(hub)
    assert all(any(route.match(request) for request in hub.requests) for route in hub.routes)
    schemas.check_traffic(hub)


@pytest.mark.parametrize(
    ("method", "path", "body", "problem"),
    [
        ("POST", "pulls/1/reviews", {"event": "BLOCK"}, "'BLOCK' is not one of"),
        ("POST", "issues/1/comments", {"body": "Text", "pin": True}, "unknown field pin"),
        ("GET", "pulls?order=new", None, "unknown parameter order"),
        ("GET", "pulls/1/labels", None, "no such route"),
        ("POST", "graphql", {"query": "{ viewer { handle } }"}, "Cannot query field 'handle'"),
        ("POST", "graphql", {"query": THREADS, "variables": {"after": 1}}, "after"),
    ],
)
def test_the_traffic_check_finds_a_bad_request(hub, pr, method, path, body, problem):
    call(hub, method, path, body)
    with pytest.raises(AssertionError, match=problem):
        schemas.check_traffic(hub)


def test_the_traffic_check_finds_a_bad_reply(hub, pr):
    review(hub)
    del hub.requests[0].reply.body["user"]["login"]
    with pytest.raises(AssertionError, match="'login' is a required property"):
        schemas.check_traffic(hub)


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return {prefix}
    return {prefix}.union(*(key_paths(item, f"{prefix}.{key}") for key, item in value.items()))


def test_payloads_have_only_fields_that_real_ones_have(hub, pr):
    block = pr.review("REQUEST_CHANGES", "Text", [inline()], by=hub.bot)
    pr.dismiss(block)
    # No example shows a reply, a draft's thread or a comment on a pull request; the REST description does.
    described = schemas.openapi()["components"]["schemas"]
    only_described = {
        "issue": {
            "pull_request": dict.fromkeys(described["issue"]["properties"]["pull_request"]["properties"])
        },
        "comment": dict.fromkeys(described["pull-request-review-comment"]["properties"]),
        "pull_request": dict.fromkeys(described["pull-request-simple"]["properties"]),
    }
    for event in [
        events.pull_request(pr, "synchronize"),
        events.pull_request_target(pr),
        events.workflow_dispatch(hub),
        events.issue_comment(pr.comment("Text")),
        events.pull_request_review_comment(pr.reply(pr.threads[0], "Text")),
        events.pull_request_review(block),
        events.merge_group(pr),
        events.workflow_run(pr),
    ]:
        examples = schemas.webhook_examples()[event.name.removesuffix("_target")]
        assert key_paths(event.payload) - key_paths([*examples, only_described]) == set(), event.name


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"comments": [inline(9)]}, "Line could not be resolved"),
        ({"comments": [inline(5, start_line=1)]}, "Line could not be resolved"),
        ({"comments": [inline(1, "gone.py")]}, "Line could not be resolved"),
        ({"comments": [inline(1, "there.py")]}, "Line could not be resolved"),
        ({"comments": [inline(5, start_line=6)]}, "Start position could not be resolved"),
        (
            {"comments": [inline(0), inline(1, "b")]},
            "Line could not be resolved and Path could not be resolved",
        ),
        ({"commit_id": "1" * 40}, "The commitOID is not part of the pull request"),
        ({"commit_id": "1234567"}, "Variable $commitOID of type GitObjectID was provided invalid value"),
        ({"body": ""}, ""),
        ({"body": "x" * 65_537}, "Body is too long (maximum is 65536 characters)"),
        ({"event": "APPROVE"}, "GitHub Actions is not permitted to approve pull requests."),
    ],
)
def test_a_refused_review_leaves_nothing(hub, pr, fields, error):
    response = review(hub, **fields)
    assert (response.status_code, response.json()["errors"], pr.reviews) == (422, [error], [])


def test_ranges_over_two_hunks_were_once_refused(hub, pr):
    comments = [inline(30, start_line=5), inline(8), inline(1, "gone.py", side="LEFT")]
    assert review(hub, comments=comments).ok
    hub.old_anchor_errors = True
    assert "same hunk" in review(hub, comments=comments).json()["errors"][0]


def test_who_may_review(hub, pr):
    own = review(hub, hub.new_token(pr.author), event="REQUEST_CHANGES")
    assert own.json()["errors"] == ["Review Can not request changes on your own pull request"]
    assert review(hub, hub.read_only_token()).status_code == 403
    assert review(hub, "wrong").json()["message"] == "Bad credentials"
    assert review(hub, hub.new_token(hub.app("checker")), event="APPROVE").ok
    pr.review(None, "Draft", by=hub.bot)
    assert "one pending review" in review(hub).json()["errors"][0]
    assert len(read_pull(hub)["reviews"]["nodes"]) == 2
    assert len(read_pull(hub, token=hub.new_token(pr.author))["reviews"]["nodes"]) == 1


def test_only_an_approval_or_a_dismissal_lifts_a_block(hub, pr):
    block = pr.review("REQUEST_CHANGES", "Text", by=hub.bot)
    pr.review("COMMENT", "Text", by=hub.bot)
    pr.push({"b.py": "new\n"})
    assert pr.decision == "blocked"
    approval = pr.review("APPROVE", by=hub.bot)
    assert pr.decision == "approved"
    pr.dismiss(approval)
    assert pr.decision == "blocked"
    for hub.refuse_dismissals, status in [(403, 403), (422, 422), (None, 200), (None, 422)]:
        assert (
            call(hub, "PUT", f"pulls/1/reviews/{block.id}/dismissals", {"message": "Go"}).status_code
            == status
        )
    assert pr.decision == "none"
    assert read_pull(hub)["timelineItems"]["nodes"] == [
        {"actor": {"login": "maintainer"}, "previousReviewState": "APPROVED"},
        {"actor": {"login": "github-actions"}, "previousReviewState": "CHANGES_REQUESTED"},
    ]


def test_a_push_renumbers_threads_or_outdates_them(hub, pr):
    review(hub, comments=[inline(5), inline(30)])
    pr.push({"a.py": edited(_1="one\nmore\n", _5="five\n", _30="other\n")})
    threads = read_pull(hub)["reviewThreads"]["nodes"]
    assert [(thread["line"], thread["isOutdated"]) for thread in threads] == [(6, False), (None, True)]


def test_threads_come_in_pages_of_a_hundred(hub, pr):
    pr.review(comments=[inline()] * 101)
    first = read_pull(hub)["reviewThreads"]
    second = read_pull(hub, after=first["pageInfo"]["endCursor"])["reviewThreads"]
    assert [(len(p["nodes"]), p["pageInfo"]["hasNextPage"]) for p in (first, second)] == [
        (100, True),
        (1, False),
    ]
    assert (
        query(hub, THREADS.replace("first: 100", "first: 101"))["errors"][0]["type"] == "EXCESSIVE_PAGINATION"
    )


def test_resolving_needs_write_access_to_contents(hub, pr):
    pr.review(comments=[inline()])
    mutation = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { isResolved } } }"
    thread_id = read_pull(hub)["reviewThreads"]["nodes"][0]["id"]
    assert query(hub, mutation, id=thread_id)["errors"][0]["type"] == "FORBIDDEN"
    assert not pr.threads[0].resolved
    query(hub, mutation, hub.new_token(contents="write"), id=thread_id)
    assert pr.threads[0].resolved


def test_the_base_sha_lags_and_compare_finds_the_merge_base(hub, pr):
    fork_point, tip = pr.base_tip, pr.move_base({"b.py": "new\n"})
    state = read_pull(hub)
    assert (state["baseRefOid"], state["baseRef"]["target"]["oid"]) == (fork_point, tip)
    second_page = call(hub, "GET", f"compare/main...{pr.head}?per_page=1&page=2").json()
    assert (second_page["merge_base_commit"]["sha"], "files" in second_page) == (fork_point, False)
    for update in (pr.merge_base_in, pr.rebase):
        comparison = call(hub, "GET", f"compare/{tip}...{update()}").json()
        assert comparison["merge_base_commit"]["sha"] == tip
        assert [file["filename"] for file in comparison["files"]] == ["a.py", "gone.py", "there.py"]


def test_git_serves_a_commit_that_was_pushed_away(hub, pr, tmp_path):
    lost = pr.head
    pr.force_push(pr.base_tip)
    clone = fetch(hub, tmp_path / "clone", "--depth=1", lost)
    assert (clone.git("rev-list", lost), clone.read("there.py", lost)) == (lost, b"same\n")
    assert hub.git_requests[0].headers["Git-Protocol"] == "version=2"
    assert not hub.api_requests
    for token in ("wrong", hub.new_token(contents="none")):
        with pytest.raises(GitError):
            fetch(hub, tmp_path / "refused", lost, token=token)


def test_a_borrowed_repository_is_served_without_blobs(hub, pr, tmp_path):
    with GitHub(Repo(tmp_path / "borrower", borrow=hub.repo.path)) as other:
        pull = other.open_pull(head=pr.head, base_commit=pr.base_tip)
        clone = fetch(other, tmp_path / "clone", "--filter=blob:none", "refs/pull/1/head")
    assert clone.resolve("FETCH_HEAD") == pull.head
    assert "blob" not in clone.git("cat-file", "--batch-all-objects", "--batch-check")


def test_the_builder_writes_every_kind_of_entry(tmp_path):
    repo = Repo(tmp_path / "origin")
    files = {'-a "é"\n': b"\xff", "link": Symlink("run"), "run": Executable("x"), "sub": Submodule("1" * 40)}
    repo.commit(files, date="2020-02-03")
    assert repo.git("ls-tree", "--format=%(objectmode)", "HEAD").split() == [
        "100644",
        "120000",
        "100755",
        "160000",
    ]
    assert repo.read('-a "é"\n') == b"\xff"
    assert git(repo.clone(tmp_path / "work"), "log", "--format=%cs") == "2020-02-03"


@pytest.mark.parametrize(
    ("content", "suggestion", "result"),
    [
        ("a\nb\nc\n", "```suggestion\nx\n```", b"a\nx\n"),
        ("a\r\nb\r\nc\r\n", "```suggestion\nx\ny\n```", b"a\r\nx\r\ny\r\n"),
        ("a\nb\nc", "````suggestion\n```\n````", b"a\n```"),
        ("a\nb\nc\n", "```suggestion\n```", b"a\n"),
    ],
)
def test_a_suggestion_replaces_its_whole_range(hub, content, suggestion, result):
    pull = hub.open_pull({"new": content})
    pull.review(comments=[inline(3, "new", start_line=2, body=f"Text\n\n{suggestion}")])
    assert pull.apply_suggestion(pull.threads[0]) == result


@pytest.mark.parametrize(
    ("fault", "status", "threads_left"),
    [
        (faults.answer(500), 500, []),
        (faults.html(), 502, []),
        (faults.rate_limit(429), 429, []),
        (faults.secondary_rate_limit(), 403, []),
        (faults.redirect(), 200, [1]),
        (faults.done_then(504), 504, [1]),
        (faults.body_only_review(), 422, [0]),
    ],
)
def test_a_fault_fires_once(hub, pr, fault, status, threads_left):
    hub.inject(fault, "POST .*/reviews$")
    assert review(hub, comments=[inline()]).status_code == status
    assert [len(posted.threads) for posted in pr.reviews] == threads_left
    assert review(hub).ok
    schemas.check_traffic(hub)


def test_connections_drop_and_hang_and_callbacks_run(hub, pr):
    hub.inject(faults.drop())
    hub.inject(faults.hang(), nth=2)
    hub.inject(faults.after(pr.close), nth=3)
    with pytest.raises(requests.ConnectionError):
        call(hub, "GET", "pulls/1")
    with pytest.raises(requests.Timeout):
        call(hub, "GET", "pulls/1", timeout=0.2)
    assert [call(hub, "GET", "pulls/1").json()["state"] for _ in range(2)] == ["open", "closed"]


def test_a_fork_gets_no_secrets_except_on_its_target(hub, tmp_path):
    fork = hub.open_pull({"b.py": "new\n"}, fork=True)
    for event, key, status in [(events.pull_request, "", 403), (events.pull_request_target, "key", 200)]:
        env = Job(hub, event(fork), tmp_path, gemini_api_key="key").env
        assert (env["INPUT_GEMINI_API_KEY"], review(hub, env["INPUT_GITHUB_TOKEN"]).status_code) == (
            key,
            status,
        )


def test_outputs_are_read_as_the_runner_reads_them():
    assert parse_outputs("a=1<<2\nb<<END\nx=y\n\nEND\n") == {"a": "1<<2", "b": "x=y\n"}
    for text in ("a=1\nstray\n", "a<<END\nx\n", "=1\n"):
        with pytest.raises(ValueError, match="Invalid"):
            parse_outputs(text)


def test_commands_are_found_as_the_runner_finds_them():
    log = "  ::error title=a%2Cb::x%0Ay\nsay ::warning::no\n"
    log += "::stop-commands::T\n::error::no\n::T::\nsay ##[group]z"
    assert workflow_commands(log) == [("error", "x\ny", {"title": "a,b"}), ("group", "z", {})]
