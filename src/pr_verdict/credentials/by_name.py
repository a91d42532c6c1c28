"""Credentials that can be told only by what they are called, such as the value in `DB_PASS = "…"`."""

import re
from collections.abc import Iterator

from pr_verdict.credentials.found import Credential
from pr_verdict.credentials.values import is_credential, is_made_up, is_passphrase, is_unmistakable

# A first, fast pass over the text in lower case. Every name below holds one of these.
HINT = re.compile(r"pass|pw|secret|token|key|cred|auth|bearer|sig=|salt|appid")
LONGEST_NAME = 60
NAME_START = re.compile(rf"[\w.-]{{0,{LONGEST_NAME}}}\Z", re.ASCII)
NAME_END = re.compile(rf"[\w.-]{{0,{LONGEST_NAME}}}", re.ASCII)
NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# These are tried on a name's words, in lower case with spaces between.
PASSWORD_NAME = re.compile(r"pass(word|wd|phrase)( \w+)?$|(\w |^|db|require|store|key|ssh)(pass|pwd|pw)$")
KINDS_OF_KEY = "api|access|account|private|priv|client|service|master|signing|encryption|license|app|db"
SECRET_WORDS = f"secret|token|credential|auth|authorization|bearer|salt|^sig|^appid|({KINDS_OF_KEY}) ?key"
SECRET_NAME = re.compile(rf"({SECRET_WORDS})s?( \w+){{0,2}}$")
KEY_NAME = re.compile(r"\w key$")
# What such a name holds is about a credential, and is not one.
ABOUT_A_CREDENTIAL = re.compile(
    r" (name|type|kind|id|ref|arn|file|path|dir|url|uri|endpoint|header|field|param|label|prompt|hint|text"
    r"|message|error|prefix|pattern|regex|format|length|env|var|method|mode|policy|scheme|class|algorithm"
    r"|version|address|hasher|encryption|strength|reset)s?$"
    r"|(proxy|cgi|wsgi|grpc|render|first|second|last) pass$"
    r"|(public|pub|cache|primary|foreign|sort|partition|page|idempotency) (key|token)"
)

SCHEME = r"(?:(?i:bearer|basic|token) )?"
QUOTED = rf"""(?:[bru@]{{1,2}}|L)?\\?(?P<quote>["'`]){SCHEME}(?P<value>[^\n"'`\\]{{6,400}})\\?(?P=quote)"""
# To a shell, `;` and `&` start a command. In a password that ends its line, what follows them is no word.
WITH_SEPARATORS = r"[\w!#%^*@+-]{1,100}(?:[;&](?=\w{0,100}\d[A-Za-z])[\w!#%^*@+-]{1,100}){1,5}(?=\r?$)"
BARE = (
    rf"""{SCHEME}(?P<value>{WITH_SEPARATORS}|[^\s"'`;&|<>,\\]{{6,400}}?)(?=[\s"'`;&|<>,\\]|}}?$|}}[\s"'])"""
)
CLOSE_NAME = r"""\\?["'`]?\]?"""
TYPE = r"(?:\s?:\s?[\w&'<>\[\]?| ]{1,30}?|\[\d*\]|\s(?:string|As String))?"
OPERATOR = r"(?::=|=>|<-|[!=]==?|\??=|:)"
QUOTED_LINKS = (
    rf"{CLOSE_NAME}{TYPE}[ \t]*{OPERATOR}\s{{0,40}}(?:\(\s{{0,40}})?",  # an assignment or a comparison
    r"""(?P<comma>["'],)\s{0,40}(?:default\s?=\s?)?""",  # a default, a header or a definition
    r"""["']?[)\]]?\s{1,40}(?:\|\||\?\?|\?:|or)\s{1,40}""",  # a fallback
    r"""["']\s{1,40}value[=:]\s?|["']?\s{1,40}value:\s""",  # a named entry
    r"""["']\s?\{[^{}]{0,120}default\s{1,20}=\s""",  # a variable in Terraform
    r"\(",  # a setter
    r"(?P<space>[ \t]{1,40})",  # a macro, a directive or a flag
)
QUOTED_VALUE = re.compile(f"(?:{'|'.join(QUOTED_LINKS)}){QUOTED}")
BARE_VALUE = re.compile(
    rf"""(?:["']?[ \t]*(?::-|[:?]?=|:|>)[ \t]*|\s{{1,40}}value:\s|[ \t]{{1,40}}){BARE}""", re.M
)
# In code, a value has no quotes inside a connection string, an address or a command line.
BEFORE_EMBEDDED = re.compile(r"""([;?&"'`]|--|["'`][^"'`\n]*=\S+ |(export|set|%env) )\Z""")
# A name and a value with only a space between them.
BEFORE_SPACED = re.compile(r"(^[ \t]*|\b(ENV|ARG|define|login \S+|set \S*) )\Z", re.M)
MORE_WORDS = re.compile(r",? [A-Za-z]+\b(?!=)")
LINE_END = re.compile(r"[ \t\r;]*+(#|$)", re.MULTILINE)
BEFORE_FIRST_ARGUMENT = re.compile(r"""\(\s*["']\Z""")


