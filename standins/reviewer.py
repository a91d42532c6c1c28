"""A scripted model for the stand-in. It calls every added line with `bug(` in it a defect."""

import re
from dataclasses import dataclass


@dataclass
class Claim:
    number: int
    title: str
    text: str

    @property
    def is_earlier(self):
        return "From an earlier review" in self.text

    @property
    def is_gone(self):
        return "Checked against git now" in self.text


def is_verifying(call):
    return "claim" in call.fields


def is_summarising(call):
    return "summary" in call.fields


def is_answering(call):
    return "answer" in call.fields


def is_editing(call):
    return "old" in call.fields


def is_finding(call):
    return not any(is_other(call) for is_other in (is_verifying, is_summarising, is_answering, is_editing))


def diff_of(prompt):
    """Each path in a prompt's diff, with its lines."""
    diff = re.search(r"^<diff-(\w{8})>\n(.*?)^</diff-\1>", prompt, re.DOTALL | re.MULTILINE)[2]
    parts = re.split(r"(?:\A|(?<=\n))=== (.*)\n", diff)
    notes = r"( \((new|deleted|(renamed from|mode|a symlink|encoding|a notebook|only the).*?)\))+$"
    return {
        re.sub(notes, "", name): text.split("\n") for name, text in zip(parts[1::2], parts[2::2], strict=True)
    }


def claims_of(prompt):
    parts = re.split(r"^Claim (\d+): (.*)\n", prompt.partition("\n<claims-")[2], flags=re.MULTILINE)
    return [
        Claim(int(number), title, text) for number, title, text in zip(*[iter(parts[1:])] * 3, strict=True)
    ]


def candidate(location, quote, **fields):
    return {
        "description": f"`{quote.strip()[:60]}` fails when the list is empty.",
        "location": location,
        "quote": quote,
        "reason": "bug",
        "evidence": "",
        "look_up": [],
        "suggestion": "",
        "title": f"Breaks at {quote.strip()[:60]}",
        "priority": "P1",
        "severity": 90,
    } | fields


def ruling(claim, disposition="confirmed", severity=None, **fields):
    default = 90 if disposition == "confirmed" else 10
    return {
        "claim": claim.number,
        "explanation": f"The code shows that it is {disposition}.",
        "disposition": disposition,
        "duplicate_of": 0,
        "severity": default if severity is None else severity,
    } | fields


def find_marked(call):
    return [
        candidate(f"{path}:1", line[1:])
        for path, lines in diff_of(call.prompt).items()
        for line in lines
        if line.startswith("+") and "bug(" in line
    ]


def rule_by_quote(claim, call):
    return ruling(claim, "fixed" if claim.is_gone else "confirmed")


class Reviewer:
    """Set `find` to a list, a fault or a function of the call; `rule` to a function of claim and call."""

    def __init__(self):
        self.find = find_marked
        self.rule = rule_by_quote
        self.summarise = [{"summary": "It changes the code.", "places": []}]
        self.answer = [{"answer": "It is so.", "places": []}]
        self.edit = []
        self.verify = lambda call: [self.rule(claim, call) for claim in claims_of(call.prompt)]

    def __call__(self, call):
        response = self.verify if is_verifying(call) else self.find
        response = self.summarise if is_summarising(call) else response
        response = self.answer if is_answering(call) else response
        response = self.edit if is_editing(call) else response
        return response(call) if callable(response) else response
