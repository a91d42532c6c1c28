"""A scripted model that reports a bug whenever its prompt shows one, and knows nothing else.

It is the yardstick for re-reviews: with it, a push must get the verdict of a full review. The bugs are:

    bug(7)                           any such call on an added line
    call_7 = helper_0(1)             added, while `helper_0` is shown to take two arguments, or to be renamed
    risky_7()                        added, while no `guard(risky_7)` is shown
    protect: false                   added, under `production:`
    slight(7)                        added; it is only worth a note
"""

import itertools
import re
from dataclasses import dataclass

from standins.reviewer import candidate, claims_of, is_verifying, ruling

BLOCK = re.compile(r"^<(diff|passed|edits|code)-(\w{8})>\n(.*?)^</\1-\2>", re.DOTALL | re.MULTILINE)
HEADING = re.compile(r"=== (\S+).*")
POSITION = re.compile(r"@ (\d+)|@@ -\d+ \+(\d+) @@.*")
NAME = re.compile(r"(?:bug|slight)\(\d+\)|call_\d+|risky_\d+|unprotected")


@dataclass(frozen=True)
class Line:
    path: str
    number: int
    text: str
    is_added: bool


def lines_shown(prompt):
    """Every line of the head that a prompt holds."""
    lines = []
    for kind, _, text in BLOCK.findall(prompt):
        path, number = "", 0
        for row in text.splitlines():
            if heading := HEADING.fullmatch(row):
                path = heading[1]
            elif position := POSITION.fullmatch(row):
                number = int(position[1] or position[2])
            elif kind == "code":
                lines.append(Line(path, number, row, is_added=False))
                number += 1
            elif not row.startswith(("-", "\\")):
                lines.append(Line(path, number, row[1:], is_added=row[:1] == "+" and kind != "edits"))
                number += 1
    return lines


def bugs_shown(prompt):
    """By name, the line of each bug."""
    lines = lines_shown(prompt)
    text = "\n".join(line.text for line in lines)
    bugs = {}
    for line in (line for line in lines if line.is_added):
        bugs |= dict.fromkeys(re.findall(r"(?:bug|slight)\(\d+\)", line.text), line)
        call = re.fullmatch(r"(call_\d+) = (\w+)\(1\)", line.text)
        if call and re.search(rf"def {call[2]}\(a, b\)|# was {call[2]}$", text, re.MULTILINE):
            bugs[call[1]] = line
        risky = re.fullmatch(r"(risky_\d+)\(\)", line.text)
        if risky and f"guard({risky[1]})" not in text:
            bugs[risky[1]] = line
        if line.text.strip() == "protect: false" and _stage_of(line, lines) == "production":
            bugs["unprotected"] = line
    return bugs


def _stage_of(line, lines):
    above = [other for other in lines if other.path == line.path and other.number < line.number]
    stages = [other for other in above if other.text.strip() in ("staging:", "production:")]
    return max(stages, key=lambda other: other.number).text.strip(" :") if stages else ""


class Observer:
    """Set `fault` and `faulty_role` to make the finder or the verifier fail."""

    def __init__(self):
        self.fault, self.faulty_role = None, ""
        self._wordings = itertools.count()

    def __call__(self, call):
        role = "verify" if is_verifying(call) else "find"
        if role == self.faulty_role:
            return self.fault
        return self._verify(call.prompt) if role == "verify" else self._find(call.prompt)

    def _find(self, prompt):
        """Like a real model, it words a finding anew each time."""
        found = []
        for name, line in bugs_shown(prompt).items():
            words = f"Wording {next(self._wordings)} of {name}"
            found.append(candidate(f"{line.path}:{line.number}", line.text, title=words, description=words))
        return found

    def _verify(self, prompt):
        bugs, first_of, rulings = bugs_shown(prompt), {}, []
        for claim in claims_of(prompt):
            name = NAME.search(claim.title)[0]
            score = 75 if name.startswith("slight") else 90
            is_set_aside = "set aside by the team" in claim.text
            if name in first_of and not is_set_aside:
                rulings.append(ruling(claim, "duplicate", score, duplicate_of=first_of[name]))
            elif name in bugs or is_set_aside:
                first_of.setdefault(name, claim.number)
                rulings.append(ruling(claim, severity=score))
            else:
                # Real models answer either way about a defect that is gone.
                is_fixed = claim.is_earlier and not claim.is_gone
                rulings.append(ruling(claim, "fixed" if is_fixed else "false_positive"))
        return rulings