def named_credentials(text: str, lower: str, is_code: bool) -> Iterator[Credential]:
    """`lower` is the text in lower case."""
    position = 0
    while (hint := HINT.search(lower, position)) and (rest := NAME_END.match(text, hint.end())):
        position = rest.end()
        yield from _value_after(text, hint.start(), position, is_code)


def _value_after(text: str, hint: int, end: int, is_code: bool) -> Iterator[Credential]:
    """The value that follows a name, which has the hint in it and stops at `end`."""
    quoted = QUOTED_VALUE.match(text, end)
    match = quoted or BARE_VALUE.match(text, end)
    is_command = quoted and quoted["quote"] == "`" and not is_code
    if not match or is_command or not (first := NAME_START.search(text, max(0, hint - LONGEST_NAME), hint)):
        return
    name = text[first.start() : end]
    before = text[max(0, first.start() - LONGEST_NAME) : first.start()]
    if quoted:
        belongs = name.startswith("--") or _quoted_value_belongs(quoted, before)
    else:
        belongs = _bare_value_belongs(match, name, before, is_code)
    kind = _kind_of(name) if belongs else ""
    if kind == "password" and is_passphrase(match["value"]):
        yield Credential(match.start("value"), match["value"], kind)
    elif kind and " " in match["value"]:  # it may be a command, so only the words that say nothing are masked
        for word in re.finditer(r"\S+", match["value"]):
            if is_made_up(word[0]):
                yield Credential(match.start("value") + word.start(), word[0], kind)
    elif kind and is_credential(match["value"], kind):
        yield Credential(match.start("value"), match["value"], kind)


def _quoted_value_belongs(match: re.Match[str], before: str) -> bool:
    """In a list or a sentence, the string after a name is not its value."""
    if match["comma"]:
        return bool(BEFORE_FIRST_ARGUMENT.search(before))
    return not match["space"] or (match["quote"] != "`" and bool(BEFORE_SPACED.search(before)))


def _bare_value_belongs(match: re.Match[str], name: str, before: str, is_code: bool) -> bool:
    text, value = match.string, match["value"]
    link = text[match.start() : match.start("value")]
    is_sentence = value.isalpha() and not link.endswith("=") and MORE_WORDS.match(text, match.end())
    if is_sentence:
        return False
    if name.startswith("--") or name.lower() in ("bearer", "authorization"):
        return True
    if link.isspace():
        return not is_code and bool(LINE_END.match(text, match.end()) and BEFORE_SPACED.search(before))
    if not is_code or (link == "=" and BEFORE_EMBEDDED.search(before)):
        return True
    # In a comment or a long string. No variable has such a name.
    return is_unmistakable(value) or is_made_up(value)


def _kind_of(name: str) -> str:
    words = " ".join(NAME_WORD.findall(name)).lower()
    if ABOUT_A_CREDENTIAL.search(words):
        return ""
    if words.endswith(" hash"):  # it may hold a hash, or name an algorithm
        return "key" if PASSWORD_NAME.search(words) else ""
    if PASSWORD_NAME.search(words):
        return "password"
    if SECRET_NAME.search(words):
        return "secret"
    return "key" if KEY_NAME.search(words) else ""
