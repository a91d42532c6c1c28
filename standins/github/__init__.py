"""A GitHub on loopback. It serves a real repository, and refuses what the real one refuses.

    repo = Repo(tmp_path / "origin")
    repo.commit({"app.py": "x = 1\\n"})
    with GitHub(repo, actions_may_approve=True) as github:
        pull = github.open_pull({"app.py": "x = 2\\n"})
        github.inject(faults.done_then(502), "POST .*/reviews$")

        job = Job(github, events.pull_request(pull), tmp_path, gemini_api_key="key")
        done = job.run(sys.executable, "-I", "-m", "pr_verdict", "action")

        assert job.outputs["verdict"] == "changes_requested"
        assert pull.decision == "blocked"
        assert [command.name for command in workflow_commands(done.stdout)] == ["notice"]

        pull.push({"app.py": pull.apply_suggestion(pull.threads[0])})
        reply = pull.reply(pull.threads[0], "Fixed.", by=github.person("reader", "read"))
        Job(github, events.pull_request_review_comment(reply), tmp_path)

`hub` and `pulls` hold what a test calls. `rules` and `anchors` decide what is refused. `server` carries
requests to `rest`, `graph` and `smart_http`. `events` and `runner` play the Actions runner.
"""

from standins.github import events, faults
from standins.github.hub import GitHub
from standins.github.runner import Job, parse_outputs, workflow_commands

__all__ = ["GitHub", "Job", "events", "faults", "parse_outputs", "workflow_commands"]
