"""Routes that take suites in and out as files."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from pydantic_core import to_json
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.downloads import download
from skillgrid.api.requests import json_router
from skillgrid.formats.archive import is_zip
from skillgrid.formats.suite.reader import read_suite
from skillgrid.formats.suite.surroundings import InMemory
from skillgrid.formats.suite.writer import evals_json, triggers_json
from skillgrid.formats.suite.zipped import read_zipped_suite
from skillgrid.problems import Invalid
from skillgrid.skills.schemas import Label
from skillgrid.skills.store import find_version, load_version
from skillgrid.storage.database import Transaction
from skillgrid.suites import store
from skillgrid.suites.advice import advise
from skillgrid.suites.cases import Case, unused_key
from skillgrid.suites.schemas import ImportedSuite, Suite
from skillgrid.suites.tables import SuiteRow

router = json_router("/v1", "Suites")

_FILE_BODY: dict[str, Any] = {
    "required": True,
    "description": "The file's bytes. It is recognised by its content, whatever the media type.",
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}
_Name = Annotated[
    Label | None,
    Query(
        description="The suite to create or replace. Default: the one that has the same prompts."
    ),
]


@router.post(
    "/skills/{skill_id}/suites/import", status_code=201, openapi_extra={"requestBody": _FILE_BODY}
)
async def import_suite(
    skill_id: str,
    request: Request,
    services: AppServices,
    project_id: MayRun,
    name: _Name = None,
    file: Annotated[
        str | None, Query(description="Which eval file, in a zip that has several.")
    ] = None,
) -> ImportedSuite:
    """Make a suite of an eval file, or of a zip with its fixtures. Cases keep their keys."""
    async with services.database.read() as reading:
        skill = await load_version(reading, project_id, skill_id, None)
    try:
        if is_zip(body := await request.body()):
            read = await asyncio.to_thread(read_zipped_suite, body, skill.name, skill.files, file)
        else:
            read = await asyncio.to_thread(read_suite, body, skill.name, InMemory(skill.files))
    except Invalid as problem:
        raise Invalid(problem.code, f"The file cannot be imported. {problem.detail}") from None
    async with store.changing(services, project_id) as db:
        name = name or await _name_for(db, skill_id, read.cases)
        suite = await store.suite_named(db, project_id, skill_id, name)
        suite = suite or await store.add_suite(db, project_id, skill_id, name)
        overlays = {case.key: case.setup for case in suite.cases}
        dropped = await store.take_file(suite, read.cases, services.settings)
        if is_zip(body):
            suite.setup = read.setup
        else:  # A bare file can say nothing of the overlays.
            suite.cases = [
                c.model_copy(update={"setup": overlays.get(c.key, {})}) for c in suite.cases
            ]
    removed = [f"The file does not have these cases, so they left the suite: {', '.join(dropped)}."]
    return ImportedSuite(
        **dict(Suite.model_validate(suite)),
        warnings=read.warnings + removed * bool(dropped),
        advice=await asyncio.to_thread(advise, suite.cases, skill.name, skill.description),
    )


@router.get(
    "/suites/{suite_id}/export",
    response_class=Response,
    responses={200: {"content": {"application/json": {}}}},
)
async def export_suite(
    suite_id: str,
    services: AppServices,
    project_id: MayRead,
    file_format: Annotated[Literal["evals", "triggers"], Query(alias="format")] = "evals",
) -> Response:
    """Download a suite as evals.json, or its probes as triggers.json."""
    async with services.database.read() as db:
        suite = await store.find_suite(db, project_id, suite_id)
        name = (await find_version(db, project_id, suite.skill_id)).version.name
    written = (
        evals_json(name, suite.cases) if file_format == "evals" else triggers_json(suite.cases)
    )
    return download(to_json(written, indent=2) + b"\n", f"{file_format}.json", "application/json")


async def _name_for(db: Transaction, skill_id: str, cases: Sequence[Case]) -> str:
    """An unnamed file replaces only a suite that it is plainly a later form of."""
    suites = (
        await db.scalars(select(SuiteRow).filter_by(skill_id=skill_id).order_by(SuiteRow.id))
    ).all()
    has_checks, prompts = any(case.checks for case in cases), {case.prompt for case in cases}
    for suite in suites:
        shared = sum(case.prompt in prompts for case in suite.cases)
        if 2 * shared >= len(suite.cases) > 0 and has_checks == any(c.checks for c in suite.cases):
            return suite.name
    return unused_key("evals" if has_checks else "triggers", {suite.name for suite in suites})
