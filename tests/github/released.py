"""A pull request on which a release has posted, saved so that later code can be tried on it.

To save one, run this file with that release's `src` first on PYTHONPATH: python -m tests.github.released FILE
"""

import itertools
import json
import sys
import tempfile
from pathlib import Path

from standins.github import GitHub
from standins.models import ModelServer
from standins.repos import Repo
from standins.reviewer import Reviewer, candidate, ruling
from standins.world import BASE_FILES, BUGGY, World

RULE = "Never call bug in production."
OPENED = BUGGY | {"dismissed.py": "bug(2)\n", "fixed.py": "bug(3)\n", "withdrawn.py": "bug(4)\n"}
GUARD = {"guard.py": "assert fixed\n"}


def open_pull(world):
    world.repo.commit({"CLAUDE.md": f"{RULE}\n"})
    return world.github.open_pull(OPENED)


def live(world):
    """Leaves F1 open, F2 dismissed, F3 fixed in another file and F4 withdrawn. Then overrides F1."""
    pull = open_pull(world)
    world.reviewer.find = [
        candidate("app.py:6", "    return bug(items)", reason="CLAUDE.md", evidence=RULE),
        *(candidate(f"{path}:1", text.strip()) for path, text in OPENED.items() if path != "app.py"),
    ]
    world.review(pull)
    world.say(pull, "/verdict dismiss F2 Dead code")
    world.reviewer.rule = lambda claim, _: ruling(claim, "false_positive", explanation="`main` checks it.")
    world.reply(pull, pull.threads[3], "The caller checks it.", pull.author)
    pull.push(GUARD)
    world.reviewer.find = [
        candidate("app.py:6", "bug(items)", reason="CLAUDE.md", evidence=RULE, description="It injects SQL.")
    ]
    verdicts = {"Breaks at bug(3)": "fixed", "Breaks at bug(4)": "false_positive"}
    world.reviewer.rule = lambda claim, _: ruling(claim, verdicts.get(claim.title, "confirmed"))
    world.review(pull)
    blocked = saved(pull)
    world.say(pull, "/verdict override Shipping the hotfix")
    return {"blocked": blocked, "overridden": saved(pull)}


def saved(pull):
    posts = [*pull.reviews, *pull.comments]
    posts.sort(key=lambda post: post.created_at)
    return [_saved(pull, post) for post in posts]


def _saved(pull, post):
    entry = {
        "id": post.id,
        "by": post.author.login,
        "body": post.body.replace(pull.github.url, "https://github.com"),
    }
    if post in pull.comments:
        return entry
    comments = [
        {
            "id": comment.id,
            "path": comment.thread.path,
            "line": comment.thread.line,
            "body": comment.body.replace(pull.github.url, "https://github.com"),
        }
        for comment in pull.review_comments
        if comment.review is post
    ]
    return entry | {"state": post.state, "commit": post.commit, "comments": comments}


def restored(world, posts):
    """The pull request as it was saved. Commit ids are the same in every run."""
    pull = open_pull(world)
    pull.push(GUARD)
    for entry in posts:
        by = world.github.person(entry["by"])
        if "state" not in entry:
            pull.comment(entry["body"], by=by).id = entry["id"]
            continue
        threads = {thread.path: thread for thread in pull.threads}
        if entry["comments"] and entry["comments"][0]["path"] in threads:
            (comment,) = entry["comments"]
            post = pull.reply(threads[comment["path"]], comment["body"], by=by).review
        else:
            post = pull.review("COMMENT", entry["body"], entry["comments"], by=by, commit=entry["commit"])
        post.id, post.state = entry["id"], entry["state"]
        made = [comment for comment in pull.review_comments if comment.review is post]
        for comment, was in zip(made, entry["comments"], strict=True):
            comment.id = was["id"]
    world.github.new_id = itertools.count(max(entry["id"] for entry in posts) + 1_000).__next__
    return pull


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        repo = Repo(Path(directory, "origin"))
        repo.commit(BASE_FILES, "Start the project")
        with GitHub(repo, actions_may_approve=True) as github, ModelServer(Reviewer()) as models:
            lives = live(World(github, models, Path(directory)))
    Path(sys.argv[1]).write_text(json.dumps(lives, indent=1) + "\n")
