"""From a request for a batch to its draft: every run fitted and priced, under one estimate."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from skillgrid.batches.estimate import estimate_batch
from skillgrid.batches.fitting import DraftRun, FittedRun, as_run_request, fit
from skillgrid.batches.requests import MOST_RUNS, BatchRequest, BatchRunRequest
from skillgrid.batches.schemas import BatchEntry, BatchEstimate, BatchPlan, EstimatedRun, SkippedRun
from skillgrid.batches.store import add_batch, add_run_of
from skillgrid.batches.subjects import AskedRun, asked_runs
from skillgrid.batches.tables import BatchRow
from skillgrid.kit.problems import Conflict, Invalid, NotFound, Problem, TooLarge
from skillgrid.kit.text import dollars
from skillgrid.planning import limits
from skillgrid.planning.drafting import draft_run
from skillgrid.planning.pacing import Pacer
from skillgrid.planning.subject import SubjectFinder
from skillgrid.runs.requests import RunRequest
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.spending.schemas import Estimate
from skillgrid.storage.database import Transaction
from skillgrid.work.intake import Draft

_MOST_CASES = 25_000
"""Of all its runs together, since every run is held in memory until all are stored."""

_DraftOne = Callable[[RunRequest, SubjectFinder], Awaitable[Draft[RunRow]]]


async def draft_batch(
    services: Services,
    project_id: str,
    request: BatchRequest,
    *,
    adjust: _DraftOne | None = None,
    strict: bool = True,
) -> Draft[BatchRow]:
    """`adjust` drafts each run in place of `draft_run`. Unless `strict`, every run is optional."""
    drafter = await _draft_runs(services, project_id, request, adjust, strict=strict)
    if not drafter.runs:
        reasons = " ".join(f"{each.title}: {each.detail}" for each in drafter.skipped[:3])
        raise Invalid("no_cases", f"The batch has no case that can run. {reasons}".strip())

    async def add(db: Transaction, estimate: Estimate) -> BatchRow:
        plan = BatchPlan(
            entries=[],
            skipped=drafter.skipped,
            concurrency=request.concurrency or max(run.asked.concurrency for run in drafter.runs),
            allow_unpriced=request.allow_unpriced,
            compare_models=request.compare_models,
            webhook=request.webhook,
        )
        batch = await add_batch(db, project_id, plan, estimate, request.metadata)
        entries = []
        for run in drafter.runs:
            row = await add_run_of(db, batch, run.draft, run.asked.budget_usd)
            entries.append(BatchEntry.model_validate({**dict(run.estimated), "run_id": row.id}))
        batch.contents = plan.model_copy(update={"entries": entries})
        return batch

    return Draft(drafter.estimate(), request, add)


async def price_batch(services: Services, project_id: str, request: BatchRequest) -> BatchEstimate:
    drafter = await _draft_runs(services, project_id, request, None, strict=True)
    runs = [run.estimated for run in drafter.runs]
    return BatchEstimate(**dict(drafter.estimate()), runs=runs, skipped=drafter.skipped)


async def _draft_runs(
    services: Services,
    project_id: str,
    request: BatchRequest,
    adjust: _DraftOne | None,
    *,
    strict: bool,
) -> "_Drafter":
    limits.within(services.settings, "max_concurrency", request.concurrency or 0, "concurrent call")
    async with services.database.read() as db:
        asked, without_cases = await asked_runs(db, project_id, request, strict=strict)
    _check_size(len(asked))
    subjects, pacer = SubjectFinder(services, project_id), Pacer()
    await _check_cases(asked, subjects, max(_MOST_CASES, services.settings.max_trials))
    draft_one = adjust or partial(draft_run, services, project_id)
    drafter = _Drafter(
        services, subjects, request, lambda run: draft_one(run, subjects), skipped=without_cases
    )
    for each in asked:
        await pacer.give_way()
        await drafter.add(each)
        _check_size(len(drafter.runs))
    if drafter.refusals and not drafter.runs:
        raise drafter.refusals[0]  # The cause is likely to be common to all, as a model's name is.
    drafter.skipped.sort(key=lambda skipped: skipped.position)
    return drafter


def _check_size(runs: int) -> None:
    if runs > MOST_RUNS:
        detail = f"The batch has over {MOST_RUNS:,} runs, which is the limit. Name fewer skills."
        raise Invalid("limit_exceeded", detail, limit=MOST_RUNS)


async def _check_cases(asked: Sequence[AskedRun], subjects: SubjectFinder, limit: int) -> None:
    cases, pacer = 0, Pacer()
    for each in asked:
        await pacer.give_way()
        with suppress(Invalid, NotFound):  # Drafting the run says what is wrong with it.
            cases += await subjects.count_cases(each.request)
        if cases > limit:
            raise TooLarge(
                "limit_exceeded",
                f"The batch's runs have over {limit:,} cases in all, which is the limit. Make"
                " several batches of them.",
                limit=limit,
            )


@dataclass(frozen=True)
class _DraftedRun:
    estimated: EstimatedRun
    draft: Draft[RunRow]
    asked: BatchRunRequest


@dataclass
class _Drafter:
    services: Services
    subjects: SubjectFinder
    request: BatchRequest
    draft_run: DraftRun
    skipped: list[SkippedRun]
    runs: list[_DraftedRun] = field(default_factory=list)
    refusals: list[Problem] = field(default_factory=list)

    def estimate(self) -> Estimate:
        drafts = [(run.estimated.title, run.draft) for run in self.runs]
        return estimate_batch(drafts, self.request, self.services.settings)

    async def add(self, asked: AskedRun) -> None:
        request = self._with_consent(asked.request)
        place = {"position": asked.position, "skill": asked.skill or "", "suite": asked.suite}
        try:
            bare = as_run_request(request).model_copy(update={"competitors": []})
            subject = await self.subjects.find(bare)
            place["skill"] = subject.slug or subject.skill.name
            place["suite"] = subject.suite.name if subject.suite else None
            compare = self.request.compare_models
            # All of its parts or none, as some alone would pass for the whole.
            parts = [p async for p in fit(request, subject, self.draft_run, compare_models=compare)]
            runs = [part for part in parts if isinstance(part, FittedRun)]
            _check_own_budget(asked.request, runs)
        except (Invalid, NotFound, Conflict) as refusal:
            self._skip_or_raise(asked, place, refusal)
            return
        for part in parts:
            if isinstance(part, FittedRun):
                estimated = EstimatedRun(
                    **place, chosen=part.chosen, remark=part.remark, estimate=part.draft.estimate
                )
                self.runs.append(_DraftedRun(estimated, part.draft, asked.request))
            else:
                self.skipped.append(SkippedRun(**place, **vars(part), refused=False))

    def _with_consent(self, run: BatchRunRequest) -> BatchRunRequest:
        changes: dict[str, Any] = {}
        if run.budget_usd is None:
            changes["budget_usd"] = self.request.budget_usd
        if self.request.allow_unpriced:
            changes["allow_unpriced"] = True
        if self.request.compare_models and run.diagnose is None:
            changes["diagnose"] = False
        return run.model_copy(update=changes)

    def _skip_or_raise(self, asked: AskedRun, place: dict[str, Any], refusal: Problem) -> None:
        request = asked.request
        is_empty = refusal.code == "no_cases" and (request.fit or request.kind is None)
        skipped = SkippedRun(
            **place, code=refusal.code, detail=refusal.detail, refused=not is_empty
        )
        if not is_empty:
            self.refusals.append(refusal)
        if is_empty or request.optional:
            self.skipped.append(skipped)
            return
        if len(self.request.runs or []) > 1:
            name = f", {skipped.title}" if skipped.title else ""
            refusal.detail = f"runs.{asked.position}{name}: {refusal.detail}"
        refusal.extensions["position"] = asked.position
        raise refusal


def _check_own_budget(request: BatchRunRequest, runs: Sequence[FittedRun]) -> None:
    if request.budget_usd is None or not runs:
        return
    if len(runs) > 1:
        detail = "The run must go in parts, which one budget_usd cannot cap. Give it to the batch."
        raise Invalid("invalid_request", detail)
    if (known_usd := runs[0].draft.estimate.known_cost_usd) > request.budget_usd:
        detail = (
            f"The estimate is {dollars(known_usd)}, over the run's own budget of"
            f" {dollars(request.budget_usd)}. Raise that, or leave it to the batch's."
        )
        raise Invalid("invalid_request", detail)
