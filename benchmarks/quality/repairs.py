"""Finds the later repairs whose messages read most like a finding. A repair may lie in any file."""

import math
import re
from collections import Counter
from pathlib import Path

from benchmarks.quality.patches import git

MOST_REPAIRS = 3
REPAIR = re.compile(r"\b(fix\w*|bug|regress\w*|revert\w*|crash\w*|broke\w*|leak\w*)\b", re.IGNORECASE)
WORD = re.compile(r"\w{3,}")


def repairs_like(clone: Path, head: str, text: str) -> list[str]:
    """The commits' ids, the best match first. The rarer a shared word, the more it counts."""
    log = git(clone, "log", "-z", "--no-merges", "--format=%H %B", f"{head}..HEAD")
    messages = {entry.partition(" ")[0]: entry.partition(" ")[2] for entry in log.split("\0")[:-1]}
    words = {commit: _words(message) for commit, message in messages.items()}
    uses = Counter(word for own in words.values() for word in own)
    wanted = _words(text)

    likeness = {}
    for commit, own in words.items():
        if own & wanted and REPAIR.search(messages[commit]):
            shared = math.fsum(math.log(len(words) / uses[word]) ** 2 for word in own & wanted)
            likeness[commit] = shared / math.sqrt(len(own))  # or the longest message would win
    return sorted(likeness, key=lambda commit: -likeness[commit])[:MOST_REPAIRS]


def _words(text: str) -> set[str]:
    return set(WORD.findall(text.lower()))
