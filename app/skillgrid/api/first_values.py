"""Lists that the client of release 0.1 can read.

It refuses a whole page for one value that it does not know, so one run with a simulated user would
hide every other. Unless a list is asked for with `all_values`, what is said of the model that
plays the user is left out, and an agent program's fault is a cause under an older code. Totals,
headlines and other sentences stay as they are.
"""

from typing import Annotated, Any, TypeVar

from fastapi import Query
from pydantic import BaseModel

from skillgrid.jobs.schemas import Job
from skillgrid.kit.derived import keep_derived
from skillgrid.kit.terms import Limit, Role
from skillgrid.llm.faults import Fault, FaultCode
from skillgrid.runs.schemas import Run
from skillgrid.spending.schemas import Estimate

AllValues = Annotated[
    bool,
    Query(
        description="Also give the role `user`, the limit `user_turns` and agent programs' fault"
        " codes, which the client of release 0.1 cannot read. Otherwise the first two are left out,"
        " and such a code is the fault's `cause`."
    ),
]

_OLDER_CODES = {
    FaultCode.PERMISSION_DENIED: FaultCode.REQUEST_REFUSED,
    FaultCode.PROGRAM_FAILED: FaultCode.PROVIDER_ERROR,
    FaultCode.PROGRAM_UNAVAILABLE: FaultCode.PROVIDER_ERROR,
}

_Model = TypeVar("_Model", bound=BaseModel)


def run_in_first_values(run: Run) -> Run:
    report, diagnosis = run.report, run.diagnosis
    if report:
        limits = {name: n for name, n in report.limits_hit.items() if name is not Limit.USER_TURNS}
        report = _with(report, limits_hit=limits)
    if diagnosis:
        diagnosis = _with(diagnosis, error=_fault(diagnosis.error))
    estimate, error = _estimate(run.estimate), _fault(run.error)
    return _with(run, estimate=estimate, error=error, report=report, diagnosis=diagnosis)


def job_in_first_values(job: Job) -> Job:
    return _with(job, estimate=_estimate(job.estimate), error=_fault(job.error))


def _estimate(estimate: Estimate) -> Estimate:
    lines = [line for line in estimate.breakdown if line.role is not Role.USER]
    return _with(estimate, breakdown=lines)


def _fault(fault: Fault | None) -> Fault | None:
    if fault is None:
        return None
    if older := _OLDER_CODES.get(fault.code):
        fault = _with(fault, code=older, cause=fault.code.value)
    return _with(fault, role=None) if fault.role is Role.USER else fault


def _with(model: _Model, **fields: Any) -> _Model:
    """Return the model with these fields, and with its computed fields as they were."""
    if all(getattr(model, name) == value for name, value in fields.items()):
        return model
    changed = model.model_copy(update=fields)
    keep_derived(
        changed, {name: getattr(model, name) for name in type(model).model_computed_fields}
    )
    return changed
