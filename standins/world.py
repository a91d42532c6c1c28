"""A repository on the GitHub stand-in, a scripted model, and the product's real entry points."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from pr_verdict import cli
from standins.github import Job, events, workflow_commands
from standins.reviewer import is_finding, is_verifying

ACTION = (sys.executable, "-I", "-m", "pr_verdict", "action")
APP = "".join(f"def step_{number}(items):\n    return items[{number}]\n\n\n" for number in range(12))
BASE_FILES = {"app.py": APP, "README.md": "# Widgets\n"}
CLEAN = {"app.py": APP.replace("items[1]\n", "items[1] + 1\n")}
BUGGY = {"app.py": APP.replace("items[1]\n", "bug(items)\n")}


@dataclass
class Done:
    code: int
    out: str
    err: str = ""
    job: Job = None

    @property
    def verdict(self):
        return self.job.outputs["verdict"]

    @property
    def issues(self):
        return json.loads(self.job.outputs["issues"] if self.job else self.out)

    @property
    def errors(self):
        return [command.message for command in workflow_commands(self.out) if command.name == "error"]


def run_cli(arguments, environ):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = cli.run([str(argument) for argument in arguments], environ)
    return Done(code, out.getvalue(), err.getvalue())


class World:
    def __init__(self, github, models, directory):
        self.github, self.models, self.directory = github, models, directory
        self.repo, self.reviewer = github.repo, models.respond
        # Of every later run. A summary's call races the finder's, so only the tests that ask for it have one.
        self.inputs = {"gemini_api_key": models.keys["GEMINI_API_KEY"], "summary": False}

    def job(self, event, **inputs):
        return Job(self.github, event, self.directory, env=self.models.env, **(self.inputs | inputs))

    def act(self, event, **inputs):
        """Runs the Action in this process."""
        return self.run(self.job(event, **inputs))

    def run(self, job):
        done = run_cli(["action"], job.env)
        assert "The run crashed." not in done.err, done.err  # it must not pass for an expected error
        return Done(done.code, done.out + done.err, job=job)

    def spawn(self, event, **inputs):
        """Runs the Action as the container does."""
        job = self.job(event, **inputs)
        done = job.run(*ACTION)
        return Done(done.returncode, done.stdout, job=job)

    def review(self, pull, **inputs):
        return self.act(events.pull_request(pull, "synchronize" if pull.heads[1:] else "opened"), **inputs)

    def reviewed(self, files, **fields):
        pull = self.github.open_pull(files, **fields)
        self.review(pull)
        self.models.calls.clear()
        return pull

    def say(self, pull, body, by=None, **inputs):
        return self.act(events.issue_comment(pull.comment(body, by=by)), **inputs)

    def reply(self, pull, thread, body, by=None, **inputs):
        return self.act(events.pull_request_review_comment(pull.reply(thread, body, by=by)), **inputs)

    @property
    def environ(self):
        return (
            self.models.env | self.models.keys | self.github.endpoints | {"GITHUB_TOKEN": self.github.token}
        )

    def cli(self, *arguments, **variables):
        return run_cli(arguments, self.environ | variables)

    def review_locally(self, files, *arguments):
        head = self.repo.commit(files, parent=self.repo.resolve("HEAD"))
        return self.cli("review", "--repo", self.repo.path, "--head", head, *arguments)

    @property
    def finder_calls(self):
        return [call for call in self.models.calls if is_finding(call)]

    @property
    def verifier_calls(self):
        return [call for call in self.models.calls if is_verifying(call)]
