"""What the operator does straight on the database, since no token can be asked for yet."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from sqlalchemy import select

from skillgrid.connections.tables import ConnectionRow
from skillgrid.kit.problems import Conflict
from skillgrid.server.folder import create_folder
from skillgrid.server.startup import open_database
from skillgrid.settings import Settings
from skillgrid.storage.database import Transaction
from skillgrid.storage.vault import Vault
from skillgrid.webhooks.tables import WebhookRow

_Result = TypeVar("_Result")
_SEALED_COLUMNS = (
    ConnectionRow.sealed_api_key,
    WebhookRow.sealed_secret,
    WebhookRow.sealed_old_secret,
)


def in_transaction(
    settings: Settings, work: Callable[[Transaction], Awaitable[_Result]]
) -> _Result:
    async def main() -> _Result:
        create_folder(settings.data_dir)
        async with open_database(settings) as database, database.write() as db:
            return await work(db)

    return asyncio.run(main())


async def reseal_secrets(db: Transaction, vault: Vault) -> int:
    """Encrypt every stored secret with the newest key, or change nothing. Return how many."""
    resealed = 0
    for column in _SEALED_COLUMNS:
        for row in await db.scalars(
            select(column.class_).where(column.is_not(None)).with_for_update()
        ):
            if (secret := vault.open(getattr(row, column.key))) is None:
                raise Conflict(
                    "secret_key_missing",
                    f"No key opens the secret of {row.id}, so nothing was changed."
                    " List the old keys after the new one in SKILLGRID_SECRET_KEYS.",
                )
            setattr(row, column.key, vault.seal(secret))
            resealed += 1
    return resealed
