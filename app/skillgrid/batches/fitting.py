"""From one of a batch's requests to the runs that the server's limits let it be."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from skillgrid.batches.kinds import Material, choose
from skillgrid.batches.requests import BatchRunRequest
from skillgrid.batches.schemas import ChosenFields
from skillgrid.cases.case import Case
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, FailOn, KindName
from skillgrid.kit.text import clip
from skillgrid.planning.kinds import KINDS, CaseLimit
from skillgrid.planning.subject import Subject
from skillgrid.runs.requests import RunRequest, RunSubject
from skillgrid.runs.tables import RunRow
from skillgrid.settings import Settings
from skillgrid.work.intake import Draft

DraftRun = Callable[[RunRequest], Awaitable[Draft[RunRow]]]


@dataclass(frozen=True)
class FittedRun:
    chosen: ChosenFields
    draft: Draft[RunRow]
    remark: str | None = None


@dataclass(frozen=True)
class LeftOut:
    code: str
    detail: str


def as_run_request(request: BatchRunRequest) -> RunRequest:
    fields = {name: getattr(request, name) for name in RunSubject.model_fields}
    if request.kind:
        fields["kind"] = request.kind
    return RunRequest.model_construct(**fields)


async def fit(
    request: BatchRunRequest, subject: Subject, draft_run: DraftRun, *, compare_models: bool
) -> AsyncIterator[FittedRun | LeftOut]:
    run = as_run_request(request)
    if request.kind and not request.fit:
        keys = [case.key for case in subject.cases]
        chosen = ChosenFields.model_validate({**dict(run), "case_keys": keys})
        yield FittedRun(chosen, await draft_run(run))
        return
    material = Material.of(request, subject)
    choice = await asyncio.to_thread(choose, request, material, compare_models=compare_models)
    if choice.left_out:
        yield LeftOut("cases_left_out", choice.left_out)
    if not choice.cases:
        return
    fitter = _Fitter(draft_run, choice.has_checks)
    async for each in fitter.fit(run.model_copy(update=choice.fields()), None, not request.kind):
        yield each


def fit_without_models(material: Material, settings: Settings, *, as_one_run: bool) -> ChosenFields:
    """Return what `fit` would choose for a request with no options, but not divided in parts."""
    choice = choose(BatchRunRequest.model_construct(models=[]), material, compare_models=False)
    run = RunRequest.model_construct(**choice.fields())
    while limit := _exceeded_limit(run.kind, choice.cases, settings):
        size = getattr(settings, limit.setting)
        options = _options_within(
            run, limit.roomier_kind, size, has_checks=choice.has_checks, whole=as_one_run
        )
        if len(options) > 1:
            break
        [(run, _, _)] = options
    return ChosenFields.model_validate(run)


def _exceeded_limit(kind: KindName, cases: list[Case], settings: Settings) -> CaseLimit | None:
    for limit in KINDS[kind].limits:
        if sum(map(limit.counts, cases)) > getattr(settings, limit.setting):
            return limit
    return None


@dataclass(frozen=True)
class _Fitter:
    draft_run: DraftRun
    has_checks: bool

    async def fit(
        self, request: RunRequest, remark: str | None, may_change: bool
    ) -> AsyncIterator[FittedRun | LeftOut]:
        """Yield the run as it is, or else as a roomier kind, or in parts."""
        stop_early = request.stop_early and request.kind is KindName.TRIGGER
        sent = request.model_copy(update={"stop_early": stop_early})
        try:
            draft = await self.draft_run(sent)
        except Invalid as refusal:
            limit = refusal.extensions
            if refusal.code == "all_skipped":
                keys = clip(", ".join(request.case_keys or []), 80)
                yield LeftOut(refusal.code, f"{refusal.detail} ({keys})")
            elif may_change and str(limit.get("setting")).endswith(("_PROBES", "_CASES")):
                options = _options_within(
                    request,
                    limit["roomier_kind"],
                    limit["limit"],
                    has_checks=self.has_checks,
                    # To the regression gate, a case that moved to another part has no past.
                    whole=request.fail_on is FailOn.REGRESSION,
                )
                for option in options:
                    async for each in self.fit(*option):
                        yield each
            else:
                raise
        else:
            yield FittedRun(ChosenFields.model_validate(sent), draft, remark)


def _options_within(
    request: RunRequest, kind: KindName | None, size: int, *, has_checks: bool, whole: bool
) -> list[tuple[RunRequest, str, bool]]:
    """Return what to try in place of a request with too many cases, as `_Fitter.fit` takes it."""
    remark = f"too many for {request.kind}"
    if kind is KindName.TRIGGER and has_checks:
        # A trigger run would grade none of the checks.
        graded = {"kind": KindName.REGRESSION, "arms": request.arms or [Arm.DISCOVER]}
        return [(request.model_copy(update=graded), remark, True)]
    if kind and (whole or kind is not KindName.CONFORMANCE):
        # In a conformance run, cases that now can fail the run would turn advisory.
        roomier = {"kind": kind, "advisory": bool(request.advisory)}
        return [(request.model_copy(update=roomier), remark, True)]
    keys = request.case_keys or []
    parts = [keys[start : start + size] for start in range(0, len(keys), size)]
    return [
        (request.model_copy(update={"case_keys": part}), f"part {n} of {len(parts)}", False)
        for n, part in enumerate(parts, 1)
    ]
