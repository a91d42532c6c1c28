"""Pushes, rebases, replies, commands, faults and kills, in any order."""

import os
import re
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from pr_verdict.github.client import Client
from standins.github import GitHub, events, faults
from standins.models import FAULTS, ModelServer
from standins.repos import Repo
from standins.reviewer import Reviewer, candidate, diff_of, ruling
from standins.world import World

PATHS = ("a.py", "b.py", "c.py")
BUG = re.compile(r"bug\(\d+\)")
GITHUB_FAULTS = {
    "502": faults.answer(502),
    "done then 502": faults.done_then(502),
    "403": faults.refuse(403, "No"),
}
TROUBLE = st.one_of(
    st.none(),
    st.none(),
    st.tuples(st.just("kill"), st.integers(0, 6)),
    st.tuples(st.sampled_from(list(GITHUB_FAULTS)), st.integers(1, 9)),
    st.tuples(st.sampled_from(["find", "verify"]), st.just(0)),
)


class Killed(BaseException):
    pass


class PullRequestLife(RuleBasedStateMachine):
    """The model is perfect, and words each finding anew. So the right verdict is known at every step."""

    @initialize(may_approve=st.sampled_from([True, True, False]), has_bug=st.booleans())
    def open(self, may_approve, has_bug):
        self.stack, directory = ExitStack(), Path(tempfile.mkdtemp())
        self.stack.callback(shutil.rmtree, directory)
        repo = Repo(directory / "origin")
        repo.commit(dict.fromkeys(PATHS, "x = 0\n"))
        self.github = self.stack.enter_context(GitHub(repo, actions_may_approve=may_approve))
        self.world = World(self.github, self.stack.enter_context(ModelServer(Reviewer())), directory)
        self.world.reviewer.find, self.world.reviewer.rule = self.find, self.judge
        self.serial, self.files, self.lines_read = 0, {}, set()
        self.set_aside = set()  # bugs that a person may have dismissed
        self.waived, self.posted = set(), {}
        self.pull = self.github.open_pull(self.edit("a.py", has_bug))
        self.has_started = False  # a run for this head has come as far as withdrawing stale approvals
        self.run(events.pull_request(self.pull), None)

    def teardown(self):
        if hasattr(self, "stack"):
            with self.stack:
                self.review_undisturbed()

    def find(self, call):
        added = [
            (p, line[1:]) for p, lines in diff_of(call.prompt).items() for line in lines if line[:1] == "+"
        ]
        self.lines_read |= {line for _, line in added}
        wording = f"Wording {len(self.world.models.calls)} of"
        return [
            candidate(f"{path}:1", line, title=f"{wording} {line}", description=f"{wording} {line}")
            for path, line in added
            if BUG.search(line)
        ]

    def judge(self, claim, _):
        return ruling(claim, "confirmed" if BUG.search(claim.title)[0] in self.bugs else "fixed")

    @property
    def bugs(self):
        return set(BUG.findall("".join(self.files.values())))

    def edit(self, path, has_bug):
        """Rewrites a file with a line that never stood before, with or without a bug."""
        self.serial += 1
        self.files[path] = f"x = 0\n{'bug' if has_bug else 'fine'}({self.serial})\n"
        return {path: self.files[path]}

    def run(self, event, trouble):
        kind, position = trouble or ("", 0)
        reviewer, write_once, writes = self.world.reviewer, Client.write_once, []

        def write_until_killed(client, *arguments):
            if kind == "kill" and len(writes) >= position:
                raise Killed
            writes.append(arguments)
            return write_once(client, *arguments)

        if kind in GITHUB_FAULTS:
            self.github.inject(GITHUB_FAULTS[kind], nth=position)
        with ExitStack() as stack:
            stack.callback(self.github.injections.clear)
            stack.enter_context(suppress(Killed))
            stack.enter_context(mock.patch.object(Client, "write_once", write_until_killed))
            if kind in ("find", "verify"):
                stack.enter_context(mock.patch.object(reviewer, kind, FAULTS["daily_quota"]))
            done = self.world.act(event)
            is_review = event.name == "pull_request"
            self.has_started |= is_review and kind != "403"
            return done
        return None

    def moved(self, runs, trouble):
        self.has_started = False
        if runs:
            self.run(events.pull_request(self.pull, "synchronize"), trouble)

    @rule(
        path=st.sampled_from(PATHS),
        has_bug=st.booleans(),
        force=st.booleans(),
        runs=st.booleans(),
        trouble=TROUBLE,
    )
    def push(self, path, has_bug, force, runs, trouble):
        edited = self.edit(path, has_bug)
        if force:
            self.pull.force_push(self.world.repo.commit(self.files, parent=self.pull.base_tip))
        else:
            self.pull.push(edited)
        self.moved(runs or not trouble, trouble)

    @precondition(lambda self: self.pull.decision == "approved")
    @rule(has_bug=st.booleans(), trouble=TROUBLE.filter(bool))
    def push_over_an_approval(self, has_bug, trouble):
        self.push("a.py", has_bug, force=False, runs=True, trouble=trouble)

    @precondition(lambda self: self.bugs)
    @rule(trouble=TROUBLE)
    def fix_everything(self, trouble):
        self.pull.push({path: self.edit(path, has_bug=False)[path] for path in list(self.files)})
        self.moved(True, trouble)

    @precondition(lambda self: self.bugs)
    @rule(trouble=TROUBLE)
    def shift_the_lines(self, trouble):
        self.serial += 1
        self.files = {path: f"# {self.serial}\n{text}" for path, text in self.files.items()}
        self.pull.push(self.files)
        self.moved(True, trouble)

    @rule(by_merge=st.booleans(), trouble=TROUBLE)
    def catch_up_with_the_base(self, by_merge, trouble):
        self.serial += 1
        self.pull.move_base({"notes.txt": f"{self.serial}\n"})
        self.pull.merge_base_in() if by_merge else self.pull.rebase()
        self.moved(True, trouble)

    @rule(command=st.sampled_from(["review", "full"]), trouble=TROUBLE)
    def ask(self, command, trouble):
        self.run(events.issue_comment(self.pull.comment(f"/verdict {command}")), trouble)

    @precondition(lambda self: self.pull.threads)
    @rule(pick=st.integers(0, 9), what=st.sampled_from(["reply", "dismiss", "delete"]), trouble=TROUBLE)
    def in_a_thread(self, pick, what, trouble):
        thread = self.pull.threads[pick % len(self.pull.threads)]
        if what == "delete":
            self.pull.delete(thread.comments[0])
            return
        if what == "dismiss":
            self.set_aside |= {bug for c in thread.comments for bug in BUG.findall(c.body)} or self.bugs
        reply = self.pull.reply(thread, "/verdict dismiss Accepted" if what == "dismiss" else "Is that so?")
        self.run(events.pull_request_review_comment(reply), trouble)

    @precondition(lambda self: self.pull.decision == "blocked")
    @rule(by_button=st.booleans(), trouble=TROUBLE)
    def override(self, by_button, trouble):
        self.set_aside |= self.bugs
        self.waived.add(self.pull.head)
        if by_button:
            self.pull.dismiss(review := self.pull.standing[0])
            self.run(events.pull_request_review(review), trouble)
        else:
            self.run(events.issue_comment(self.pull.comment("/verdict override Accepted")), trouble)

    @rule()
    def review_undisturbed(self):
        done = self.run(events.pull_request(self.pull, "synchronize"), None)
        still_open = {BUG.search(issue["quote"])[0] for issue in done.issues}
        assert done.code == 0
        assert self.bugs - self.set_aside <= still_open <= self.bugs
        assert (self.pull.decision == "blocked") == bool(still_open), (
            "a block outlived its findings, or was lost"
        )
        assert self.pull.status.state == ("failure" if still_open else "success")

    @invariant()
    def no_approval_stands_on_a_commit_that_was_not_fully_reviewed(self):
        approvals = [review for review in self.pull.reviews if review.state == "APPROVED"]
        if self.has_started:
            assert all(review.commit == self.pull.head for review in approvals)
        if any(review.commit == self.pull.head for review in approvals):
            assert not self.bugs
            assert {line for text in self.files.values() for line in text.splitlines()} - {
                "x = 0"
            } <= self.lines_read

    @invariant()
    def only_a_person_lets_a_bug_pass(self):
        if self.pull.status and self.pull.status.state == "success" and self.pull.head not in self.waived:
            assert self.bugs <= self.set_aside

    @invariant()
    def no_finding_is_posted_twice(self):
        # Deleted comments count too, so this remembers each that it has seen.
        for thread in self.pull.threads:
            self.posted.setdefault(thread.id, BUG.findall(thread.body)[:1])
        bugs = [bug for found in self.posted.values() for bug in found]
        assert len(bugs) == len(set(bugs))


def test_a_pull_request_stays_right_in_any_order(loopback_only):
    lives = int(os.environ.get("PR_VERDICT_TEST_LIVES", "25"))
    run_state_machine_as_test(PullRequestLife, settings=settings(max_examples=lives, stateful_step_count=14))
