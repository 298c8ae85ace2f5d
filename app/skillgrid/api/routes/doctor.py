"""Routes for finding what works, and how to mend what does not."""

from functools import partial

from fastapi import Request, Response

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.requests import json_router
from skillgrid.api.starting import GATE, IdempotencyKey, start
from skillgrid.doctor.checkup import check_up
from skillgrid.doctor.context import CheckupContext
from skillgrid.doctor.schemas import Checkup
from skillgrid.jobs.doctor import draft_doctor
from skillgrid.jobs.schemas import DoctorRequest, Job
from skillgrid.jobs.store import show_job
from skillgrid.kit.terms import Scope
from skillgrid.spending.schemas import Estimate

router = json_router("/v1", "Doctor")


@router.get("/doctor")
async def get_checkup(request: Request, services: AppServices, project_id: MayRead) -> Checkup:
    """Say what works, and how to mend what does not. This spends nothing and calls no provider."""
    context = CheckupContext(services, project_id)
    # Any project has admins. The operator's own project is one that has the server's keys.
    is_admin = request.state.principal.scope.includes(Scope.ADMIN)
    return await check_up(context, for_operator=is_admin and await context.has_server_keys())


@router.post("/doctor", status_code=202, responses=GATE)
async def try_models(
    response: Response,
    services: AppServices,
    key: IdempotencyKey,
    body: DoctorRequest | None = None,
) -> Job:
    """Try models' keys, tool calls and structured output, with at most two tiny calls each."""
    draft = partial(draft_doctor, services, key.project_id, body or DoctorRequest())
    return show_job(await start(services, key, response, draft))


@router.post("/doctor/estimate")
async def estimate_try_models(
    services: AppServices, project_id: MayRead, body: DoctorRequest | None = None
) -> Estimate:
    """Price the trying of models. This stores nothing and calls no model."""
    return (await draft_doctor(services, project_id, body or DoctorRequest())).estimate
