"""What a change holds, which of it is read, and the rules that it is read by. Needs no model."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pr_verdict.context.deletions import with_deletions_within
from pr_verdict.context.documents import CLOSED_ISSUES, Document, read_specs
from pr_verdict.context.guidelines import Guidelines, read_guidelines
from pr_verdict.context.related import CodeSearch
from pr_verdict.context.repository_settings import misnamed, read_settings_file
from pr_verdict.repo.change import Change
from pr_verdict.repo.diff import FileChange, changed_files
from pr_verdict.repo.hunks import MAX_FILE_BYTES, with_hunks
from pr_verdict.repo.kinds import LOCK_FILE, MEDIA, is_secret_path
from pr_verdict.settings import Keys, ModelSettings, ReviewPolicy
from pr_verdict.settings.file import SETTINGS_PATH, SettingsFile
from pr_verdict.settings.globs import matcher
from pr_verdict.text import digest, first_few

GOVERNANCE = re.compile(
    r"(^|/)(\.gitattributes|CODEOWNERS)$|^\.github/(workflows/|actions/|pr-verdict\.yml$)"
)
PATHS_NAMED = 3
# Unread, yet able to change what runs.
UNCHECKED_KINDS = ("lock file", "submodule", "binary", "LFS file", "large data file")
GENERATED_FILES, GENERATED_BYTES = 20, 2_000_000  # the most that are compared, and the largest
SMALL_GENERATED_DIFF, GENERATED_BUDGET = 3_000, 8_000  # characters of one, and of all, in every prompt
DIFF_CHARACTERS_A_TOKEN = 2  # of three; the rest is for instructions and context
VERIFIER_TOKENS = 30_000  # the most that one verifier's call takes; set aside before the finders spend
THOROUGH_READINGS = 6
NOTHING_TO_REVIEW = "nothing reviewable changed"
TOO_LARGE = f"larger than {MAX_FILE_BYTES // 1_000_000} MB; list it in exclude"


@dataclass(frozen=True)
class ChangeSet:
    change: Change
    inputs: ReviewPolicy  # as this job gave them
    settings_file: SettingsFile
    policy: ReviewPolicy  # the two together
    files: tuple[FileChange, ...]  # those to read
    unreviewed: tuple[FileChange, ...]  # without hunks: those that are not read, and not excluded either
    paths: frozenset[str]  # every changed path, read or not, by its old name too
    skipped: Mapping[str, str]  # path: why it need not be read
    unread: Mapping[str, str]  # path: why it cannot be read
    withheld: tuple[str, ...]  # reasons to leave approval to a person
    guidelines: Guidelines
    specs: tuple[Document, ...]
    is_excluded: Callable[[str], bool]
    may_send: Callable[[str], bool]  # as part of a diff
    redact: Callable[[str], str]

    def may_quote(self, path: str) -> bool:
        """Whether a file may be sent beyond the lines that the change edits."""
        return self.may_send(path) and not is_secret_path(path)

    @cached_property
    def search(self) -> CodeSearch:
        return CodeSearch(self.change.repo, self.change.head, self.may_quote)

    @cached_property
    def search_base(self) -> CodeSearch:
        return CodeSearch(self.change.repo, self.change.base, self.may_quote)

    @cached_property
    def by_path(self) -> dict[str, FileChange]:
        return {file.path: file for file in self.files}

    @property
    def hides_part(self) -> bool:
        """Whether `exclude` keeps a changed file from this review."""
        return "excluded" in self.skipped.values()

    @property
    def caveats(self) -> list[str]:
        """What a reader should know of the rules that the change was held to."""
        return [*misnamed(self.change), *self.guidelines.caveats(self.paths)]

    @cached_property
    def tree(self) -> str:
        """The id of the head's files, which an empty commit keeps."""
        return self.change.repo.git.text("rev-parse", f"{self.change.head}^{{tree}}")

    @cached_property
    def rules_digest(self) -> str:
        specs = [(spec.name, spec.text) for spec in self.specs]
        # A reason given in the description can excuse a departure from a spec.
        description = self.change.description if self.specs else ""
        # A plan is also held to the rules of the code that it names, which may lie anywhere.
        guidelines = self.guidelines.documents if self.policy.plans else self.guidelines.governing(self.paths)
        return digest(guidelines, specs, description, self.policy.model_dump())

    @cached_property
    def diff_digest(self) -> str:
        """Tells one set of changed files, before and after, from any other."""
        return digest(
            [(file.path, file.old_path, file.old, file.new) for file in self.files],
            [(file.path, file.new) for file in self.unreviewed],
        )

    @cached_property
    def small_generated_diffs(self) -> list[FileChange]:
        small, room = [], GENERATED_BUDGET
        for file in self.generated_diffs(self.paths):
            if file.hunks and file.size <= min(room, SMALL_GENERATED_DIFF):
                small.append(file)
                room -= file.size
        return small

    def generated_diffs(self, paths: Collection[str]) -> list[FileChange]:
        """The diffs of those paths that are generated or lock files. They are context, and never judged."""
        files = [file for file in self.unreviewed if self.skipped[file.path] in ("generated", "lock file")]
        files = [file for file in files if file.path in paths and not is_secret_path(file.path)]
        files = files[:GENERATED_FILES]
        sides = {file.path: [side.oid for side in (file.old, file.new) if side] for file in files}
        sizes = self.change.repo.sizes(oid for oids in sides.values() for oid in oids)
        # A partial clone may lack one.
        cheap = [f for f in files if all(0 <= sizes.get(oid, -1) <= GENERATED_BYTES for oid in sides[f.path])]
        return with_hunks(self.change.repo, cheap)


