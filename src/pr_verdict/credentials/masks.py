"""Puts a mask in place of each credential. Every line keeps its number."""

import re
from collections.abc import Mapping, Sequence

from pr_verdict.credentials.by_name import named_credentials
from pr_verdict.credentials.by_position import positional_credentials
from pr_verdict.credentials.by_shape import private_keys, tokens
from pr_verdict.credentials.found import Credential

MASK = re.compile(r"\[masked ([^\],\n]{1,40}), \d+ characters, looks (real|like a placeholder)\]")


def credentials_in(text: str, *, is_code: bool = False) -> list[Credential]:
    """In order, with no two overlapping. In code, a word with no quotes is a name and never a value."""
    lower = text.replace("İ", "I").lower()  # its lower case is longer, and would shift every position
    found = [*private_keys(text), *tokens(text), *named_credentials(text, lower, is_code)]
    found += positional_credentials(text, lower)
    found.sort(key=lambda credential: (credential.start, -credential.end))
    apart: list[Credential] = []
    for credential in found:
        if not apart or credential.start >= apart[-1].end:
            apart.append(credential)
    return apart


def with_masks(text: str, credentials: Sequence[Credential]) -> str:
    parts, position = [], 0
    for credential in credentials:
        parts += [text[position : credential.start], credential.mask]
        position = credential.end
    return "".join([*parts, text[position:]])


def masked(text: str, *, is_code: bool = False) -> str:
    return with_masks(text, credentials_in(text, is_code=is_code))


def mask_all(texts: Mapping[str, str], *, is_code: bool) -> dict[str, str]:
    """Masks texts about one thing. Prose may repeat a quoted password, with nothing to mark it as one."""
    found = [credential for text in texts.values() for credential in credentials_in(text, is_code=is_code)]
    safe = dict(texts)
    for name, text in texts.items() if found else ():
        text = masked(text, is_code=is_code)
        for credential in found:
            # A word such as `postgres` may be the password, and also the name of much else.
            if not (credential.value.isalpha() and credential.value.islower()):
                text = text.replace(credential.value, credential.mask)
        safe[name] = text
    return safe
