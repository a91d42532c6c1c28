"""Pushes, rebases, replies, commands, faults, kills and rival runs, in any order.

The oracle is a fresh, full review of the same commit by the same model. After any life, the open findings
must be that review's, less what people set aside.
"""

import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

from hypothesis import seed, settings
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
from standins.observer import NAME, Observer
from standins.repos import Repo
from standins.world import World
from tests.flows.draft import LIBRARY, SLOTS, STAGES, Draft, base_files, library

ONE_JOB, TWO_JOBS = ({},), ({"exclude": "right/"}, {"exclude": "left/"})
GITHUB_FAULTS = {
    "502": faults.answer(502),
    "done then 502": faults.done_then(502),
    "403": faults.refuse(403, "No"),
}
SLOT = st.sampled_from(SLOTS)
STATEMENT = st.sampled_from(["fine", "bug", "slight", "two bugs", "call", "library call", "risky"])
HELPER = st.sampled_from(["sound", "two arguments", "renamed"])
TROUBLE = st.one_of(
    st.none(),
    st.tuples(st.sampled_from(["none", "none", "no run", "find", "verify"]), st.just(0)),
    st.tuples(st.just("kill"), st.integers(0, 4)),
    st.tuples(st.sampled_from(list(GITHUB_FAULTS)), st.integers(1, 9)),
    st.tuples(st.sampled_from(["rival review", "rival full"]), st.integers(2, 8)),
)


class Killed(BaseException):
    pass


def names(issues):
    return sorted(NAME.search(issue["title"])[0] for issue in issues)


