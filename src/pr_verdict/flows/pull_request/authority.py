"""Who may set a finding aside, by `may_override`."""

from pr_verdict.flows.pull_request.session import Session
from pr_verdict.github.pull import Pull
from pr_verdict.settings.parsing import BrokenSettingsError
from pr_verdict.settings.values import NOT_AUTHOR, WRITERS
from pr_verdict.text import first_few

LOGINS_NAMED = 10


def why_not_allowed(session: Session, pull: Pull, login: str) -> str:
    """Empty if this person, who can write, may. An input can only tighten the file's rule."""
    rules = [session.settings.posting.may_override]
    try:
        rules.append(session.settings_file(pull).posting.may_override)
    except BrokenSettingsError:
        if not session.is_admin(login):
            return "while the settings file is broken, only an admin can"
    for rule in rules:
        if rule == (NOT_AUTHOR,) and login.lower() == pull.author.lower():
            return "`may_override` leaves that to someone other than the author"
        if rule not in ((WRITERS,), (NOT_AUTHOR,)) and login.lower() not in rule:
            return f"`may_override` leaves that to {first_few([f'`{name}`' for name in rule], LOGINS_NAMED)}"
    return ""
