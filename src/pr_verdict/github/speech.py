"""What a reply under a finding is for. A reply that is not plainly a question or a yes is an objection."""

import re
from dataclasses import dataclass

# Code and addresses hold question marks and words that are not the writer's own.
CODE = re.compile(r"```.*?```|`[^`\n]*`|https?://\S*[^\s?.,!]", re.DOTALL)
SENTENCE = re.compile(r"(?:[^.!?。？؟！\n]|\.(?=\w))+[.!?。？؟！]*|[?？؟]+")
CLAUSE_BREAK = re.compile(r"[,;]| [-–—] |[.!]+$")
MENTION = re.compile(r"\s*@([\w-]+)(?:\[bot\])?[\s,:]*")
OWN_NAMES = ("pr-verdict", "verdict", "github-actions")

QUESTION = re.compile(
    r"[?？؟]|^(please )?(explain|elaborate|clarify|show me)\b|^(can|could) you\b|^wdym\b|^let me know\b"
    r"|^(how|why|what|where)(['’]s| do| does| is| would| should)\b"
    r"|\b(don['’]t understand|not sure i follow)\b"
)
# Words that deny, or that give a reason. They make an objection of a question, too.
ARGUMENT = re.compile(
    r"n['’]t\b|\b(not|never|already|but|however|though|except|unless|wrong|false|really|given|since|because"
    r"|when (we|i|it|the)|what about|did you)\b"
)
COURTESY = r"thanks?( you| a lot)?( for .*)?|thx|ty|cheers|oops|ah|oh|hi|hey|my bad"
ASSENT = (
    r"ok(ay)?|yes|yep|yeah|right|true|ack|indeed|:?\+1:?|(good|nice|great) (catch|point|find|spot)"
    r"|you(['’]| a)re (\w+ )?right|(i )?agreed?|makes sense"
)
PROMISE = (
    r"((i|we)['’]ll|((i|we) )?will|let me) (fix|do|add|address|change|update|handle|push(?! back))\b.*"
    r"|on it|fixing( .*)?"
)
DEED = (
    r"(fixed|addressed|updated|done)( it| now)?( in (commit )?([0-9a-f]{7,40}|the (last|latest|next) \w+))?"
    r"|(i|we)(['’]ve| have)? (added|fixed|pushed|updated|changed) .*|(added|pushed) an? .*"
)
AGREEMENT = re.compile(f"|{COURTESY}|{ASSENT}|{PROMISE}|{DEED}")


@dataclass(frozen=True)
class Speech:
    asks: bool  # the bot, and so is owed an answer
    objects: bool  # and so goes to the verifier


def speech_in(body: str, bot: str) -> Speech:
    text = CODE.sub("code", _without_quotes(body)).lower()
    mention = MENTION.match(text)
    is_to_bot = not mention or mention[1] in (*OWN_NAMES, bot.lower().removesuffix("[bot]"))
    sentences = [each.strip() for each in SENTENCE.findall(text[mention.end() :] if mention else text)]
    questions = [sentence for sentence in sentences if QUESTION.search(sentence)]
    claims = [sentence for sentence in sentences if sentence not in questions and not _agrees(sentence)]
    return Speech(asks=is_to_bot and bool(questions), objects=bool(claims or ARGUMENT.search(text)))


def _without_quotes(body: str) -> str:
    return "\n".join(line for line in body.splitlines() if not line.lstrip().startswith(">"))


def _agrees(sentence: str) -> bool:
    clauses = [clause.strip().rstrip("👍🙏 ") for clause in CLAUSE_BREAK.split(sentence)]
    return all(map(AGREEMENT.fullmatch, clauses))
