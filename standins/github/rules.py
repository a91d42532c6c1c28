"""What GitHub refuses, in its own words."""

import re

from standins.github.anchors import anchor_error
from standins.github.wire import Refusal, inaccessible, invalid, unprocessable

LONGEST_BODY = 65_536
LONGEST_STATUS_DESCRIPTION = 140
TOO_LONG = f"Body is too long (maximum is {LONGEST_BODY} characters)"
ONE_PENDING = "User can only have one pending review per pull request"
STATES = {
    None: "PENDING",
    "COMMENT": "COMMENTED",
    "APPROVE": "APPROVED",
    "REQUEST_CHANGES": "CHANGES_REQUESTED",
}
COMMENT_FIELDS = {"path", "body", "line", "side", "start_line", "start_side", "position"}
REACTIONS = {"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}


def check_review(pull, token, review):
    event, body, comments = review.get("event"), review.get("body", ""), review.get("comments", [])
    commit = review.get("commit_id", pull.head)
    _check_review_fields(event, commit, comments)
    if not pull.ever_held(commit):
        raise unprocessable("The commitOID is not part of the pull request")
    _check_reviewer(pull, token, event)
    if not body.strip() and not comments and event in ("COMMENT", "REQUEST_CHANGES"):
        needs_comment = "Review You need to leave a comment indicating the requested changes."
        raise unprocessable("" if event == "COMMENT" else needs_comment)
    if any(len(text) > LONGEST_BODY for text in [body, *(comment["body"] for comment in comments)]):
        raise unprocessable(TOO_LONG)
    old_wording = pull.github.old_anchor_errors
    errors = [anchor_error(pull.diff(commit), comment, old_wording=old_wording) for comment in comments]
    if any(errors):
        raise unprocessable(" and ".join(dict.fromkeys(filter(None, errors))))


def _check_review_fields(event, commit, comments):
    if event not in STATES:
        raise unprocessable("Variable $event of type PullRequestReviewEvent was provided invalid value")
    if not re.fullmatch(r"[0-9a-f]{40}", commit):
        raise unprocessable("Variable $commitOID of type GitObjectID was provided invalid value")
    for comment in comments:
        kind = f"DraftPullRequestReview{'Thread' if 'line' in comment else 'Comment'}"
        if comment.keys() - COMMENT_FIELDS:
            raise unprocessable(f"Field is not defined on {kind}")
        if not comment.get("body") or None in comment.values():
            raise unprocessable(f"Variable $threads of type [{kind}] was provided invalid value")


def _check_reviewer(pull, token, event):
    if _has_pending_review(pull, token.account):
        raise unprocessable(ONE_PENDING)
    if token.account is pull.author and event in ("APPROVE", "REQUEST_CHANGES"):
        verb = "approve" if event == "APPROVE" else "request changes on"
        raise unprocessable(f"Review Can not {verb} your own pull request")
    if event == "APPROVE" and token.kind == "actions" and not pull.github.actions_may_approve:
        raise unprocessable("GitHub Actions is not permitted to approve pull requests.")


def _has_pending_review(pull, account):
    return any(review.state == "PENDING" and review.author is account for review in pull.reviews)


def check_dismissal(review, token, message):
    if not message:
        raise Refusal(422, 'Invalid request.\n\n"message" wasn\'t supplied.')
    if review.state not in ("APPROVED", "CHANGES_REQUESTED"):
        raise unprocessable(f"Can not dismiss a {review.state.lower()} pull request review")
    # What a protected branch answers is not documented, so both statuses are on offer.
    if review.pull.github.refuse_dismissals == 403:
        raise Refusal(403, inaccessible(token))
    if review.pull.github.refuse_dismissals or token.account.permission not in ("admin", "write"):
        raise unprocessable("Not authorized to dismiss this review")


def check_body(resource, body):
    if not body.strip():
        raise invalid(resource, "body", "Body cannot be blank")
    if len(body) > LONGEST_BODY:
        raise invalid(resource, "body", TOO_LONG)


def check_reply(parent, token, body):
    check_body("PullRequestReviewComment", body)
    if parent is not parent.thread.comments[0]:
        raise invalid("PullRequestReviewComment", "in_reply_to", "Replies to replies are not supported")
    if _has_pending_review(parent.pull, token.account):
        raise invalid("PullRequestReview", "user_id", ONE_PENDING)


def check_reaction(content):
    if content not in REACTIONS:
        raise invalid("Reaction", "content", "content is not included in the list")


def check_status(repo, sha, status):
    if repo.resolve(sha) != sha:
        raise Refusal(422, f"No commit found for SHA: {sha}")
    if status.get("state") not in ("error", "failure", "pending", "success"):
        raise invalid("Status", "state", "state is not included in the list")
    description = status.get("description") or ""
    if len(description) > LONGEST_STATUS_DESCRIPTION:
        raise invalid("Status", "description", "description is too long (maximum is 140 characters)")
    if any(ord(character) > 0xFFFF for character in description):
        raise invalid("Status", "description", "description doesn't accept 4-byte Unicode")
    if not (status.get("target_url") or "http://").startswith(("http://", "https://")):
        raise invalid("Status", "target_url", "target_url must use http(s) scheme")
