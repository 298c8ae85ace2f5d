"""Routes for suites and their cases."""

import asyncio

from fastapi import Response
from sqlalchemy import select
from sqlalchemy.orm import defer

from skillgrid.api.dependencies import AppServices, MayAdminister, MayRead, MayRun
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.cases.advice import Advice, advise
from skillgrid.cases.case import Case
from skillgrid.cases.keys import carry_over
from skillgrid.comparisons.references import find_reference
from skillgrid.kit.problems import Invalid
from skillgrid.kit.schema import Page
from skillgrid.skills.store import find_version
from skillgrid.suites import store
from skillgrid.suites.choosing import suite_for
from skillgrid.suites.schemas import (
    CaseOrder,
    CaseUpdate,
    Suite,
    SuiteChoice,
    SuiteCreate,
    SuiteSummary,
    SuiteUpdate,
)
from skillgrid.suites.tables import SuiteRow

router = json_router("/v1", "Suites")


@router.post("/skills/{skill_id}/suites", status_code=201)
async def create_suite(
    skill_id: str, body: SuiteCreate, services: AppServices, project_id: MayRun
) -> Suite:
    """Add a suite to a skill."""
    async with store.changing(services, project_id) as db:
        suite = await store.add_suite(db, project_id, skill_id, body.name)
        store.set_cases(suite, body.cases, services.settings)
        suite.setup = body.setup
        suite.packages = body.packages
    return Suite.model_validate(suite)


@router.post("/skills/{skill_id}/suites/choose")
async def choose_suite(
    skill_id: str, body: SuiteChoice, services: AppServices, project_id: MayRun
) -> SuiteSummary:
    """Get the suite that would lose nothing by these cases, or add an empty one. None is saved."""
    store.check_size(len(body.cases), services.settings)
    async with store.changing(services, project_id) as db:
        suite = await suite_for(db, project_id, skill_id, body)
    return SuiteSummary.model_validate(suite)


@router.get("/skills/{skill_id}/suites")
async def list_suites(
    skill_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[SuiteSummary]:
    """List a skill's suites, oldest first, without their cases."""
    query = (
        select(SuiteRow)
        .filter_by(skill_id=skill_id)
        .options(*map(defer, (SuiteRow.cases, SuiteRow.setup, SuiteRow.source)))
    )
    async with services.database.read() as db:
        await find_version(db, project_id, skill_id)
        return await paging.fetch(db, query, SuiteRow.id, SuiteSummary.model_validate)


@router.get("/suites/{suite_id}")
async def get_suite(suite_id: str, services: AppServices, project_id: MayRead) -> Suite:
    """Get a suite, with its cases."""
    async with services.database.read() as db:
        return Suite.model_validate(await store.find_suite(db, project_id, suite_id))


@router.patch("/suites/{suite_id}")
async def update_suite(
    suite_id: str, body: SuiteUpdate, services: AppServices, project_id: MayRun
) -> Suite:
    """Rename a suite, replace its cases, or pin its reference run."""
    async with store.changing(services, project_id) as db:
        suite = await store.find_suite(db, project_id, suite_id)
        if body.name not in (None, suite.name):
            await store.check_name_is_free(db, project_id, suite.skill_id, body.name)
            suite.name = body.name
        if body.cases is not None and body.from_file:
            await store.take_file(suite, body.cases, services.settings)
        elif body.cases is not None:
            store.check_size(len(body.cases), services.settings)
            cases = await asyncio.to_thread(carry_over, suite.cases, body.cases)
            store.set_cases(suite, cases, services.settings)
        if body.setup is not None:
            suite.setup = body.setup
        if body.packages is not None:
            suite.packages = body.packages
        for name in body.model_fields_set & {"repeats", "kind", "source"}:
            setattr(suite, name, getattr(body, name))
        if "pinned_run_id" in body.model_fields_set:
            if body.pinned_run_id is not None:
                await find_reference(db, project_id, body.pinned_run_id, suite.skill_id)
            suite.pinned_run_id = body.pinned_run_id
    return Suite.model_validate(suite)


@router.delete("/suites/{suite_id}", status_code=204, response_class=Response)
async def delete_suite(suite_id: str, services: AppServices, project_id: MayAdminister) -> None:
    """Delete a suite. Its runs stay, with the cases that they ran."""
    async with store.changing(services, project_id) as db:
        await db.delete(await store.find_suite(db, project_id, suite_id))


@router.get("/suites/{suite_id}/advice")
async def list_advice(
    suite_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[Advice]:
    """List what could make a suite's results mislead. This calls no model."""
    async with services.database.read() as db:
        suite = await store.find_suite(db, project_id, suite_id)
        version = (await find_version(db, project_id, suite.skill_id)).version
    return paging.slice(
        await asyncio.to_thread(advise, suite.cases, version.name, version.description)
    )


@router.put("/suites/{suite_id}/order")
async def reorder_cases(
    suite_id: str, body: CaseOrder, services: AppServices, project_id: MayRun
) -> Suite:
    """Put a suite's cases in a new order."""
    async with store.changing(services, project_id) as db:
        suite = await store.find_suite(db, project_id, suite_id)
        cases = {case.key: case for case in suite.cases}
        if sorted(body.case_keys) != sorted(cases):
            raise Invalid("invalid_order", "case_keys must hold every key of the suite, once.")
        suite.cases = [cases[key] for key in body.case_keys]
    return Suite.model_validate(suite)


@router.get("/suites/{suite_id}/cases")
async def list_cases(
    suite_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[Case]:
    """List a suite's cases, in order."""
    return paging.slice((await get_suite(suite_id, services, project_id)).cases)


@router.post("/suites/{suite_id}/cases", status_code=201)
async def create_case(suite_id: str, body: Case, services: AppServices, project_id: MayRun) -> Case:
    """Add a case at the end of a suite."""
    async with store.changing(services, project_id) as db:
        suite = await store.find_suite(db, project_id, suite_id)
        store.set_cases(suite, [*suite.cases, body], services.settings)
    return body


@router.patch("/suites/{suite_id}/cases/{case_key:path}")
async def update_case(
    suite_id: str, case_key: str, body: CaseUpdate, services: AppServices, project_id: MayRun
) -> Case:
    """Edit a case. It keeps its key, and past runs keep the case as they ran it."""
    async with store.changing(services, project_id) as db:
        suite = await store.find_suite(db, project_id, suite_id)
        edited = body.applied_to(store.find_case(suite, case_key))
        suite.cases = [edited if case.key == case_key else case for case in suite.cases]
    return edited


@router.delete("/suites/{suite_id}/cases/{case_key:path}", status_code=204, response_class=Response)
async def delete_case(
    suite_id: str, case_key: str, services: AppServices, project_id: MayRun
) -> None:
    """Take a case out of a suite."""
    async with store.changing(services, project_id) as db:
        suite = await store.find_suite(db, project_id, suite_id)
        gone = store.find_case(suite, case_key)
        store.set_cases(
            suite, [case for case in suite.cases if case is not gone], services.settings
        )
