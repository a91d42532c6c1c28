"""Reviews one case in each mode, and has the findings judged."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from benchmarks.quality import wording
from benchmarks.quality.cache import cached
from benchmarks.quality.cases import Case, Clones
from benchmarks.quality.digests import digest, digest_of_files
from benchmarks.quality.exchange import Exchange, NoReplyError, write_whole
from benchmarks.quality.judge import PROMPT_NAMES, Grades, judge, needs_grade
from benchmarks.quality.modes import Setup, run_mode
from benchmarks.quality.outcome import Outcome, Reported
from benchmarks.quality.pr_agent import PR_AGENT, run_pr_agent
from benchmarks.race.environments import PROJECT
from pr_verdict.models.usage import Meter

HERE = Path(__file__).parent
NOT_JUDGED = "not judged"
_GRADES = TypeAdapter(Grades)


@dataclass(frozen=True)
class Plan:
    """What is the same for every case."""

    clones: Clones
    modes: Sequence[str]
    setup: Setup
    exchange_folder: Path | None
    pr_agent_python: Path | None


@dataclass(frozen=True)
class Trial:
    case: Case
    outcomes: dict[str, Outcome]  # by mode
    grades: Grades
    waiting: dict[str, str]  # as in `Exchange`; the trial is complete when there is none

    def verdict(self, finding: Reported) -> str:
        grade = self.grades.get(finding.claim)
        return grade.verdict if grade else NOT_JUDGED

    def details(self) -> dict[str, object]:
        findings = []
        usage = {}
        for mode, outcome in self.outcomes.items():
            usage[mode] = asdict(outcome.usage) | {"rounds": outcome.rounds}
            for finding in outcome.findings:
                grade = self.grades.get(finding.claim)
                judged = {
                    "verdict": self.verdict(finding),
                    "judge": grade.explanation if grade else "",
                    "references": grade.references if grade else (),
                }
                findings.append({"mode": mode, **asdict(finding), **judged})
        return {"id": self.case.id, "kind": self.case.kind, "findings": findings, "usage": usage}


@cache
def code_digest() -> str:
    """Of the product, its prompts and this benchmark."""
    return digest_of_files(PROJECT / "src", PROJECT / "prompts", HERE)


def run_trial(case: Case, plan: Plan) -> Trial:
    """Every mode is tried even while a reply is missing, to export all that can be asked now."""
    exchange = Exchange(plan.exchange_folder) if plan.exchange_folder else None
    outcomes = {}
    for mode in plan.modes:
        with suppress(NoReplyError):
            outcomes[mode] = _outcome(case, mode, plan, exchange)
    grades: Grades = {}
    if len(outcomes) == len(plan.modes):  # one judge's call then serves them all
        findings = [finding for outcome in outcomes.values() for finding in outcome.findings]
        with suppress(NoReplyError):
            grades = _grades(case, findings, plan, exchange)
    return Trial(case, outcomes, grades, exchange.waiting if exchange else {})


def _outcome(case: Case, mode: str, plan: Plan, exchange: Exchange | None) -> Outcome:
    if mode == PR_AGENT:
        assert exchange and plan.pr_agent_python
        priced_as = plan.setup.model_names(PR_AGENT)[0]
        return run_pr_agent(case, plan.clones, plan.pr_agent_python, priced_as, exchange)

    def review(exchange: Exchange | None) -> Outcome:
        with plan.clones.open(case) as change:
            return run_mode(mode, change, plan.setup, exchange)

    if not exchange:
        return review(None)
    key = digest(mode, code_digest(), plan.setup.given, case.base, case.head, case.title)
    return cached(exchange, key, Outcome, review)


def _grades(case: Case, findings: Sequence[Reported], plan: Plan, exchange: Exchange | None) -> Grades:
    """The judge is asked only about the claims that it has never graded for this case."""
    file = _grades_file(case, exchange) if exchange else None
    grades = _GRADES.validate_json(file.read_bytes()) if file and file.exists() else {}
    claims = {finding.claim: finding for finding in findings if needs_grade(case, finding)}
    # In the order of their digests, which says nothing of their modes.
    new = [claims[claim] for claim in sorted(claims) if claim not in grades]
    if not new:
        return grades

    def ask(exchange: Exchange | None) -> Grades:
        model = plan.setup.model("judge", Meter(), exchange)
        with plan.clones.open(case) as change:
            return judge(case, change, plan.clones.path(case.repo), new, model)

    if not exchange or not file:
        return ask(None)
    grades |= cached(exchange, digest("judge", code_digest(), case, new), Grades, ask)
    write_whole(file, _GRADES.dump_json(grades, indent=1).decode())
    return grades


def _grades_file(case: Case, exchange: Exchange) -> Path:
    """A change to the case or to the judge's instructions starts a new file."""
    instructions = digest_of_files(wording.FOLDER / f"{PROMPT_NAMES[case.kind]}.system.jinja")
    name = digest(case.base, case.head, case.fix, case.golden, instructions)
    return exchange.folder / "grades" / f"{case.id.replace('/', '+')}-{name[:8]}.json"
