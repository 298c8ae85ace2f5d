"""What one process shares between its routes and its workers."""

import asyncio
from dataclasses import dataclass

from skillgrid.connections.catalog import Catalog
from skillgrid.connections.store import stored_links
from skillgrid.llm.caller import Switchboard
from skillgrid.settings import Settings
from skillgrid.storage.database import Database
from skillgrid.storage.queue import Queue
from skillgrid.storage.signals import Signals
from skillgrid.storage.vault import Vault


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    signals: Signals
    queue: Queue
    vault: Vault
    loading: "asyncio.Task[Switchboard]"
    """Done once LiteLLM has been imported."""
    stopping: asyncio.Event

    async def switchboard(self) -> Switchboard:
        return await asyncio.shield(self.loading)

    async def catalog(self, project_id: str) -> Catalog:
        gateway = (await self.switchboard()).gateway
        async with self.database.read() as db:
            return Catalog(gateway, self.settings, await stored_links(db, self.vault, project_id))
