"""The files of a pull request that changes at random. standins/observer.py says what counts as a bug."""

import copy
import itertools

SLOTS = ("left/a", "left/b", "left/c", "right/d")
LIBRARY, DEPLOYMENT = "left/library.py", "right/deploy.yml"
STAGES = ("staging", "production")
PADDING_LINES = 70  # with these in each file, a re-review has no room to show the whole change


def library(is_broken):
    return f"def shared_0({'a, b' if is_broken else 'a'}):\n    return a\n"


def deployment(unprotected=""):
    """Two blocks that look the same in a diff."""
    lines = ["stages:"]
    for stage in STAGES:
        protect = f"    protect: {'false' if stage == unprotected else 'true'}"
        lines += [f"  {stage}:", *(f"    above_{n}: 1" for n in range(4)), protect]
        lines += [f"    below_{n}: 1" for n in range(4)]
    return "\n".join(lines) + "\n"


def original(slot):
    return "".join(f"{slot[-1]}_setting_{number} = {number}\n" for number in range(8))


def base_files():
    return {f"{slot}.py": original(slot) for slot in SLOTS} | {
        LIBRARY: library(False),
        DEPLOYMENT: deployment(),
    }


class Draft:
    """Each slot is a file, with a path that may change and a list of statements added to it."""

    def __init__(self, is_large):
        self.is_large = is_large
        self.serial = itertools.count(1).__next__
        self.paths = {slot: f"{slot}.py" for slot in SLOTS}
        self.statements = {slot: [] for slot in SLOTS}
        self.unprotected = ""
        self._versions = []

    def add(self, slot, kind):
        number = self.serial()
        self.statements[slot].append(
            {
                "fine": f"fine({number})",
                "bug": f"bug({number})",
                "slight": f"slight({number})",
                "two bugs": f"bug({number}) + bug({self.serial()})",
                "call": f"call_{number} = helper_0(1)",
                "library call": f"call_{number} = shared_0(1)",
                "risky": f"risky_{number}()",
            }[kind]
        )

    def define_helper(self, slot, form):
        self._drop(lambda statement: statement.startswith("def "))
        header = {
            "sound": "def helper_0(a):",
            "two arguments": "def helper_0(a, b):",
            "renamed": "def assistant(a):  # was helper_0",
        }[form]
        self.statements[slot].append(f"{header}\n    return a")

    def guard(self, slot):
        risks = [text.removesuffix("()") for _, _, text in self.everything() if text.startswith("risky_")]
        self.statements[slot] += [f"guard({risk})" for risk in risks]

    def drop_guards(self):
        self._drop(lambda statement: statement.startswith("guard("))

    def edit(self, pick, how, other_slot):
        slot, index, text = self.everything()[pick % len(self.everything())]
        if how == "another bug" and text.startswith(("bug(", "fine(")):
            self.statements[slot][index] = f"{text} + bug({self.serial()})"
        elif how == "fix one":
            self.statements[slot][index] = text.replace("bug(", "fine(", 1)
        else:
            del self.statements[slot][index]
            if how == "move":
                self.statements[other_slot].insert(0, text)

    def rename(self, slot):
        self.paths[slot] = f"{slot}_{self.serial()}.py"

    def revert(self, steps):
        self.paths, self.statements, self.unprotected = copy.deepcopy(self._versions[-steps - 1 :][0])

    def clear(self, *slots):
        for slot in slots:
            self.paths[slot], self.statements[slot] = f"{slot}.py", []

    def everything(self):
        return [(slot, index, text) for slot in SLOTS for index, text in enumerate(self.statements[slot])]

    def commit(self):
        """The files as they now stand, with None for each path that one has had before."""
        self._versions.append(copy.deepcopy((self.paths, self.statements, self.unprotected)))
        files = {f"{slot}.py": None for slot in SLOTS}
        files |= {path: None for paths, _, _ in self._versions for path in paths.values()}
        for slot, statements in self.statements.items():
            padding = PADDING_LINES if self.is_large and statements else 0
            filler = [f"{slot[-1]}_filler_{number} = {number:030}" for number in range(padding)]
            files[self.paths[slot]] = original(slot) + "".join(f"{text}\n" for text in (*filler, *statements))
        return files | {DEPLOYMENT: deployment(self.unprotected)}

    def _drop(self, is_unwanted):
        for slot in SLOTS:
            self.statements[slot] = [text for text in self.statements[slot] if not is_unwanted(text)]
