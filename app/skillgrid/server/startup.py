"""Opening and closing what a process needs."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from pathlib import Path

import asyncpg
from pgqueuer.domain.settings import db_settings
from platformdirs import site_cache_path
from pydantic import SecretStr
from sqlalchemy.exc import DatabaseError

from skillgrid.attempts.programs.capacity import machine_capacity
from skillgrid.attempts.programs.runner import ProgramRunner
from skillgrid.attempts.subscription.runner import SubscriptionRunner
from skillgrid.attempts.workspace.bubblewrap import SandboxLimits
from skillgrid.attempts.workspace.installer import Installer, InstallRules
from skillgrid.attempts.workspace.sandbox import Sandbox
from skillgrid.connections.catalog import UnsealedConnection
from skillgrid.documents.reader import DocumentLimits, DocumentReader
from skillgrid.kit.logs import log_redactor
from skillgrid.kit.problems import Unavailable
from skillgrid.kit.tasks import alongside
from skillgrid.outbound.sessions import Outbound
from skillgrid.projects.access import Access
from skillgrid.server.folder import create_folder, own_folder
from skillgrid.server.tables import create_tables
from skillgrid.services import Services
from skillgrid.settings import Settings
from skillgrid.simulator.built_in import BuiltIn
from skillgrid.storage.database import Database
from skillgrid.storage.migrate import migrate
from skillgrid.storage.queue import Queue
from skillgrid.storage.signals import Signals
from skillgrid.storage.vault import Vault, folder_key


def open_vault(settings: Settings) -> Vault:
    keys = [key.get_secret_value() for key in settings.secret_keys]
    # Still read beside the setting, so that moving to the setting loses nothing.
    own_key = folder_key(settings.data_dir, create=not keys)
    return Vault([*keys, own_key] if own_key else keys)


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    url = _revealed(settings.database_url)
    database = Database(url, settings.data_dir)
    try:
        try:
            await migrate(database, create_tables)
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, DatabaseError) as error:
            where = "that SKILLGRID_DATABASE_URL names" if url else f"in {settings.data_dir}"
            cause = error.orig if isinstance(error, DatabaseError) else error
            detail = f"The database {where} cannot be opened: {str(cause) or 'no answer'}."
            raise Unavailable("database_unavailable", detail) from None
        yield database
    finally:
        await database.engine.dispose()


@asynccontextmanager
async def open_services(
    settings: Settings, stopping: asyncio.Event, url: str | None = None
) -> AsyncIterator[Services]:
    log_redactor.learn(
        *(UnsealedConnection.of(each, "server").api_key or "" for each in settings.connections)
    )
    create_folder(settings.data_dir)
    async with AsyncExitStack() as stack:
        if settings.database_url is None:
            stack.enter_context(own_folder(settings.data_dir, url))
        vault = open_vault(settings)
        database = await stack.enter_async_context(open_database(settings))
        signals = Signals(database, db_settings().channel)
        if database.postgres_dsn:
            await stack.enter_async_context(alongside(signals.listen()))
        queue = Queue(database, signals, timedelta(seconds=settings.heartbeat_timeout_seconds))
        outbound = Outbound()
        stack.push_async_callback(outbound.close)
        limits = _sandbox_limits(settings)
        sandbox = Sandbox(limits, settings.shell_concurrency, enabled=settings.shell)
        stack.callback(sandbox.close)
        at_once = settings.program_concurrency or machine_capacity()
        programs = ProgramRunner(settings.programs, limits, at_once, enabled=settings.shell)
        stack.callback(programs.close)
        documents = DocumentLimits(
            settings.document_timeout_seconds, settings.document_max_memory_bytes
        )
        access, simulated = Access(database, vault), stack.enter_context(BuiltIn())
        subscriptions = SubscriptionRunner(
            settings.programs,
            access.local_mode,
            enabled=settings.subscription,
            at_once=settings.subscription_concurrency,
            call_seconds=settings.call_timeout_seconds,
        )
        yield Services(
            settings,
            database,
            signals,
            queue,
            vault,
            access,
            outbound,
            sandbox,
            programs,
            subscriptions,
            Installer(_install_rules(settings), limits),
            DocumentReader(documents),
            simulated,
            stopping,
        )


def _sandbox_limits(settings: Settings) -> SandboxLimits:
    return SandboxLimits(
        memory_bytes=settings.shell_max_memory_bytes,
        processes=settings.shell_max_processes,
        folders=settings.shell_folders,
        hidden=[settings.data_dir, Path(os.path.expanduser("~")), Path()],  # noqa: PTH111
    )


def _install_rules(settings: Settings) -> InstallRules:
    # Root's sandboxes run as nobody, who cannot enter the data folder.
    is_root = sys.platform == "linux" and os.geteuid() == 0
    parent = site_cache_path("skillgrid") if is_root else settings.data_dir
    return InstallRules(
        enabled=settings.install_packages,
        folder=settings.packages_dir or parent / "packages",
        max_seconds=settings.install_timeout_seconds,
        max_bytes=settings.install_max_bytes,
        python_index_url=_revealed(settings.python_index_url),
        npm_registry_url=_revealed(settings.npm_registry_url),
    )


def _revealed(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
