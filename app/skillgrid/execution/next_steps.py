"""What would settle or mend a run's result, as requests with their prices."""

import shlex
from collections.abc import AsyncIterator, Set
from dataclasses import dataclass

from pydantic import JsonValue

from skillgrid.authoring.diagnose import needs_diagnosis, worst_excerpts
from skillgrid.execution.diagnosis import load_excerpts
from skillgrid.execution.earlier_runs import EarlierRun
from skillgrid.execution.listing_steps import listing_steps
from skillgrid.execution.remedies import BEYOND_A_RETRY, remedies, step_to_trials
from skillgrid.execution.step_prices import StepPricer, likely_further_trials
from skillgrid.kit.terms import Arm, Origin
from skillgrid.kit.text import count, dollars
from skillgrid.llm.faults import FaultCause, FaultCode, fault_in_prose
from skillgrid.planning.forecast import forecast_suggestions
from skillgrid.planning.plan import PlannedRun
from skillgrid.planning.store import load_planned
from skillgrid.runs.requests import RegradeRequest
from skillgrid.runs.schemas import DEFAULT_MARGIN
from skillgrid.runs.tables import RunRow
from skillgrid.scoring.comparison import Results, compare
from skillgrid.scoring.confirmation import repeats_for
from skillgrid.scoring.drift.schemas import DriftStatus
from skillgrid.scoring.next_step_schemas import NextStep, StepRequest
from skillgrid.scoring.report_schema import Report
from skillgrid.scoring.schemas import Change, Result
from skillgrid.services import Services
from skillgrid.spending.forecast import Forecast
from skillgrid.storage.outages import through_outages

# What a second try may get past with nothing changed.
_PASSING_FAULTS = {
    FaultCode.RATE_LIMITED,
    FaultCode.PROVIDER_ERROR,
    FaultCode.TIMEOUT,
    FaultCode.UNREADABLE,
    FaultCode.BUDGET_EXHAUSTED,
    FaultCode.CALL_LIMIT,
    FaultCode.CANCELLED,
    FaultCode.INTERNAL_ERROR,
    FaultCause.DISK_FULL,
}
_RETRY_FLAGS = {
    "until_decided": "--until-decided",
    "detect_change": "--detect-change {:g}",
    "budget_usd": "--budget {:g}",
}


@through_outages
async def next_steps_for(
    services: Services, row: RunRow, report: Report, results: Results, reference: EarlierRun | None
) -> list[NextStep]:
    if row.owner_id:
        return []  # A step of a job is the job's to follow up.
    pricer = StepPricer(services, await services.catalog(row.project_id))
    steps = await regrade_steps(pricer, reference.row, row) if reference else []
    mending = [*listing_steps(row, results.trials), *remedies(row.id, results.trials)]
    steps += mending
    if report.result is not Result.PASSED or (
        report.regression and report.regression.cells_in_doubt
    ):
        async with services.database.read() as db:
            run = await load_planned(db, row, row.plan)
        adviser = _Adviser(pricer, row, run, report, results, reference)
        advised = [step async for step in adviser.steps()]
        steps += advised if advised or mending else [adviser.read_trials()]
    return steps


async def regrade_steps(pricer: StepPricer, base: RunRow, head: RunRow) -> list[NextStep]:
    """Offer to put the base under the head's judge, if it had another."""
    old, new = base.plan.judge, head.plan.judge
    if not (old and new) or old == new or base.owner_id:
        return []
    child = await pricer.plan_child(base, RegradeRequest(judge=new))
    if not (child and child.calls_the_judge):
        return []
    step = NextStep(
        code="regrade_reference",
        detail=f"The earlier run was judged by {old}, and this one by {new}. Grade its stored"
        " answers with the new judge, and compare with the run that this makes.",
        request=StepRequest(method="POST", path=f"/v1/runs/{base.id}/regrade", body={"judge": new}),
        command=shlex.join(["skillgrid", "regrade", base.id, "--judge", new]),
        estimated_cost_usd=pricer.of_calls(child.forecasts),
    )
    return [step]


