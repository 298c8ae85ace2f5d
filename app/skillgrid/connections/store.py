"""A project's stored connections."""

from sqlalchemy import bindparam, delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.connections.catalog import UnsealedConnection
from skillgrid.connections.schemas import ConnectionCreate, ConnectionModel
from skillgrid.connections.tables import ConnectionRow
from skillgrid.kit.logs import log_redactor
from skillgrid.kit.problems import NotFound
from skillgrid.outbound.addresses import Reach
from skillgrid.storage.columns import new_id
from skillgrid.storage.database import Transaction
from skillgrid.storage.vault import Vault

_OF_PROJECT = select(ConnectionRow).filter_by(project_id=bindparam("project_id"))


async def save_connection(
    db: Transaction, vault: Vault, project_id: str, connection: ConnectionCreate
) -> None:
    """Replace any of the same name whole, so that an old key never follows a new address."""
    unsealed = UnsealedConnection.of(connection, "project")
    values = {
        "base_url": unsealed.base_url,
        "sealed_api_key": unsealed.api_key and vault.seal(unsealed.api_key),
        "models": unsealed.models,
        "concurrency": unsealed.concurrency,
    }
    new = db.upsert(ConnectionRow).values(
        id=new_id("connection"), project_id=project_id, name=unsealed.name, **values
    )
    await db.execute(new.on_conflict_do_update(index_elements=["project_id", "name"], set_=values))


async def set_models(
    db: Transaction, project_id: str, name: str, models: list[ConnectionModel]
) -> None:
    query = update(ConnectionRow).filter_by(project_id=project_id, name=name).values(models=models)
    if await db.scalar(query.returning(ConnectionRow.id)) is None:
        raise NotFound("connection", name)


async def delete_connection(db: Transaction, project_id: str, name: str) -> None:
    query = delete(ConnectionRow).filter_by(project_id=project_id, name=name)
    if await db.scalar(query.returning(ConnectionRow.id)) is None:
        raise NotFound("connection", name)


async def unsealed_connections(
    db: AsyncSession, vault: Vault, project_id: str, reach: Reach
) -> list[UnsealedConnection]:
    connections = []
    for row in await db.scalars(_OF_PROJECT, {"project_id": project_id}):
        api_key = row.sealed_api_key and vault.open(row.sealed_api_key)
        log_redactor.learn(api_key or "")
        connections.append(
            UnsealedConnection(
                name=row.name,
                source="project",
                base_url=row.base_url,
                api_key=api_key,
                models=row.models,
                concurrency=row.concurrency,
                reach=reach if row.base_url else None,
                key_lost=row.sealed_api_key is not None and api_key is None,
            )
        )
    return connections
