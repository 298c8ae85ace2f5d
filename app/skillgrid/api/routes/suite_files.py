"""Routes that take suites in and out as files."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response
from pydantic import AfterValidator
from pydantic_core import to_json
from sqlalchemy import select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.downloads import download
from skillgrid.api.requests import json_router
from skillgrid.api.uploads import FieldMapQuery
from skillgrid.batches.file_preview import preview_file
from skillgrid.cases.advice import advise
from skillgrid.eval_formats.fixture_sources import MemoryFixtures
from skillgrid.eval_formats.reader import SuiteFile, read_suite
from skillgrid.eval_formats.sharing import assets_named, cases_naming, own_cases
from skillgrid.eval_formats.source import read_field_map
from skillgrid.eval_formats.writer import evals_json, triggers_json
from skillgrid.eval_formats.zipped import read_zipped_suite
from skillgrid.formats.archive import is_zip
from skillgrid.formats.paths import relative_path
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.skills.schemas import Label
from skillgrid.skills.store import find_version, load_version
from skillgrid.skills.tables import SkillRow
from skillgrid.suites import store
from skillgrid.suites.importing import default_suite_name, fill_suite
from skillgrid.suites.schemas import (
    ImportedSuite,
    ReadSuite,
    SharedImport,
    Suite,
    SuiteSummary,
)

router = json_router("/v1", "Suites")

_FILE_BODY: dict[str, Any] = {
    "required": True,
    "description": "The file's bytes. It is recognised by its content, whatever the media type.",
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}
_File = Annotated[
    str | None,
    Query(
        description="Which eval file, in a zip that has several: its path, or `plugin-eval` or"
        " `tessl` for the folders of cases. For a file that comes alone, its name."
    ),
]
_Path = Annotated[
    Annotated[str, AfterValidator(relative_path)] | None,
    Query(description="The file's path in its repository, for the patches that graduation gives."),
]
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
    file: _File = None,
    path: _Path = None,
    field_map: FieldMapQuery = None,
) -> ImportedSuite:
    """Make a suite of an eval file, or of a zip with its fixtures. Cases keep their keys."""
    async with services.database.read() as reading:
        skill = await load_version(reading, project_id, skill_id, None)
    body = await request.body()
    read = await _read(body, skill.name, skill.files, file, field_map)
    cases, left_out = await asyncio.to_thread(own_cases, read.cases, skill.type, skill.name)
    read = replace(read, cases=cases)
    async with store.changing(services, project_id) as db:
        name = name or await default_suite_name(db, skill_id, cases)
        suite = await store.find_or_add_suite(db, project_id, skill_id, name)
        removed = await fill_suite(suite, read, path, services.settings, from_zip=is_zip(body))
    return ImportedSuite(
        **dict(Suite.model_validate(suite)),
        warnings=[*read.warnings, *left_out, *removed],
        advice=await asyncio.to_thread(advise, suite.cases, skill.name, skill.description),
        account=read.account,
    )


@router.post("/suites/import", status_code=201, openapi_extra={"requestBody": _FILE_BODY})
async def import_shared_file(
    request: Request,
    services: AppServices,
    project_id: MayRun,
    name: Annotated[Label, Query(description="Of the suite that each asset gets.")] = "conformance",
    file: _File = None,
    path: _Path = None,
    field_map: FieldMapQuery = None,
) -> SharedImport:
    """Give each case of an eval file to the stored asset that its tags name."""
    body = await request.body()
    read = await _read(body, "", {}, file, field_map)
    suites = []
    warnings = list(read.warnings)
    placed: set[str] = set()
    async with store.changing(services, project_id) as db:
        for skill in (await db.scalars(select(SkillRow).filter_by(project_id=project_id))).all():
            cases = await asyncio.to_thread(cases_naming, read.cases, skill.type, skill.slug)
            if not cases:
                continue
            suite = await store.find_or_add_suite(db, project_id, skill.id, name)
            warnings += await fill_suite(
                suite, replace(read, cases=cases), path, services.settings, from_zip=is_zip(body)
            )
            suites.append(suite)
            placed.update(case.key for case in cases)
    unplaced = defaultdict(list)
    for case in read.cases:
        if case.key not in placed:
            unplaced[next(iter(assets_named(case)), "untagged")].append(case.key)
    return SharedImport(
        suites=list(map(SuiteSummary.model_validate, suites)),
        unplaced=unplaced,
        warnings=warnings,
        account=read.account,
    )


@router.post("/suites/read", openapi_extra={"requestBody": _FILE_BODY})
async def read_eval_file(
    request: Request,
    _: MayRead,
    services: AppServices,
    skill_name: Annotated[
        str, Query(description="For a file whose labels name skills, or that serves several.")
    ] = "",
    skill_type: SkillType = SkillType.SKILL,
    file: _File = None,
    field_map: FieldMapQuery = None,
) -> ReadSuite:
    """Read an eval file's cases, and say how to run them. This stores nothing."""
    read = await _read(await request.body(), skill_name, {}, file, field_map)
    return await asyncio.to_thread(preview_file, read, skill_name, skill_type, services.settings)


async def _read(
    body: bytes,
    skill_name: str,
    files: Mapping[str, bytes],
    eval_file: str | None,
    pairs: list[str] | None,
) -> SuiteFile:
    field_map = read_field_map(pairs or [])
    try:
        if is_zip(body):
            return await asyncio.to_thread(
                read_zipped_suite, body, skill_name, files, eval_file, field_map
            )
        source = MemoryFixtures(files, eval_file and f"evals/{eval_file}")
        return await asyncio.to_thread(read_suite, body, skill_name, source, field_map)
    except Invalid as problem:
        raise Invalid(problem.code, f"The file cannot be imported. {problem.detail}") from None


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
    if file_format == "evals":
        written: object = await asyncio.to_thread(evals_json, name, suite.cases, suite.packages)
    else:
        written = await asyncio.to_thread(triggers_json, suite.cases)
    return download(to_json(written, indent=2) + b"\n", f"{file_format}.json", "application/json")
