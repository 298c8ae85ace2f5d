"""The loop in each worker that prunes every project."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from sqlalchemy import select

from skillgrid.kit.tasks import alongside
from skillgrid.projects.tables import ProjectRow
from skillgrid.retention.ages import unasked_retention
from skillgrid.retention.pruning import prune
from skillgrid.retention.shrinking import shrink_sqlite
from skillgrid.services import Services
from skillgrid.storage.columns import now
from skillgrid.storage.database import is_outage

log = structlog.get_logger(__name__)

# Late enough to slow no start, and soon enough for a server that seldom stays up for long.
_FIRST_WAIT_SECONDS = 60


async def prune_at_intervals(services: Services) -> None:
    """Prune until the process is told to stop."""
    if services.settings.prune_interval_seconds:
        async with alongside(_keep_pruning(services)):
            await services.stopping.wait()


async def _keep_pruning(services: Services) -> None:
    interval_seconds = services.settings.prune_interval_seconds
    await asyncio.sleep(min(interval_seconds, _FIRST_WAIT_SECONDS))
    while True:
        with _logging_failure():
            await _prune_all(services)
        await asyncio.sleep(interval_seconds)


async def _prune_all(services: Services) -> None:
    database = services.database
    async with database.read() as db:
        projects = (await db.scalars(select(ProjectRow))).all()
    for project in projects:
        retention = unasked_retention(
            services.settings, predates_retention=bool(project.predates_retention)
        )
        with _logging_failure():
            await prune(services, project.id, retention, now(), dry_run=False)
    if not database.postgres_dsn:
        await shrink_sqlite(database, may_rewrite=False)


@contextmanager
def _logging_failure() -> Iterator[None]:
    """What was old still is, so the next prune tries again."""
    try:
        yield
    except Exception as error:
        if not is_outage(error):
            log.exception("prune.failed")
