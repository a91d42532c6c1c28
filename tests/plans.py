"""A plan, and a scripted model that calls each of its lines with "assume" in it a blocker."""

from standins.reviewer import candidate, diff_of

ASSUMPTION = "2. We assume that `step_3` sorts its items."
SOUND = "# Faster steps\n\n## Steps\n1. Cache the result of `step_3`.\n"
FLAWED = f"{SOUND}{ASSUMPTION}\n"


def find_assumptions(call, **fields):
    blocker = {"reason": "plan", "check": "dependencies", "title": "The code does not sort"} | fields
    return [
        candidate(f"{path}:1", line[1:], **blocker)
        for path, lines in diff_of(call.prompt).items()
        for line in lines
        if line.startswith("+") and "assume" in line
    ]