def read_change_set(
    change: Change,
    inputs: ReviewPolicy,
    models: ModelSettings,
    keys: Keys,
    issues: Callable[[], Sequence[Document]] = tuple,
) -> ChangeSet:
    """`issues` gives those that the change closes, and is called only if they are specs."""
    changed = changed_files(change.repo, change.base, change.head)
    paths = {file.path for file in changed} | {file.old_path for file in changed}
    settings_file = read_settings_file(change, paths)
    policy = settings_file.review_policy(inputs)
    is_excluded = matcher([*policy.exclude, f"!/{SETTINGS_PATH}"] if policy.exclude else [])
    guidelines = read_guidelines(change.repo, change.base_tip, is_excluded)
    generated = _generated(change, changed)

    def why_skipped(path: str) -> str:
        if is_excluded(path):
            return "excluded"
        if LOCK_FILE.search(path):
            return "lock file"
        return "generated" if path in generated else ""

    skipped: dict[str, str] = {}
    wanted = []
    for file in changed:
        # A move into or out of an unread place is read, since it takes code away or brings it in.
        if why_skipped(file.path) and why_skipped(file.old_path):
            skipped[file.path] = why_skipped(file.path)
        else:
            wanted.append(file)

    readable = []
    unread: dict[str, str] = {}
    for file in with_hunks(change.repo, wanted):
        if why := _why_no_text(file):
            skipped[file.path] = why
        elif file.form == "oversized":
            unread[file.path] = TOO_LARGE
        else:
            readable.append(file)
    readable = with_deletions_within(readable, _room_for_diffs(policy, models))

    rules = [path for path in sorted(paths) if guidelines.include(path) or GOVERNANCE.search(path)]
    return ChangeSet(
        change=change,
        inputs=inputs,
        settings_file=settings_file,
        policy=policy,
        files=tuple(readable),
        unreviewed=tuple(file for file in changed if skipped.get(file.path, "excluded") != "excluded"),
        paths=frozenset(paths),
        skipped=dict(sorted(skipped.items())) | dict.fromkeys(change.untracked, "untracked"),
        unread=unread,
        withheld=(
            *_by_folder(policy, paths),
            *_reasons_to_withhold(rules, skipped, readable, bool(readable or unread)),
        ),
        guidelines=guidelines,
        specs=(*read_specs(change, policy.spec), *(issues() if CLOSED_ISSUES in policy.spec else ())),
        is_excluded=is_excluded,
        may_send=lambda path: not why_skipped(path),
        redact=keys.redact,
    )


def _why_no_text(file: FileChange) -> str:
    if (
        file.form in ("binary", "oversized", "LFS file")
        and MEDIA.search(file.path)
        and MEDIA.search(file.old_path)
    ):
        return "media"
    return file.form if file.form in UNCHECKED_KINDS else ""


def _room_for_diffs(policy: ReviewPolicy, models: ModelSettings) -> int:
    """The characters of diff that `token_budget` surely pays for."""
    readings = THOROUGH_READINGS if policy.depth == "thorough" else 1
    for_finders = max(models.budget_each - VERIFIER_TOKENS, models.budget_each // 2)
    return for_finders * DIFF_CHARACTERS_A_TOKEN // readings


def _by_folder(policy: ReviewPolicy, paths: Collection[str]) -> list[str]:
    rules = [policy.rule_for(path, "approve") for path in sorted(paths)]
    patterns = dict.fromkeys(pattern for rule in rules if rule and not rule.approve for pattern in rule.match)
    named = first_few([f"`{pattern}`" for pattern in patterns], PATHS_NAMED)
    return [f"the settings ask for a person's approval of {named}"] if patterns else []


def _reasons_to_withhold(
    rules: list[str], skipped: Mapping[str, str], files: Sequence[FileChange], anything_read: bool
) -> tuple[str, ...]:
    reasons = []
    if rules:
        reasons.append(f"it changes how changes are checked ({first_few(rules, PATHS_NAMED)})")
    for kind in UNCHECKED_KINDS:
        if paths := [path for path, why in skipped.items() if why == kind]:
            reasons.append(f"a changed {kind} was not read ({first_few(paths, PATHS_NAMED)})")
    if paths := [file.path for file in files if file.is_cut_short]:
        reasons.append(
            f"`token_budget` left no room to read a deleted file ({first_few(paths, PATHS_NAMED)})"
        )
    if paths := [file.path for file in files if file.adds_script]:
        reasons.append(
            f"a notebook's saved output holds a script that was not read ({first_few(paths, PATHS_NAMED)})"
        )
    if not anything_read:
        reasons.append(NOTHING_TO_REVIEW)
    return tuple(reasons)


def _generated(change: Change, changed: Sequence[FileChange]) -> set[str]:
    """The paths that the base marks `linguist-generated`, as git itself reads the attributes."""
    repo, attribute = change.repo, "linguist-generated"
    files = [path for path in repo.tree(change.base_tip) if path.rpartition("/")[2] == ".gitattributes"]
    if not any(attribute in text for text in repo.read_all(change.base_tip, files).values()):
        return set()
    index = {"GIT_INDEX_FILE": str(repo.directory / "base-index")}
    repo.git.run("read-tree", change.base_tip, env=index)
    paths = os.fsencode("\0".join([*repo.tree(change.head), *(file.old_path for file in changed)]))
    output = repo.git.run("check-attr", "--cached", "-z", "--stdin", attribute, stdin=paths, env=index)
    fields = os.fsdecode(output).split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")}
