"""Pruning what is old."""

from skillgrid.api.dependencies import AppServices, MayAdminister
from skillgrid.api.requests import json_router
from skillgrid.retention.ages import asked_retention
from skillgrid.retention.pruning import prune
from skillgrid.retention.schemas import PruneReport, PruneRequest
from skillgrid.retention.shrinking import shrink_sqlite, vacuum_postgres
from skillgrid.storage.columns import now

router = json_router("/v1", "Storage")


@router.post("/prune")
async def prune_project(
    body: PruneRequest, services: AppServices, project_id: MayAdminister
) -> PruneReport:
    """Say what of the project is old enough to go, and with `"dry_run": false` remove it.

    References, pinned and reviewed runs, and the bill always stay.
    """
    retention = asked_retention(body, services.settings)
    as_of = min(body.as_of, now()) if body.as_of else now()
    report = await prune(services, project_id, retention, as_of, dry_run=body.dry_run)
    if body.dry_run:
        return report
    if services.database.postgres_dsn:
        await vacuum_postgres(services.database)
        return report
    freed_bytes = await shrink_sqlite(services.database, may_rewrite=True)
    return report.model_copy(update={"freed_bytes": freed_bytes})
