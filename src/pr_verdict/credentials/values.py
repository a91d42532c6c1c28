"""Tells a credential's value from code, a name or an address, which a reviewer must always see."""

import re

# Interpolations, calls, commands, paths, hosts and addresses.
MEANS_SOMETHING = re.compile(
    r"^[$%@*&<\[{(/~.\\=-]|\$[({]|[#%]\{|\{[{\w]*\}|%[sdv(]|\w\(.*\)|[(\[]$"
    r"|^\d{4}-\d\d-\d\d|://|&&|\|\||[;|].*[/$]|::|->"
    r"|^[\w.-]+(/[\w.-]+)*\.[a-z]{2,10}(:\d+)?(/.*)?$|^[\d.]+\.\d+(:\d+)?$"
)
HASHED_PASSWORD = re.compile(r"\$(2[aby]|argon2\w*|apr1|[156y])\$[\w$./+=,]{20,}$")
# What Django generates. Its brackets and dollars are chance.
RANDOM_SYMBOLS = re.compile(
    r"(django-insecure-)?(?=(.*?\d){3})(?!.*\$\([a-z]+\))[a-z0-9!@#$%^&*()_=+-]{45,55}"
)
WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
PLAIN_WORDS = re.compile(r"[A-Za-z_.:/-]+[.:!?]?")
NAMES_A_PASSWORD = re.compile(r"pass|pwd|secret", re.IGNORECASE)
KEYWORD = re.compile("string|required|optional|boolean|hidden|unknown|undefined|default|disabled", re.I)
STRONG_PASSWORD = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?=.*[!#@$%*^&])[\w!#@$%*^&-]{8,40}", re.ASCII)
LONG_KEY = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)[\w~.+/-]{28,}={0,2}|0x[0-9a-f]{64}", re.ASCII)
PHRASE = re.compile(r"[a-z0-9]+( [a-z0-9]+){1,7}")
COMMAND = re.compile(
    r"(sudo|rm|cat|curl|wget|nc|ssh|sh|bash|kill|chmod|git|npm|pip|drop|delete|select|import) "
)

MOST_SLASHES = 3
SHORTEST_WORD = 8
SHORTEST = {"secret": 12, "key": 24}
MEAN_WORD_OF_RANDOM_TEXT = 3.4  # letters or digits; a name's words are longer
NUMBER = re.compile(r"0x[0-9a-f]{1,16}[ul]*", re.IGNORECASE)
HEXADECIMAL = re.compile(r"(0x)?[0-9a-fA-F-]{16,}")


def is_credential(value: str, kind: str) -> bool:
    """People choose passwords, so nearly anything can be one. Under a vaguer name, it must look made up."""
    if HASHED_PASSWORD.match(value) or (RANDOM_SYMBOLS.fullmatch(value) and _is_random(value)):
        return True
    if _starts_by_chance(value):
        return True
    is_foreign_text = not value.isascii() and not any(map(str.isdigit, value))
    if is_foreign_text or MEANS_SOMETHING.search(value):
        return False
    if kind == "password":
        return not _is_a_name(value)
    if len(value) < SHORTEST[kind]:
        return False
    is_chosen = kind == "secret" and not PLAIN_WORDS.fullmatch(value) and _has_digits_inside(value)
    return is_chosen or _is_random(value)


def is_unmistakable(value: str) -> bool:
    """Whether a value looks like nothing but a password or a key, with no name to say so."""
    if MEANS_SOMETHING.search(value):
        return False
    return bool(STRONG_PASSWORD.fullmatch(value) or (LONG_KEY.fullmatch(value) and _is_random(value)))


def is_passphrase(value: str) -> bool:
    """A few plain words, which are neither a message about a password nor a command."""
    return bool(PHRASE.fullmatch(value)) and not NAMES_A_PASSWORD.search(value) and not COMMAND.match(value)


def is_made_up(word: str) -> bool:
    if NUMBER.fullmatch(word):
        return False
    return len(word) >= SHORTEST_WORD and word.isalnum() and _has_digits_inside(word) and _is_random(word)


def _starts_by_chance(value: str) -> bool:
    """A random value may begin as a path or a flag does."""
    return value[0] in "/@*&-~" and value.count("/") <= MOST_SLASHES and is_unmistakable(f"x{value}")


def _is_a_name(value: str) -> bool:
    if not PLAIN_WORDS.fullmatch(value) or _is_random(value):
        return False
    is_variable = "_" in value or "." in value or ":" in value
    return is_variable or value.istitle() or bool(KEYWORD.fullmatch(value) or NAMES_A_PASSWORD.search(value))


def _has_digits_inside(value: str) -> bool:
    """A name may end in a version, such as `oauth2` or `sha256`; it seldom has more digits than that."""
    return sum(map(str.isdigit, value)) >= 2 and any(map(str.isalpha, value)) and not value.isupper()


def _is_random(value: str) -> bool:
    if HEXADECIMAL.fullmatch(value):
        return True
    words = WORD.findall(value)
    return len(words) > 3 and sum(map(len, words)) / len(words) < MEAN_WORD_OF_RANDOM_TEXT
