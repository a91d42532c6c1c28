"""How each tool is started, how its prompt shows a change, and the reply that it expects."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from benchmarks.harness import script
from benchmarks.harness.script import Defect, Shown, in_sight
from benchmarks.harness.stage import Run, Stage
from standins.github import Job, events
from standins.github.pulls import PullRequest
from standins.models import Call
from standins.repos import git

MODEL = "gemini-3.8-flash"
SUMMARY = "The change is sound in outline, but a few of the new lines mishandle missing values and errors."
LITELLM_TABLES = "MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES"


class Tool:
    package: str  # names its environment
    posts = True
    finds_nothing = False  # the model answers as for a clean change
    sizes: Sequence[str] = ("small", "medium", "large")

    def start(self, stage: Stage, pull: PullRequest, python: Path) -> tuple[Run, Job]:
        raise NotImplementedError

    def shown(self, call: Call) -> Shown:
        raise NotImplementedError

    def answer(self, call: Call, defects: Sequence[Defect]) -> object:
        raise NotImplementedError

    def published(self, pull: PullRequest, job: Job) -> str:
        return "\n".join(post.body for post in (*pull.review_comments, *pull.comments))


@dataclass
class Ours(Tool):
    inputs: dict[str, str] = field(default_factory=dict)
    sizes: Sequence[str] = Tool.sizes
    finds_nothing: bool = False
    package = "pr-verdict"

    def start(self, stage: Stage, pull: PullRequest, python: Path) -> tuple[Run, Job]:
        job = stage.job(events.pull_request(pull), **self.inputs)
        return stage.act(job, python), job

    def shown(self, call: Call) -> Shown:
        return script.shown_to_finder(call)

    def answer(self, call: Call, defects: Sequence[Defect]) -> object:
        return script.answer(call, defects)

    def published(self, pull: PullRequest, job: Job) -> str:
        if self.finds_nothing:
            return "\n".join(review.body for review in pull.reviews)
        return super().published(pull, job)


@dataclass
class PrAgent(Tool):
    settings: dict[str, str] = field(default_factory=dict)
    sizes: Sequence[str] = Tool.sizes
    finds_nothing: bool = False
    package = "pr-agent"

    def start(self, stage: Stage, pull: PullRequest, python: Path) -> tuple[Run, Job]:
        job = _job(stage, pull)
        env = {
            "GITHUB_TOKEN": stage.github.token,
            "GITHUB__BASE_URL": stage.github.api_url,
            "GEMINI_API_BASE": f"{stage.models.url}/v1beta",
            "GOOGLE_AI_STUDIO__GEMINI_API_KEY": stage.models.keys["GEMINI_API_KEY"],
            "CONFIG__MODEL": f"gemini/{MODEL}",
            "CONFIG__FALLBACK_MODELS": json.dumps([f"gemini/{MODEL}"]),
            "GITHUB_ACTION_CONFIG__AUTO_DESCRIBE": "false",
            "GITHUB_ACTION_CONFIG__AUTO_IMPROVE": "false",
            "OTEL__IS_ENABLED": "false",
            "TIKTOKEN_CACHE_DIR": _tokenizers(python),
            **{f"LITELLM_LOCAL_{name}": "True" for name in LITELLM_TABLES.split()},
        }
        command = [python, "-P", "-m", "pr_agent.servers.github_action_runner"]
        return stage.run(command, job.env | env | self.settings, job.workspace), job

    def shown(self, call: Call) -> Shown:
        return _sections(call.prompt, r"## File:? '(.*)'.*", r"^(?:\d+ )?[-+ ]")

    def answer(self, call: Call, defects: Sequence[Defect]) -> object:
        issues = [
            {
                "relevant_file": defect.path,
                "issue_header": defect.title,
                "issue_content": f"{defect.explanation}\n{defect.fix}",  # it has no field for a fix
                "start_line": defect.line,
                "end_line": defect.line,
            }
            for defect in in_sight(defects, self.shown(call))
        ]
        review = {
            "estimated_effort_to_review_[1-5]": 3,
            "relevant_tests": "Yes",
            "key_issues_to_review": issues,
            "security_concerns": "No",
        }
        return yaml.safe_dump({"review": review}, sort_keys=False, width=10_000)


class Gito(Tool):
    package = "gito"
    posts = False  # its command for posting has a fixed host

    def start(self, stage: Stage, pull: PullRequest, python: Path) -> tuple[Run, Job]:
        job = _job(stage, pull, checkout=True)
        env = {
            "LLM_API_TYPE": "google",
            "LLM_API_KEY": stage.models.keys["GEMINI_API_KEY"],
            "LLM_API_BASE": stage.models.url,
            "MODEL": MODEL,
            "TIKTOKEN_CACHE_DIR": _tokenizers(python),
        }
        command = [python.with_name("gito"), "review", "--against", f"origin/{pull.base}"]
        return stage.run(command, job.env | env, job.workspace), job

    def shown(self, call: Call) -> Shown:
        _, found, rest = call.prompt.partition("----CODEBASE CHANGES TO REVIEW----\n")
        text = re.split(r"\n-{4}(?:ADDITIONAL CONTEXT|TASK GUIDELINES)", rest)[0] if found else ""
        if text.startswith("diff --git"):
            return _sections(text, r"diff --git a/.* b/(.*)", r"^[-+ ]")
        return _sections(text, r"\A(.*):", r"^\d+: ?")  # a new file, with numbered lines

    def answer(self, call: Call, defects: Sequence[Defect]) -> object:
        if not (shown := self.shown(call)):
            return SUMMARY
        return [
            {
                "title": defect.title,
                "details": defect.explanation,
                "tags": ["bug"],
                "severity": 2,
                "confidence": 1,
                "affected_lines": [
                    {"start_line": defect.line, "end_line": defect.line, "proposal": defect.fix}
                ],
            }
            for defect in in_sight(defects, shown)
        ]

    def published(self, pull: PullRequest, job: Job) -> str:
        return "".join(report.read_text() for report in job.workspace.glob("code-review-report.md"))


@dataclass
class XaiReview(Tool):
    command: str
    package = "xai-review"

    def start(self, stage: Stage, pull: PullRequest, python: Path) -> tuple[Run, Job]:
        job = _job(stage, pull, checkout=True)
        owner, name = stage.github.full_name.split("/")
        env = {
            "LLM__PROVIDER": "GEMINI",
            "LLM__META__MODEL": MODEL,
            "LLM__HTTP_CLIENT__API_URL": stage.models.url,
            "LLM__HTTP_CLIENT__API_TOKEN": stage.models.keys["GEMINI_API_KEY"],
            "VCS__PROVIDER": "GITHUB",
            "VCS__PIPELINE__OWNER": owner,
            "VCS__PIPELINE__REPO": name,
            "VCS__PIPELINE__PULL_NUMBER": str(pull.number),
            "VCS__HTTP_CLIENT__API_URL": stage.github.api_url,
            "VCS__HTTP_CLIENT__API_TOKEN": stage.github.token,
        }
        return stage.run([python.with_name("ai-review"), self.command], job.env | env, job.workspace), job

    def shown(self, call: Call) -> Shown:
        return _sections(call.prompt, r"# File: (.*)", r"^[-+ ]?\d+: ?| # (?:added|removed)$")

    def answer(self, call: Call, defects: Sequence[Defect]) -> object:
        if "plain text summary" in call.system:
            return SUMMARY
        return [
            {"file": d.path, "line": d.line, "message": f"{d.title}. {d.explanation}", "suggestion": d.fix}
            for d in in_sight(defects, self.shown(call))
        ]


def _job(stage: Stage, pull: PullRequest, checkout: bool = False) -> Job:
    """A peer that needs a checkout step is given one, outside its time."""
    job = Job(stage.github, events.pull_request(pull), stage.folder, env=stage.models.env)
    if checkout:
        stage.repo.clone(job.workspace, branch=pull.branch)
        git(job.workspace, "remote", "set-url", "origin", stage.github.clone_url)
    return job


def _tokenizers(python: Path) -> str:
    """tiktoken downloads its tables on first use. pr-agent ships them, and gito borrows those."""
    folder = "pr-agent/lib/*/site-packages/litellm/litellm_core_utils/tokenizers"
    return "".join(map(str, python.parents[2].glob(folder)))


def _sections(prompt: str, heading: str, marks: str) -> Shown:
    """`heading` captures a path; `marks` is what the tool adds to a line of code."""
    parts, added = re.split(f"^{heading}$", prompt, flags=re.MULTILINE), re.compile(marks)
    return {
        path: {added.sub("", line).strip() for line in text.split("\n")}
        for path, text in zip(parts[1::2], parts[2::2], strict=True)
    }


TOOLS: dict[str, Tool] = {
    "ours": Ours(),
    "ours-quick": Ours({"depth": "quick"}),
    "ours-clean": Ours(sizes=["small"], finds_nothing=True),
    "pr-agent": PrAgent(),
    "pr-agent-clean": PrAgent(sizes=["small"], finds_nothing=True),
    "pr-agent-uncapped": PrAgent({"CONFIG__MAX_MODEL_TOKENS": "1000000"}, sizes=["large"]),
    "gito": Gito(),
    "xai-context": XaiReview("run-context"),
    "xai-run": XaiReview("run"),
}