@dataclass(frozen=True)
class _Adviser:
    pricer: StepPricer
    row: RunRow
    run: PlannedRun
    report: Report
    results: Results
    reference: EarlierRun | None

    async def steps(self) -> AsyncIterator[NextStep]:
        report = self.report
        codes = {each.code for each in (*report.reasons, *report.caveats)}
        failed = report.result is Result.FAILED
        if self.row.schedule_id and report.drift and report.drift.status is DriftStatus.EDITED:
            yield self._accept_drift(self.row.schedule_id)
        if report.drift and report.drift.status.is_fall:
            if self.reference:
                yield self._compare()
            if self.row.schedule_id:
                yield self._accept_drift(self.row.schedule_id)
        elif codes & {"confirmed_regression", "fails_on_both_versions"}:
            yield self._compare()
        elif failed and not report.regression and (flips := self._flips()):
            yield await self._confirm(flips)

        # A run that ended early may have failed only on the few trials that it reached.
        if (not failed or self.row.error) and (step := await self._settle(codes)):
            yield step

        needs_mending = failed or codes & {"fails_on_both_versions", "nothing_passed"}
        if needs_mending and not self._only_left_waiting():
            trials = await load_excerpts(self.pricer.services, self.row.id, self.run.cases)
            if needs_diagnosis(report) and (excerpts := worst_excerpts(trials)):
                model = self.run.plan.assistant_model
                yield self._improve(forecast_suggestions(self.run, model, [], excerpts))

        # The failure stands without the trials that met a fault, so they come last.
        if failed and not self.row.error and report.faults and self._retry_can_help():
            yield await self._retry()

    def read_trials(self) -> NextStep:
        detail = "Read the trials, with the reason for each outcome."
        return step_to_trials(self.row.id, "read_trials", detail)

    def _only_left_waiting(self) -> bool:
        """Say whether the skill's only failures are questions, which no edit should remove."""
        failed = [t for t in self.results.trials if t.passed is False and t.arm is not Arm.BASELINE]
        return bool(failed) and all(trial.left_waiting for trial in failed)

    def _compare(self) -> NextStep:
        return NextStep(
            code="compare",
            detail="Read the answers before and now, beside the diff of the skill.",
            request=StepRequest(method="GET", path=f"/v1/comparisons?head={self.row.id}"),
            command=f"skillgrid compare {self.row.id}",
            estimated_cost_usd=0,
        )

    def _accept_drift(self, schedule_id: str) -> NextStep:
        skill_id, _ = self.row.skill_version
        path = f"/v1/schedules/{schedule_id}/accept"
        return NextStep(
            code="accept_drift",
            detail="If this is the new normal, make the skill's latest results its baseline.",
            request=StepRequest(method="POST", path=path, body={"skills": [skill_id]}),
            command=f"skillgrid schedule accept {schedule_id} --skill {skill_id}",
            estimated_cost_usd=0,
        )

    def _flips(self) -> int:
        """Return the cells that a confirm job would re-sample, or 0 if none has regressed."""
        if self.reference is None or self.reference.row.skill_id != self.row.skill_id:
            return 0
        pairs = compare(self.reference.results, self.results)
        changes = [cell.change for pair in pairs for cell in pair.cells]
        regressed = changes.count(Change.REGRESSED)
        return regressed + changes.count(Change.FIXED) if regressed else 0

    async def _confirm(self, flips: int) -> NextStep:
        return NextStep(
            code="confirm",
            detail=f"Re-sample the {count(flips, 'cell')} that flipped, to tell change from noise.",
            request=StepRequest(
                method="POST", path="/v1/comparisons/confirm", body={"head": self.row.id}
            ),
            command=f"skillgrid confirm {self.row.id}",
            estimated_cost_usd=await self.pricer.of_trials(
                self.row, self.run, 2 * flips * repeats_for(flips)
            ),
        )

    def _retry_can_help(self) -> bool:
        """Say whether any fault is one that the same trial could get past."""
        faulted = [trial for trial in self.results.trials if trial.fault]
        all_ungradable = bool(faulted) and all(trial.is_ungradable for trial in faulted)
        return not (all_ungradable or BEYOND_A_RETRY.issuperset(self.report.faults))

    async def _settle(self, codes: Set[str]) -> NextStep | None:
        row, plan = self.row, self.run.plan
        if self.report.faults and not row.error and not self._retry_can_help():
            return None
        unfinished = row.error or row.progress.ungraded or self.report.faults
        if unfinished or (row.origin is Origin.REGRADE and "regression_untested" in codes):
            return await self._retry()
        if "questions_unanswered" in codes or (row.resampling and row.resampling.stored_side):
            return None
        if "lift_too_small" in codes or _all_pass_without(self.report):
            return self._sharpen_suite()
        if not codes & {"no_clear_lift", "undecided", "in_doubt"}:
            return None
        if plan.margin is None:
            return await self._go_on(plan.detect_change or DEFAULT_MARGIN, {})
        if row.origin is Origin.REGRADE:
            return await self._retry()
        # The rounds reached a limit on trials, so only a coarser question can be answered.
        margin = min(1, 2 * plan.margin)
        return (
            await self._go_on(margin, {"detect_change": margin}) if margin > plan.margin else None
        )

    async def _retry(self) -> NextStep:
        detail = "Redo what is ungraded or unfinished, and keep the rest."
        if lasting := [code for code in self.report.faults if code not in _PASSING_FAULTS]:
            causes = "; ".join(map(fault_in_prose, lasting))
            detail = f"First mend the cause of the faults ({causes}). {detail}"
        further = self._further_trials(self.run.plan.margin)
        return self._retry_step("retry", detail, {}, await self.pricer.of_retry(self.row, further))

    async def _go_on(self, margin: float, fields: dict[str, JsonValue]) -> NextStep:
        trials = self._further_trials(margin)
        detail = (
            "Keep these trials, and add repeats until the answer is known, or a change of"
            f" {margin * 100:.0f} points is ruled out. That may take about"
            f" {count(trials, 'more trial')}."
        )
        cost_usd = await self.pricer.of_trials(self.row, self.run, trials)
        return self._retry_step(
            "until_decided", detail, {"until_decided": True, **fields}, cost_usd
        )

    def _retry_step(
        self, code: str, detail: str, body: dict[str, JsonValue], cost_usd: float | None
    ) -> NextStep:
        # Rounds are in no estimate, so the default budget would not grow to fit them.
        if budget_usd := self.pricer.budget_for(cost_usd):
            body = body | {"budget_usd": budget_usd}
            detail += f" It may spend up to {dollars(budget_usd)}."
        flags = [_RETRY_FLAGS[name].format(value) for name, value in body.items()]
        return NextStep(
            code=code,
            detail=detail,
            request=StepRequest(method="POST", path=f"/v1/runs/{self.row.id}/retry", body=body),
            command=" ".join(["skillgrid retry", self.row.id, *flags]),
            estimated_cost_usd=cost_usd,
        )

    def _sharpen_suite(self) -> NextStep:
        return NextStep(
            code="sharpen_suite",
            detail="More repeats will not help. Replace the checks that show nothing with ones that"
            " need the skill. If there are none, the model may not need it.",
            request=StepRequest(
                method="GET", path=f"/v1/runs/{self.row.id}/export?format=markdown"
            ),
            command=f"skillgrid export {self.row.id}",
            estimated_cost_usd=0,
        )

    def _improve(self, forecast: Forecast) -> NextStep:
        return NextStep(
            code="improve",
            detail="Have a model suggest edits to the skill, from the trials that failed.",
            request=StepRequest(method="POST", path=f"/v1/runs/{self.row.id}/improve", body={}),
            command=f"skillgrid improve --run {self.row.id}",
            estimated_cost_usd=self.pricer.of_calls([forecast]),
        )

    def _further_trials(self, margin: float | None) -> int:
        room = self.pricer.services.settings.max_trials - self.row.progress.total
        return max(0, min(room, likely_further_trials(self.run, self.report, self.results, margin)))


def _all_pass_without(report: Report) -> bool:
    rows = report.lift.rows if report.lift else []
    graded = [row.without_skill for row in rows if row.without_skill.graded]
    return bool(graded) and all(each.passed == each.graded for each in graded)
