"""Carrying out a job, by the function of its type."""

from collections.abc import Awaitable, Callable, Mapping

from skillgrid.execution.closing import close_unfinished_trials
from skillgrid.jobs.collisions import carry_out_collisions
from skillgrid.jobs.confirm import carry_out_confirm
from skillgrid.jobs.doctor import carry_out_doctor
from skillgrid.jobs.experiments.assess import carry_out_assess
from skillgrid.jobs.experiments.trim import carry_out_trim
from skillgrid.jobs.generate import carry_out_generate
from skillgrid.jobs.improve import carry_out_improve
from skillgrid.jobs.judge_check import carry_out_judge_check
from skillgrid.jobs.optimize import carry_out_optimize
from skillgrid.jobs.schemas import JobResult
from skillgrid.jobs.tables import JobRow
from skillgrid.kit.terms import JobType, Role
from skillgrid.llm.faults import CallFailed, Fault
from skillgrid.services import Services
from skillgrid.work.active import ActiveWork
from skillgrid.work.recorder import Recorder

_BY_TYPE: Mapping[JobType, Callable[[ActiveWork[JobRow]], Awaitable[JobResult]]] = {
    JobType.CONFIRM: carry_out_confirm,
    JobType.JUDGE_CHECK: carry_out_judge_check,
    JobType.GENERATE: carry_out_generate,
    JobType.IMPROVE: carry_out_improve,
    JobType.OPTIMIZE: carry_out_optimize,
    JobType.DOCTOR: carry_out_doctor,
    JobType.COLLISIONS: carry_out_collisions,
    JobType.ASSESS: carry_out_assess,
    JobType.TRIM: carry_out_trim,
}


class JobHandler:
    async def carry_out(self, work: ActiveWork[JobRow]) -> None:
        job = work.row
        if job.result is not None:
            return
        try:
            result = await _BY_TYPE[job.job_type](work)
        except CallFailed as failure:
            work.recorder.change(error=job.error or failure.fault.of(Role.ASSISTANT))
        else:
            # With no wait in between, it commits together with whatever else the job changes.
            work.recorder.change(result=result)

    async def keep_what_is_done(
        self, services: Services, recorder: Recorder[JobRow], fault: Fault
    ) -> None:
        if plan := recorder.row.plan:
            await close_unfinished_trials(services, recorder, plan, fault)

    def conclude(self, services: Services, recorder: Recorder[JobRow]) -> None:
        """Do nothing: a job neither passes nor fails, and sends no webhook."""
