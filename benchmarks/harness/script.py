"""The findings that the scripted model reports, in the same words to every tool."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.harness.changes import Change, File, Line
from standins.models import Call
from standins.reviewer import (
    candidate,
    claims_of,
    diff_of,
    is_answering,
    is_finding,
    is_summarising,
    is_verifying,
    ruling,
)

Shown = Mapping[str, set[str]]  # each file in a prompt, with its lines, stripped

WORDING = (
    (
        "A missing value reaches this line unchecked",
        "The earlier code returned before this point when the value was None, and the new path does not. "
        "A caller that relies on the default now gets an AttributeError here, in place of the documented "
        "fallback. It happens on the first request when the option is left unset.",
    ),
    (
        "State is left behind when this call raises",
        "If this line raises, the cleanup below it never runs, so the object stays registered and the next "
        "caller in the same thread sees stale state. The old version did the same work inside a try block "
        "with a finally clause. Any handler that fails will trigger it.",
    ),
    (
        "An empty result is treated as success",
        "This line now accepts an empty result, which the callers take to mean that the work was done. "
        "They go on with nothing loaded and fail later, far from the cause. It shows whenever the input "
        "exists but holds no entries, as in a freshly created project.",
    ),
)
VERIFIED = (
    "The quoted line is reached with no guard before it, and the caller shown passes the default in the "
    "ordinary case. The removed lines handled this, and nothing else in the change takes their place."
)
# The schema makes a model write every key, and writing takes time.
WEIGHED = {"look_up": [], "chance": 60, "priority": "P1"}
SUMMARY = (
    "This moves the handling of missing values out of the callers and into the function that they share, "
    "and changes the order in which cleanup runs. The public signatures stay as they were."
)
STATEMENT = re.compile(r" +(?:[\w.]+ = |return )([\w.]+)\(.*\)")  # a whole statement that makes a call


@dataclass(frozen=True)
class Defect:
    path: str
    line: int
    code: str
    symbol: str
    title: str
    explanation: str

    @property
    def fix(self) -> str:
        indent = self.code.removesuffix(self.code.lstrip())
        return f"{indent}if value is None:\n{indent}    return None\n{self.code}"

    @property
    def as_candidate(self) -> dict[str, object]:
        """`evidence` stays empty, as it must for a bug."""
        words = {"title": self.title, "description": self.explanation, "suggestion": self.fix}
        return candidate(f"{self.path}:{self.line}-{self.line}", self.code, look_up=[self.symbol], **words)


def choose_defects(change: Change) -> list[Defect]:
    """An added statement in each of the three most changed files that have one."""
    defects: list[Defect] = []
    for file in sorted(change.files(), key=lambda file: -len(file.changed)):
        if len(defects) < len(WORDING) and (line := _statement(change, file)):
            symbol = STATEMENT.findall(line.text)[0].rpartition(".")[2]
            defects.append(Defect(file.path, line.number, line.text, symbol, *WORDING[len(defects)]))
    return defects


def _statement(change: Change, file: File) -> Line | None:
    added = [line for line in file.changed if line.mark == "+" and STATEMENT.fullmatch(line.text)]
    if not added:
        return None
    times = Counter(map(str.strip, change.read(file.path).decode(errors="replace").split("\n")))
    return min(added, key=lambda line: times[line.text.strip()])


def in_sight(defects: Iterable[Defect], shown: Shown) -> list[Defect]:
    return [defect for defect in defects if defect.code.strip() in shown.get(defect.path, ())]


def shown_to_finder(call: Call) -> Shown:
    files = diff_of(call.prompt) if is_finding(call) else {}
    return {path: {line[1:].strip() for line in lines} for path, lines in files.items()}


def answer(call: Call, defects: Sequence[Defect]) -> list[dict[str, object]]:
    """The reply to one of our calls. The verifier confirms every claim."""
    if is_summarising(call):
        return [
            {"summary": SUMMARY, "places": [f"{each.path}:{each.line} - {each.title}" for each in defects]}
        ]
    if is_answering(call):
        return [{"answer": VERIFIED, "places": [f"{each.path}:{each.line}" for each in defects]}]
    if is_verifying(call):
        return [ruling(claim, explanation=VERIFIED, **WEIGHED) for claim in claims_of(call.prompt)]
    return [defect.as_candidate | _labels(call) for defect in in_sight(defects, shown_to_finder(call))]


def _labels(call: Call) -> dict[str, str]:
    """The first choice of each label that the schema asks for, such as a plan's `check`."""
    array = call.schema["properties"][call.wrapper] if call.wrapper else call.schema
    fields = array["items"]["properties"]
    return {name: fields[name]["enum"][0] for name in ("reason", "domain", "check") if name in fields}
