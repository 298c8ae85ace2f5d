"""From one of a batch's requests to the runs that the server's limits let it be."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass

from skillgrid.batches.kinds import choose
from skillgrid.batches.requests import BatchRunRequest
from skillgrid.batches.schemas import ChosenFields
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, FailOn, KindName
from skillgrid.kit.text import clip
from skillgrid.planning.subject import Subject
from skillgrid.runs.requests import RunRequest, RunSubject
from skillgrid.runs.tables import RunRow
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
    choice = choose(request, subject, compare_models=compare_models)
    if choice.left_out:
        yield LeftOut("cases_left_out", choice.left_out)
    if not choice.cases:
        return
    has_checks = any(case.checks for case in choice.cases if not case.blocker)
    fitter = _Fitter(draft_run, has_checks)
    async for each in fitter.fit(run.model_copy(update=choice.fields()), None, not request.kind):
        yield each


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
                for option in self._within(request, limit["roomier_kind"], limit["limit"]):
                    async for each in self.fit(*option):
                        yield each
            else:
                raise
        else:
            yield FittedRun(ChosenFields.model_validate(sent), draft, remark)

    def _within(
        self, request: RunRequest, kind: KindName | None, size: int
    ) -> list[tuple[RunRequest, str, bool]]:
        """Return what to try in place of a request with too many cases, as `fit` takes it."""
        remark = f"too many for {request.kind}"
        if kind is KindName.TRIGGER and self.has_checks:
            # A trigger run would grade none of the checks.
            graded = {"kind": KindName.REGRESSION, "arms": request.arms or [Arm.DISCOVER]}
            return [(request.model_copy(update=graded), remark, True)]
        # The regression gate needs the suite whole: a case that moved to another part has no past.
        if kind and (request.fail_on is FailOn.REGRESSION or kind is not KindName.CONFORMANCE):
            # In a conformance run, cases that now can fail the run would turn advisory.
            roomier = {"kind": kind, "advisory": bool(request.advisory)}
            return [(request.model_copy(update=roomier), remark, True)]
        keys = request.case_keys or []
        parts = [keys[start : start + size] for start in range(0, len(keys), size)]
        return [
            (request.model_copy(update={"case_keys": part}), f"part {n} of {len(parts)}", False)
            for n, part in enumerate(parts, 1)
        ]
