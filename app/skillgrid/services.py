"""What one process shares between its routes and its workers."""

import asyncio
from dataclasses import dataclass, field
from functools import cached_property

from skillgrid.attempts.programs.runner import ProgramRunner
from skillgrid.attempts.subscription.runner import SubscriptionRunner
from skillgrid.attempts.workspace.installer import Installer
from skillgrid.attempts.workspace.sandbox import Sandbox
from skillgrid.connections.catalog import Catalog, UnsealedConnection
from skillgrid.connections.store import unsealed_connections
from skillgrid.documents.reader import DocumentReader
from skillgrid.llm.loading import load_gateway
from skillgrid.llm.pool import CallPool
from skillgrid.llm.retries import CallPolicy
from skillgrid.outbound.addresses import Reach
from skillgrid.outbound.sessions import Outbound
from skillgrid.projects.access import Access
from skillgrid.settings import Settings
from skillgrid.simulator.built_in import BuiltIn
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
    access: Access
    outbound: Outbound
    sandbox: Sandbox
    programs: ProgramRunner
    subscriptions: SubscriptionRunner
    installer: Installer
    documents: DocumentReader
    simulated: BuiltIn
    stopping: asyncio.Event
    folder_slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(2))
    """One for each uploaded folder that may be read at once."""

    @cached_property
    def loading(self) -> "asyncio.Task[CallPool]":
        """The import of LiteLLM, begun on first use. A command that only reads never uses it."""
        return asyncio.create_task(self._load_call_pool())

    async def call_pool(self) -> CallPool:
        return await asyncio.shield(self.loading)

    async def _load_call_pool(self) -> CallPool:
        policy = CallPolicy(
            timeout_seconds=self.settings.call_timeout_seconds,
            max_retries=self.settings.max_retries,
            retry_base_seconds=self.settings.retry_base_seconds,
            max_retry_wait_seconds=self.settings.max_retry_wait_seconds,
        )
        gateway = await load_gateway(self.outbound)
        gateway.price_map.use_file(self.settings.prices_path)
        return CallPool(gateway, policy)

    async def reach(self) -> Reach:
        """Return where a URL that came through the API may lead."""
        return self._reach(await self.access.local_mode())

    def _reach(self, local_mode: bool) -> Reach:
        if self.settings.webhook_allow_private:
            return Reach.ANYWHERE
        return Reach.PUBLIC_AND_LOOPBACK if local_mode else Reach.PUBLIC

    async def catalog(self, project_id: str) -> Catalog:
        gateway = (await self.call_pool()).gateway
        async with self.database.read() as db:
            local_mode = await self.access.local_mode_in(db)
            connections = await unsealed_connections(
                db, self.vault, project_id, self._reach(local_mode)
            )
        server_keys = local_mode or project_id in self.settings.server_key_projects
        if server_keys:
            # First, so that a project's own connection of the same name takes its place.
            of_server = [UnsealedConnection.of(c, "server") for c in self.settings.connections]
            connections = [*of_server, *connections]
        return Catalog(
            gateway,
            connections,
            self.simulated.url_for,
            self.subscriptions,
            local_mode=local_mode,
            server_keys=server_keys,
            judge_models=self.settings.judge_models,
            default_concurrency=self.settings.connection_concurrency,
        )
