"""The files that trials wrote, by the hash of their content."""

from collections.abc import Iterable, Mapping

from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.attempts.workspace.schemas import TrialFile
from skillgrid.projects.store import lock_project
from skillgrid.runs.tables import BlobRow, BlobUseRow
from skillgrid.storage.database import Transaction
from skillgrid.work.tables import WorkRow


def digests_of(files: Iterable[TrialFile]) -> set[str]:
    return {file.digest for file in files if file.digest}


async def save_blobs(work: WorkRow, contents: Mapping[str, bytes], db: Transaction) -> None:
    # Or a deletion could sweep away a blob between our finding it and our claiming it.
    await lock_project(db, work.project_id)
    rows = [{"project_id": work.project_id, "digest": d, "content": c} for d, c in contents.items()]
    await (await db.connection()).execute(db.upsert(BlobRow).on_conflict_do_nothing(), rows)
    await claim_blobs(db, work.id, contents)


async def claim_blobs(db: Transaction, run_id: str, digests: Iterable[str]) -> None:
    if rows := [{"run_id": run_id, "digest": digest} for digest in digests]:
        await (await db.connection()).execute(db.upsert(BlobUseRow).on_conflict_do_nothing(), rows)


async def load_blobs(
    db: AsyncSession, project_id: str, files: Iterable[TrialFile]
) -> dict[str, bytes]:
    if not (digests := digests_of(files)):
        return {}
    query = select(BlobRow.digest, BlobRow.content).filter_by(project_id=project_id)
    return dict((await db.execute(query.where(BlobRow.digest.in_(digests)))).all())


def is_unused(project_id: str) -> ColumnElement[bool]:
    return ~exists().where(
        BlobUseRow.digest == BlobRow.digest,
        BlobUseRow.run_id == WorkRow.id,
        WorkRow.project_id == project_id,
    )


async def sweep_blobs(db: Transaction, project_id: str) -> None:
    """Delete the blobs that no run uses. Lock the project first."""
    await db.execute(delete(BlobRow).where(BlobRow.project_id == project_id, is_unused(project_id)))
