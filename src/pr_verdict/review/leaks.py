"""Makes a claim of each credential that the change adds, so that none depends on a finder noticing it."""

from collections.abc import Iterator, Sequence

from pr_verdict.credentials import MASK
from pr_verdict.repo.diff import FileChange
from pr_verdict.review.replies import Candidate, Proposal

SCANNER = "the credential scan"
MOST_A_FILE, MOST = 3, 15  # one is enough to stop a merge, and a file of fixtures may hold hundreds
LONGEST_QUOTE = 400
SCORE = 85


def added_credentials(files: Sequence[FileChange]) -> list[Proposal]:
    """Those that look real come first."""
    found = []
    for file in files:
        found += sorted(_in_file(file), key=lambda pair: pair[0])[:MOST_A_FILE]
    found.sort(key=lambda pair: pair[0])
    return [Proposal(candidate, SCANNER) for _, candidate in found[:MOST]]


def _in_file(file: FileChange) -> Iterator[tuple[bool, Candidate]]:
    """Each claim, after whether its credential looks like a placeholder."""
    numbers = set(file.added_credentials)
    last_key_line = -1
    for line in file.changed_lines if numbers else ():
        masks = list(MASK.finditer(line.text)) if line.new in numbers else []
        if not masks or not line.new:
            continue
        mask = min(masks, key=lambda each: each[2] != "real")
        if mask[1] == "private key":
            is_same_key, last_key_line = line.new == last_key_line + 1, line.new
            if is_same_key:
                continue
        candidate = Candidate(
            title=f"A credential is committed ({mask[1]})",
            description=(
                "This line puts a credential in the repository, where anyone who can read it or its history "
                "can use it. Unless it is a placeholder, a test fixture or public by design, revoke it "
                "and read the new one from the environment or a secret store."
            ),
            location=f"{file.path}:{line.new}",
            quote=line.text if len(line.text) <= LONGEST_QUOTE else mask[0],
            reason="bug",
            priority="P1",
            severity=SCORE,
        )
        yield mask[2] != "real", candidate
