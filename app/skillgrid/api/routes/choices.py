"""Routes that say what a run's request may hold, for a front end that builds one."""

from functools import cache
from typing import Annotated, Any

from fastapi import Query
from pydantic.json_schema import models_json_schema

from skillgrid.api.dependencies import AppServices, MayRead
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.attempts.programs import PROGRAMS
from skillgrid.attempts.programs.base import Program
from skillgrid.connections import model_checks
from skillgrid.connections.model_check_schemas import ModelCheck, ProgramAvailability
from skillgrid.doctor.machine import why_no_sandbox
from skillgrid.jobs.schemas import GenerateRequest
from skillgrid.kit.schema import Output, Page
from skillgrid.llm.faults import CallFailed
from skillgrid.runs.requests import RunRequest
from skillgrid.services import Services
from skillgrid.storage.columns import now

router = json_router("/v1")


class RequestSchemas(Output):
    schemas: dict[str, dict[str, Any]]
    """`RunRequest`, `GenerateRequest` and all that they refer to, by name."""


@router.get("/models/check", tags=["Models"])
async def check_model(
    name: Annotated[str, Query(min_length=1, max_length=200)],
    services: AppServices,
    project_id: MayRead,
) -> ModelCheck:
    """Say whether a model's name can be used, and if not, why. This calls no provider."""
    return model_checks.check_model(await services.catalog(project_id), name, now().date())


@router.get("/programs", tags=["Models"])
async def list_programs(
    services: AppServices, _: MayRead, paging: Paging
) -> Page[ProgramAvailability]:
    """List the real agent programs, and say which this server can run. This starts none."""
    return paging.slice([await _availability(each, services) for each in PROGRAMS.values()])


@router.get("/request-schemas", tags=["Runs"])
def get_request_schemas(_: MayRead) -> RequestSchemas:
    """Get the JSON Schemas of a run's request, with its cases and checks, to build a form from."""
    return _request_schemas()


@cache
def _request_schemas() -> RequestSchemas:
    _, document = models_json_schema(
        [(RunRequest, "validation"), (GenerateRequest, "validation")],
        ref_template="#/schemas/{model}",
    )
    return RequestSchemas(schemas=document["$defs"])


async def _availability(program: Program, services: Services) -> ProgramAvailability:
    detail = None
    try:
        await services.programs.find(program)
    except CallFailed as failure:
        detail = failure.fault.detail
    else:
        if why := await why_no_sandbox(services):
            detail = f"{program.title} runs only in a sandbox, and there is none: {why}."
    return ProgramAvailability(
        name=program.name, title=program.title, usable=detail is None, detail=detail
    )
