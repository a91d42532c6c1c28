"""The one path of every review: gather, find, ground, verify."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pr_verdict.context.change_set import ChangeSet
from pr_verdict.errors import ModelError
from pr_verdict.findings import RuledFinding
from pr_verdict.models.protocol import Prompt
from pr_verdict.review.budget import cost_of_bulk, plan_work
from pr_verdict.review.claims import Claim, earlier_claims, without_repeats
from pr_verdict.review.context import ReviewContext, files_to_read, gather
from pr_verdict.review.find import Found, Task, find
from pr_verdict.review.ground import Grounder
from pr_verdict.review.groups import rejoined
from pr_verdict.review.leaks import SCANNER, added_credentials
from pr_verdict.review.reconcile import raise_on_agreement
from pr_verdict.review.replies import OUT_OF_TEN, Proposal
from pr_verdict.review.request import EarlierFinding, ReviewRequest, Update
from pr_verdict.review.result import Review
from pr_verdict.review.reviewers import Reviewers
from pr_verdict.review.settings_check import check_settings
from pr_verdict.review.verify import Verified, verify
from pr_verdict.settings import ModelSettings
from pr_verdict.text import count

Progress = Callable[[str], None]

VERIFY_FROM = 40


def finder_prompts(change_set: ChangeSet, request: ReviewRequest, models: ModelSettings) -> list[Prompt]:
    work = plan_work(change_set, request, models, files_to_read(change_set, request))
    return [task.prompt for task in work.tasks]


def review(
    change_set: ChangeSet, request: ReviewRequest, reviewers: Reviewers, progress: Progress = lambda _: None
) -> Review:
    """Raises `ModelError` when no finder answered at all. Any lesser failure is in `Review.unread`."""
    files = files_to_read(change_set, request)
    paths = [file.path for file in files]
    checked = check_settings(change_set, request.earlier)
    request = replace(request, earlier=checked.others)
    empty = Review(
        base=change_set.change.base,
        head=change_set.change.head,
        base_name=change_set.change.base_name,
        policy=change_set.policy,
        usage=reviewers.meter.total(),
        unchanged=len(change_set.files) - len(files) if request.update else 0,
        skipped=change_set.skipped,
        unread=change_set.unread,
        withheld=change_set.withheld,
        caveats=change_set.caveats,
        candidates=checked.new,
        rechecks=checked.rechecks,
    )
    if not files and not request.candidates and not any(earlier.is_due for earlier in request.earlier):
        return empty

    progress(f"Gathering context for {count(len(files), 'file')}")
    work = plan_work(change_set, request, reviewers.settings, files)
    context, tasks = work.context, work.tasks
    if tasks:
        progress(
            f"Reading {count(len(files), 'file')} in {count(len(tasks) * len(reviewers.finders), 'call')}"
        )
    found = _proposals(context, tasks, reviewers)
    settled, claims = _sort(context, found.proposals)
    if claims:
        progress(f"Verifying {count(len(claims), 'claim')}")
    verified = verify(context, claims, reviewers) if claims else Verified()

    new, rechecks = _new_and_rechecked(claims, verified.ruled)
    candidates = [*settled, *new]
    if context.has_second_reviewer:
        candidates = list(map(raise_on_agreement, candidates))
    unverified = {path: f"A finding could not be verified. {why}" for path, why in verified.failures.items()}
    usage = reviewers.meter.total()
    outages = _caveats([*found.outages, *verified.outages], usage.fallbacks)
    losses = sorted(change_set.change.repo.losses)
    return replace(
        empty,
        usage=usage,
        rounds=bool(tasks) + verified.rounds,
        candidates=[*checked.new, *candidates],
        rechecks=checked.rechecks | rechecks,
        read=[path for path in paths if path not in found.unread and path not in work.unread],
        unread={**change_set.unread, **work.unread, **unverified, **found.unread},
        caveats=[*empty.caveats, *cost_of_bulk(work, usage), *outages, *losses],
        plans=sorted({file.path for chunk in context.chunks if chunk.is_plan for file in chunk.files}),
    )


def mark_repeats(
    result: Review, others: Sequence[EarlierFinding], change_set: ChangeSet, reviewers: Reviewers
) -> Review:
    """Asks which of a finished review's findings repeat those that another run has raised meanwhile."""
    kept = [*result.placed.kept, *result.placed.notes]
    new = [Claim(ruled.finding) for ruled in kept]
    listed = earlier_claims([replace(other, is_due=False) for other in others], new)
    if not listed:
        return result
    context = gather(change_set, ReviewRequest(Update()), reviewers.settings, [])
    again = verify(context, [*listed, *new], reviewers).ruled[len(listed) :]
    repeats = {
        id(ruled): now for ruled, now in zip(kept, again, strict=True) if now.disposition == "duplicate"
    }
    candidates = [repeats.get(id(ruled), ruled) for ruled in result.candidates]
    return replace(result, candidates=candidates, usage=reviewers.meter.total())


