"""Lists that the client of release 0.1 can read.

It refuses a whole page for one value that it does not know, so one run with a simulated user would
hide every other. Unless a list is asked for with `all_values`, such a value gives way to the
nearest older one. Headlines and other sentences stay as they are.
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
        description="Give each role, limit and fault code as it is. Otherwise one that is newer"
        " than release 0.1 is given as the nearest that its client can read."
    ),
]

_OLDER_CODES = {
    FaultCode.FILE_NOT_SHOWN: FaultCode.CHECK_UNRUNNABLE,
    FaultCode.MISSING_DEPENDENCY: FaultCode.CHECK_UNRUNNABLE,
    FaultCode.PACKAGES_UNAVAILABLE: FaultCode.CHECK_UNRUNNABLE,
    FaultCode.PERMISSION_DENIED: FaultCode.REQUEST_REFUSED,
    FaultCode.PROGRAM_FAILED: FaultCode.PROVIDER_ERROR,
    FaultCode.PROGRAM_UNAVAILABLE: FaultCode.NOT_CONNECTED,
    FaultCode.TOOL_CALL_AS_TEXT: FaultCode.UNREADABLE,
    FaultCode.TURN_LIMIT: FaultCode.CALL_LIMIT,
    FaultCode.WORKSPACE_OFF: FaultCode.SHELL_OFF,
}

_Model = TypeVar("_Model", bound=BaseModel)


def run_in_first_values(run: Run) -> Run:
    report, diagnosis = run.report, run.diagnosis
    if report and Limit.USER_TURNS in report.limits_hit:
        limits = dict(report.limits_hit)
        limits[Limit.TURNS] = limits.get(Limit.TURNS, 0) + limits.pop(Limit.USER_TURNS)
        report = _with(report, limits_hit=limits)
    if diagnosis:
        diagnosis = _with(diagnosis, error=_fault(diagnosis.error))
    estimate, error = _estimate(run.estimate), _fault(run.error)
    return _with(run, estimate=estimate, error=error, report=report, diagnosis=diagnosis)


def job_in_first_values(job: Job) -> Job:
    return _with(job, estimate=_estimate(job.estimate), error=_fault(job.error))


def _estimate(estimate: Estimate) -> Estimate:
    lines = [_with(line, role=_role(line.role)) for line in estimate.breakdown]
    return _with(estimate, breakdown=lines)


def _fault(fault: Fault | None) -> Fault | None:
    if fault is None:
        return None
    return _with(fault, code=_OLDER_CODES.get(fault.code, fault.code), role=_role(fault.role))


def _role(role: Role | None) -> Role | None:
    return Role.ASSISTANT if role is Role.USER else role


def _with(model: _Model, **fields: Any) -> _Model:
    """Return the model with these fields, and with its computed fields as they were."""
    if all(getattr(model, name) == value for name, value in fields.items()):
        return model
    changed = model.model_copy(update=fields)
    keep_derived(
        changed, {name: getattr(model, name) for name in type(model).model_computed_fields}
    )
    return changed
