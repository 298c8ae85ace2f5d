"""Routes that move cases between advisory and binding."""

from typing import Any

from fastapi import Response
from sqlalchemy import Select, select

from skillgrid.api.dependencies import AppServices, MayRead, MayRun
from skillgrid.api.downloads import download
from skillgrid.api.paging import Paging
from skillgrid.api.requests import json_router
from skillgrid.formats.markdown import paragraphs, table
from skillgrid.graduation.decisions import decide
from skillgrid.graduation.schemas import AuditEntry, Decided, DecisionRequest
from skillgrid.graduation.standings import standings
from skillgrid.graduation.tables import AuditRow
from skillgrid.kit.schema import Page
from skillgrid.kit.terms import Decision
from skillgrid.kit.text import count
from skillgrid.scoring.graduation_schemas import Standing
from skillgrid.suites.store import find_suite

router = json_router("/v1", "Graduation")

_MARKDOWN: dict[int | str, dict[str, Any]] = {200: {"content": {"text/markdown": {}}}}


@router.get("/suites/{suite_id}/graduation")
async def list_standings(
    suite_id: str, services: AppServices, project_id: MayRead, paging: Paging
) -> Page[Standing]:
    """List how close each case is to graduating, or to a rollback."""
    async with services.database.read() as db:
        suite = await find_suite(db, project_id, suite_id)
        return paging.slice(await standings(db, suite, services.settings))


@router.post("/suites/{suite_id}/graduate", status_code=201)
async def graduate_cases(
    suite_id: str, body: DecisionRequest, services: AppServices, project_id: MayRun
) -> Decided:
    """Make advisory cases binding. 409 says which conditions are unmet."""
    return await decide(services, project_id, suite_id, Decision.GRADUATE, body)


@router.post("/suites/{suite_id}/rollback", status_code=201)
async def roll_back_cases(
    suite_id: str, body: DecisionRequest, services: AppServices, project_id: MayRun
) -> Decided:
    """Make binding cases advisory again."""
    return await decide(services, project_id, suite_id, Decision.ROLLBACK, body)


@router.get("/audit")
async def list_audit_entries(
    services: AppServices, project_id: MayRead, paging: Paging, suite_id: str | None = None
) -> Page[AuditEntry]:
    """List graduations and rollbacks, newest first."""
    async with services.database.read() as db:
        query = _entries(project_id, suite_id)
        return await paging.fetch(
            db, query, AuditRow.id, AuditEntry.model_validate, descending=True
        )


@router.get("/audit/export", response_class=Response, responses=_MARKDOWN)
async def export_audit_log(
    services: AppServices, project_id: MayRead, suite_id: str | None = None
) -> Response:
    """Download the audit log as Markdown, oldest first."""
    async with services.database.read() as db:
        entries = await db.scalars(_entries(project_id, suite_id).order_by(AuditRow.id))
    headings = [
        "Date",
        "Action",
        "Asset",
        "Case",
        "Sample",
        "False positives",
        "Approver",
        "Reason",
    ]
    text = paragraphs(["# Graduation log", table(headings, map(_row, entries))])
    return download(text.encode(), "graduation-log.md", "text/markdown")


def _entries(project_id: str, suite_id: str | None) -> Select[AuditRow]:
    query = select(AuditRow).filter_by(project_id=project_id)
    return query if suite_id is None else query.filter_by(suite_id=suite_id)


def _row(entry: AuditRow) -> list[object]:
    rate = "no rate" if entry.false_positive_rate is None else f"{entry.false_positive_rate:.1%}"
    return [
        entry.created_at.date(),
        entry.action,
        entry.skill_name,
        entry.case_key,
        count(entry.sample_size, "simulated run" if entry.simulated else "run"),
        f"{entry.false_positives} ({rate})",
        entry.approver,
        entry.reason or "",
    ]
