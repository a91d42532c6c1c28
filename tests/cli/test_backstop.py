"""A run that is stuck, killed or broken still ends, and says so."""

import os
import signal
import sys

import pytest

from standins.github import events, workflow_commands
from standins.models import FAULTS
from standins.world import CLEAN
from tests import installed

# The real entry point, with a fault in the place of the review.
PROGRAM = """
import os, re, signal
from concurrent.futures import ThreadPoolExecutor
from pr_verdict import cli
from pr_verdict.cli import backstop
from pr_verdict.review import pipeline

def stuck(*_):
    re.match(r"(a+)+$", "a" * 99 + "b")  # no other thread can run meanwhile

def stuck_in_a_thread(*_):
    ThreadPoolExecutor().submit(stuck).result()

def killed(*_):
    os.kill(os.getpid(), signal.SIGKILL)

def broken(*_):
    raise KeyError(os.environ["INPUT_GEMINI_API_KEY"])

backstop.GRACE_SECONDS = 4 - 900  # stops it after 4 s of the default timeout
pipeline.plan_work = %s
cli.main()
"""


def run(world, event, fault, *arguments):
    job = world.job(event)
    job.env |= world.environ | {"TMPDIR": job.env["RUNNER_TEMP"]}
    done = job.run(sys.executable, "-c", PROGRAM % fault, *arguments)
    assert list((job.directory / "temp").iterdir()) == []
    assert world.inputs["gemini_api_key"] not in done.stdout
    return job, done


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("stuck", "still working after timeout (900 s)"),
        ("stuck_in_a_thread", "still working after timeout (900 s)"),
        ("killed", "killed by signal 9"),
        ("broken", "crashed with KeyError"),
    ],
)
def test_the_action_sets_the_error_status_and_writes_its_outputs(world, fault, cause):
    pull = world.github.open_pull(CLEAN)
    job, done = run(world, events.pull_request(pull), fault, "action")
    (error,) = (command.message for command in workflow_commands(done.stdout))
    assert (done.returncode, cause in error, cause.split()[0] in job.summary) == (1, True, True)
    assert job.outputs == {"verdict": "error", "issues": "[]", "review_url": ""}
    assert (pull.status.state, pull.reviews) == ("error", [])


def test_a_review_that_a_comment_asked_for_is_marked_too(world):
    pull = world.github.open_pull(CLEAN)
    run(world, events.issue_comment(pull.comment("/verdict review")), "killed", "action")
    assert pull.status.state == "error"


def test_an_override_outlasts_it(world):
    pull = world.github.open_pull(CLEAN)
    world.say(pull, "/verdict override It is too large to review.")
    run(world, events.pull_request(pull), "killed", "action")
    assert pull.status.state == "success"


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_one_signal_ends_both_processes_and_leaves_nothing(world, send, number):
    temporary = world.directory / "temporary"
    temporary.mkdir()
    world.reviewer.find = lambda call: send(process.pid, number) or FAULTS["hang"]
    options = {
        "env": installed.environment(world, TMPDIR=str(temporary)),
        "start_new_session": True,
        "preexec_fn": lambda: signal.signal(number, signal.SIG_DFL),
    }
    with installed.start(world, "review", world.github.open_pull(CLEAN).url, **options) as process:
        _, err = process.communicate(timeout=installed.PATIENCE)
    assert (process.returncode, "Traceback" in err, list(temporary.iterdir())) == (130, False, [])


def test_the_command_line_says_where_it_was_stuck(world):
    pull = world.github.open_pull(CLEAN)
    arguments = ["review", pull.url, "--post", "--verbose"]
    _, done = run(world, events.pull_request(pull), "stuck_in_a_thread", *arguments)
    assert (done.returncode, "still working" in done.stdout, "in stuck" in done.stdout) == (2, True, True)
    assert pull.status.state == "error"
