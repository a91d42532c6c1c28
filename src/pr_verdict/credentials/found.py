"""A credential, and where it stands in a text."""

import re
from typing import NamedTuple

PLACEHOLDER_WORDS = re.compile(
    r"example|sample|dummy|fake|mock|test|demo|placeholder|change.?(me|it|this)|replace|your|redacted|secret"
    r"|passw|foo.?bar|xxxx|0000|1234|abcd",
    re.IGNORECASE,
)
FEWEST_DISTINCT_CHARACTERS = 5


class Credential(NamedTuple):
    start: int
    value: str  # never holds a line break
    kind: str

    @property
    def end(self) -> int:
        return self.start + len(self.value)

    @property
    def is_placeholder(self) -> bool:
        return bool(PLACEHOLDER_WORDS.search(self.value)) or len(set(self.value)) < FEWEST_DISTINCT_CHARACTERS

    @property
    def mask(self) -> str:
        looks = "like a placeholder" if self.is_placeholder else "real"
        return f"[masked {self.kind}, {len(self.value)} characters, looks {looks}]"