def _proposals(context: ReviewContext, tasks: Sequence[Task], reviewers: Reviewers) -> Found:
    if context.request.candidates is not None:
        return Found([Proposal(candidate, "another tool") for candidate in context.request.candidates])
    found = find(context, tasks, reviewers.finders)
    if tasks and not found.answered:
        raise ModelError(next(iter(found.unread.values())))
    found.proposals += added_credentials(rejoined(file for chunk in context.chunks for file in chunk.files))
    return found


def _sort(context: ReviewContext, proposals: Sequence[Proposal]) -> tuple[list[RuledFinding], list[Claim]]:
    """Grounds the proposals. Returns those that need no verifier, and the claims for it."""
    policy, request = context.change_set.policy, context.request
    grounder = Grounder(context)
    grounded = [Claim(grounder.ground(each.candidate), (each.raised_by,)) for each in proposals]

    settled, fresh = [], []
    is_scale_doubtful = False
    for claim in without_repeats(grounded):
        finding = claim.finding
        own = policy.at(finding.place.path)
        floor = min(VERIFY_FROM, own.threshold, own.note_threshold) if request.candidates is None else 0
        if finding.is_pressing and 0 < finding.severity <= OUT_OF_TEN:
            is_scale_doubtful = True
            fresh.append(claim)
        elif finding.severity >= floor:
            fresh.append(claim)
        else:
            why = f"Scored under {floor}, so not verified."
            settled.append(RuledFinding(finding, "unverified", why, claim.raised_by))

    earlier = earlier_claims(request.earlier, fresh)
    is_quick = policy.depth == "quick" and request.candidates is None
    has_leak = any(SCANNER in claim.raised_by for claim in fresh)
    # A quick review's own scores are final, unless there is a second opinion to get or a repeat to rule out.
    if is_quick and not (context.has_second_reviewer or earlier or is_scale_doubtful or has_leak):
        settled += [RuledFinding(claim.finding, "confirmed", raised_by=claim.raised_by) for claim in fresh]
        return settled, []
    return settled, [*earlier, *fresh]


def _new_and_rechecked(
    claims: Sequence[Claim], rulings: Sequence[RuledFinding]
) -> tuple[list[RuledFinding], dict[str, RuledFinding]]:
    new, rechecks = [], {}
    for claim, ruled in zip(claims, rulings, strict=True):
        if not claim.earlier:
            new.append(ruled)
        elif ruled.disposition != "unverified":
            rechecks[claim.earlier.id] = ruled
    return new, rechecks


def _caveats(outages: Sequence[str], fallbacks: Sequence[str]) -> list[str]:
    caveats = [f"Fell back: {fallback.rstrip('.')}." for fallback in fallbacks]
    if outages:
        caveats.append(f"This is a single-model review. {outages[0]}")
    return caveats
