"""From a job in hand to its result."""

from collections.abc import Awaitable, Callable, Mapping

from skillgrid.jobs.confirm import conclude_confirm
from skillgrid.jobs.generate import conclude_generate
from skillgrid.jobs.improve import conclude_improve
from skillgrid.jobs.judge_check import conclude_judge_check
from skillgrid.jobs.optimize import conclude_optimize
from skillgrid.jobs.schemas import JobResult
from skillgrid.jobs.work import Work
from skillgrid.kit.terms import JobType, Role
from skillgrid.llm.faults import CallFailed

_CONCLUSIONS: Mapping[JobType, Callable[[Work], Awaitable[JobResult]]] = {
    JobType.CONFIRM: conclude_confirm,
    JobType.JUDGE_CHECK: conclude_judge_check,
    JobType.GENERATE: conclude_generate,
    JobType.IMPROVE: conclude_improve,
    JobType.OPTIMIZE: conclude_optimize,
}


async def conclude_job(work: Work, job_type: JobType) -> None:
    if work.job.job_result is not None:
        return
    await work.recorder.commit()
    try:
        # With no wait in between, the result commits together with whatever else the job changes.
        work.recorder.change_run(job_result=await _CONCLUSIONS[job_type](work))
    except CallFailed as failure:
        work.recorder.change_run(error=work.job.error or failure.fault.of(Role.ASSISTANT))
