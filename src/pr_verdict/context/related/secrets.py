"""What is never sent as related code: files and lines that may hold a credential."""

import re
from dataclasses import replace

from pr_verdict.repo.diff import FileChange
from pr_verdict.repo.kinds import language_of
from pr_verdict.settings.secrets import MASK

_SECRET_FILE = re.compile(
    r"(^|/)(\.env(rc)?([._-][^/]*)?|[^/]*\.env(\.(?!\w*[jt]sx?$)[^/]*)?|id_(rsa|dsa|ecdsa|ed25519)[^/]*"
    r"|[._](netrc|npmrc|pypirc|pgpass|htpasswd|dockercfg|s3cfg|boto|git-credentials|vault-token)"
    r"|\.yarnrc(\.yml)?|\.my\.cnf|\.dev\.vars|auth\.json|wp-config\.php|[^/]*kubeconfig(\.ya?ml)?"
    r"|[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|gpg|asc|ovpn|tfvars|tfstate)(\.(json|backup|bak))?"
    r"|\.(ssh|aws|gnupg|kube)/.*|\.docker/config\.json)$",
    re.IGNORECASE,
)
# Such a name is a store of secrets if the file is data, and code that handles them if it is not.
_SECRET_WORD = re.compile(r"secret|credential|passw(or)?d|service[-_]?account|(api|private)[-_]?key", re.I)
_DATA_LANGUAGES = ("", "yaml")

_PRIVATE_KEY = re.compile(r"PRIVATE KEY( BLOCK)?-----[^-]{0,200}?[A-Za-z0-9+/]{40}")
_KNOWN_TOKEN = re.compile(
    r"\b(A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|gh[pousr]_\w{30}|github_pat_\w{30}|glpat-[\w-]{20}|xox[a-z]-[\w-]{10}"
    r"|sk-[\w-]{20}|[sr]k_live_\w{16}|npm_[A-Za-z0-9]{30}|hf_[A-Za-z0-9]{30}|pypi-Ag|eyJ[\w-]{10,}\.eyJ)"
    r"|://[^\s/:@]*:[^\s/@${%<]{3,}@|hooks\.slack\.com/services/|\b(Bearer|Basic) (?=\S*\d)[\w+/.=-]{16}"
)
_SECRET_NAME = (
    r"(passw(or)?d|passphrase|pwd|secret|credentials?|token|(api|access|private|secret|account).?key)"
)
_QUOTED_SECRET = re.compile(
    _SECRET_NAME + r"""["'\]]*\s*(:\s*[\w&]+\s*)?(:=|=>|[:=])\s*[bru]?["'][^\s"'${<][^"']{5,}["']"""
)
_BARE_SECRET = re.compile(_SECRET_NAME + r"""\s*[:=>]\s*[^\s"'${<]{6,}\s*($|[#;<])""")
_UNQUOTED_LANGUAGES = (*_DATA_LANGUAGES, "shell", "docker", "make")


def is_secret_path(path: str) -> bool:
    if _SECRET_FILE.search(path):
        return True
    return language_of(path) in _DATA_LANGUAGES and bool(_SECRET_WORD.search(path))


def holds_private_key(text: str) -> bool:
    return bool(_PRIVATE_KEY.search(text))


def without_secrets(file: FileChange) -> FileChange:
    """Holds a diff that is only context to the rules for related code."""
    if is_secret_path(file.path) or holds_private_key("\n".join(line.text for line in file.lines)):
        return replace(file, hunks=())
    language = language_of(file.path)
    hunks = []
    for hunk in file.hunks:
        lines = []
        for line in hunk.lines:
            lines.append(line._replace(text=MASK) if is_secret_line(line.text, language) else line)
        hunks.append(replace(hunk, lines=tuple(lines)))
    return replace(file, hunks=tuple(hunks))


def is_secret_line(line: str, language: str) -> bool:
    lower = line.lower()  # several times as fast as a pattern that ignores case
    if _KNOWN_TOKEN.search(line) or _QUOTED_SECRET.search(lower):
        return True
    return language in _UNQUOTED_LANGUAGES and bool(_BARE_SECRET.search(lower))