class PullRequestLife(RuleBasedStateMachine):
    @initialize(
        may_approve=st.sampled_from([True, True, False]),
        jobs=st.sampled_from([ONE_JOB, ONE_JOB, TWO_JOBS]),
        is_large=st.booleans(),
        statements=st.lists(st.tuples(SLOT, STATEMENT), min_size=1, max_size=4),
        helper_in=SLOT,
        unprotected=st.sampled_from(["", "staging"]),
    )
    def open(self, may_approve, jobs, is_large, statements, helper_in, unprotected):
        self.stack, directory = ExitStack(), Path(tempfile.mkdtemp())
        self.stack.callback(shutil.rmtree, directory)
        repo = Repo(directory / "origin")
        repo.commit(base_files())
        self.github = self.stack.enter_context(GitHub(repo, actions_may_approve=may_approve))
        self.world = World(self.github, self.stack.enter_context(ModelServer(Observer())), directory)
        self.jobs = jobs
        self.full_reviews = {}  # by head
        self.set_aside = set()  # bugs that a person may have dismissed
        self.overridden = set()  # heads that a person may have let through
        self.started_on = ""  # the last head on which a run came as far as withdrawing stale approvals
        self.finished = set()  # each head with each job that has reviewed it

        self.draft = Draft(is_large)
        self.draft.unprotected = unprotected
        self.draft.define_helper(helper_in, "sound")
        for slot, kind in statements:
            self.draft.add(slot, kind)
        self.pull = self.github.open_pull(self.draft.commit())
        self.run_jobs(events.pull_request(self.pull), None)

    def teardown(self):
        if hasattr(self, "stack"):
            with self.stack:
                self.agrees_with_a_full_review()

    @property
    def bugs(self):
        """What a full review of the head finds, by each job."""
        head = self.pull.head
        if head not in self.full_reviews:
            found = set()
            for job in self.jobs:
                flags = [f"--{name}={value}" for name, value in job.items()]
                done = self.world.cli(
                    "review", "--repo", self.world.repo.path, "--head", head, "--format=json", *flags
                )
                found.update(names(done.issues))
            self.full_reviews[head] = found
        return self.full_reviews[head]

    def run_jobs(self, event, trouble):
        """The trouble strikes the first job. A rival is the last, which may be the same."""
        for job in self.jobs:
            done = self.run(event, job, trouble)
            trouble = trouble if trouble and trouble[0] == "no run" else None
        return done

    def run(self, event, job, trouble):
        kind, position = trouble or ("", 0)
        if kind == "no run":
            return None
        observer, write_once, writes = self.world.reviewer, Client.write_once, []

        def write_until_killed(client, *arguments):
            if len(writes) >= position:
                raise Killed
            writes.append(arguments)
            return write_once(client, *arguments)

        def rival():
            command = self.pull.comment(f"/verdict {kind.removeprefix('rival ')}")
            self.world.act(events.issue_comment(command), **self.jobs[-1])

        with ExitStack() as stack:
            stack.callback(self.github.injections.clear)
            stack.callback(setattr, observer, "faulty_role", "")
            stack.enter_context(suppress(Killed))
            if kind in GITHUB_FAULTS:
                self.github.inject(GITHUB_FAULTS[kind], nth=position)
            elif kind.startswith("rival"):
                self.github.inject(faults.before(rival), is_awaited, nth=position)
            elif kind == "kill":
                stack.enter_context(mock.patch.object(Client, "write_once", write_until_killed))
            observer.fault, observer.faulty_role = FAULTS["daily_quota"], kind
            done = self.world.act(event, **job)
            if event.name == "pull_request" and kind != "403":
                self.started_on = self.pull.head
            if event.name == "pull_request" and not done.code:
                self.finished.add((self.pull.head, str(job)))
            return done
        return None

    def push(self, trouble, force=False):
        files = self.draft.commit()
        if force:
            self.pull.force_push(self.world.repo.commit(files, parent=self.pull.base_tip))
        else:
            self.pull.push(files)
        self.run_jobs(events.pull_request(self.pull, "synchronize"), trouble)

    @rule(slot=SLOT, kind=STATEMENT, force=st.booleans(), trouble=TROUBLE)
    def add_a_statement(self, slot, kind, force, trouble):
        self.draft.add(slot, kind)
        self.push(trouble, force)

    @rule(slot=SLOT, form=HELPER, trouble=TROUBLE)
    def change_what_another_file_calls(self, slot, form, trouble):
        self.draft.define_helper(slot, form)
        self.push(trouble)

    @precondition(lambda self: any(text.startswith("risky") for *_, text in self.draft.everything()))
    @rule(slot=SLOT, trouble=TROUBLE)
    def add_or_drop_guards(self, slot, trouble):
        if any(text.startswith("guard") for *_, text in self.draft.everything()):
            self.draft.drop_guards()
        else:
            self.draft.guard(slot)
        self.push(trouble)

    @precondition(lambda self: self.draft.everything())
    @rule(
        pick=st.integers(0, 9),
        how=st.sampled_from(["another bug", "fix one", "move", "delete"]),
        other_slot=SLOT,
        trouble=TROUBLE,
    )
    def edit_a_statement(self, pick, how, other_slot, trouble):
        self.draft.edit(pick, how, other_slot)
        self.push(trouble)

    @rule(stage=st.sampled_from(STAGES), trouble=TROUBLE)
    def move_an_edit_to_a_block_that_looks_the_same(self, stage, trouble):
        self.draft.unprotected = stage
        self.push(trouble)

    @rule(slot=SLOT, trouble=TROUBLE)
    def rename_a_file(self, slot, trouble):
        self.draft.rename(slot)
        self.push(trouble)

    @rule(slots=st.sampled_from([SLOTS, SLOTS[:1], SLOTS[1:2], SLOTS[2:]]), trouble=TROUBLE)
    def take_files_out_of_the_change(self, slots, trouble):
        self.draft.clear(*slots)
        self.push(trouble)

    @rule(steps=st.integers(1, 3), trouble=TROUBLE)
    def revert(self, steps, trouble):
        self.draft.revert(steps)
        self.push(trouble)

    @rule(is_broken=st.booleans(), by_merge=st.booleans(), trouble=TROUBLE)
    def catch_up_with_the_base(self, is_broken, by_merge, trouble):
        self.pull.move_base({"notes.txt": f"{self.draft.serial()}\n", LIBRARY: library(is_broken)})
        if by_merge:
            self.pull.merge_base_in()
            self.run_jobs(events.pull_request(self.pull, "synchronize"), trouble)
        else:
            self.push(trouble, force=True)

    @rule(command=st.sampled_from(["review", "full"]), trouble=TROUBLE)
    def ask(self, command, trouble):
        self.run_jobs(events.issue_comment(self.pull.comment(f"/verdict {command}")), trouble)

    @precondition(lambda self: self.pull.threads)
    @rule(pick=st.integers(0, 9), what=st.sampled_from(["reply", "dismiss", "delete"]), trouble=TROUBLE)
    def in_a_thread(self, pick, what, trouble):
        thread = self.pull.threads[pick % len(self.pull.threads)]
        if what == "delete":
            self.pull.delete(thread.comments[0])
            return
        if what == "dismiss":
            heading = NAME.search(thread.body)
            self.set_aside |= {heading[0]} if heading else self.ever_posted()
        reply = self.pull.reply(thread, "/verdict dismiss Accepted" if what == "dismiss" else "Is that so?")
        self.run_jobs(events.pull_request_review_comment(reply), trouble)

    @precondition(lambda self: self.pull.decision == "blocked")
    @rule(by_button=st.booleans(), trouble=TROUBLE)
    def override(self, by_button, trouble):
        self.set_aside |= self.ever_posted()
        self.overridden.add(self.pull.head)
        if by_button:
            self.pull.dismiss(review := self.pull.standing[0])
            self.run_jobs(events.pull_request_review(review), trouble)
        else:
            self.run_jobs(events.issue_comment(self.pull.comment("/verdict override Accepted")), trouble)

    def ever_posted(self):
        return {name for review in self.pull.reviews for name in NAME.findall(review.body.replace("\\", ""))}

    def agrees_with_a_full_review(self):
        done = self.run_jobs(events.pull_request(self.pull, "synchronize"), None)
        still_open = names(done.issues)
        assert done.code == 0
        assert self.bugs - self.set_aside <= set(still_open), "a bug that a full review finds is not open"
        assert set(still_open) <= self.bugs, "a finding is open that a full review does not find"
        assert len(still_open) == len(set(still_open)), "one defect is open twice"
        assert (self.pull.decision == "blocked") == bool(still_open), (
            "a block is lost, or outlives its findings"
        )
        assert self.pull.status.state == ("failure" if still_open else "success")

    @invariant()
    def no_approval_outlasts_its_commit(self):
        if self.started_on == self.pull.head:
            approvals = [review for review in self.pull.reviews if review.state == "APPROVED"]
            assert all(review.commit == self.pull.head for review in approvals)

    @invariant()
    def only_a_person_lets_a_bug_pass(self):
        head, status = self.pull.head, self.pull.status
        # Of two jobs, each vouches only for its own files.
        is_whole = len(self.jobs) == 1 or all((head, str(job)) in self.finished for job in self.jobs)
        if is_whole and status and status.state == "success" and head not in self.overridden:
            assert self.bugs <= self.set_aside, "the status is green over a bug"
        if is_whole and self.pull.decision == "approved" and self.pull.standing[0].commit == head:
            assert not self.bugs, "a bug is approved"


def is_awaited(request):
    """Whether the run stands still until this request is answered, so that a rival can run inside it."""
    return request.kind == "graphql" or request.is_write


def test_a_pull_request_stays_right_in_any_order(loopback_only):
    lives = int(os.environ.get("PR_VERDICT_TEST_LIVES", "25"))
    life = seed(int(os.environ.get("PR_VERDICT_TEST_SEED", "0")))(PullRequestLife)
    run_state_machine_as_test(life, settings=settings(max_examples=lives, stateful_step_count=8))
