"""The data folder, the database and the sandbox."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from pathlib import Path
from tempfile import TemporaryFile

from sqlalchemy import false, update
from sqlalchemy.exc import DBAPIError

from skillgrid.attempts.workspace.schemas import WorkspacePlan
from skillgrid.doctor.context import CheckupContext
from skillgrid.doctor.findings import Topic
from skillgrid.doctor.schemas import CheckupFinding
from skillgrid.projects.tables import ProjectRow
from skillgrid.services import Services

_LITTLE_ROOM_BYTES = 200 * 2**20
_LISTENER_SECONDS = 3
_SMALL_WORKSPACE = WorkspacePlan(
    shell=True,
    shell_off=None,
    max_seconds=30,
    command_seconds=30,
    max_files=100,
    max_bytes=2**20,
    max_output_bytes=1000,
    setup_digest="",
)
# By words in the sandbox's reason for being off.
_SANDBOX_MENDS = {
    "SKILLGRID_SHELL": "Unset SKILLGRID_SHELL.",
    "needs Linux": "Run the server on Linux.",
    "not installed": "Install bubblewrap 0.8 or later, as with `apt install bubblewrap`.",
}
_NAMESPACES_MEND = (
    "It needs bubblewrap 0.8 or later, and permission to create user namespaces, which Docker and"
    " AppArmor may withhold."
)


async def data_folder(context: CheckupContext) -> AsyncIterator[CheckupFinding]:
    yield await asyncio.to_thread(examine_folder, context.services.settings.data_dir)


def examine_folder(folder: Path) -> CheckupFinding:
    topic = Topic("data_folder")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"test")
        free_bytes = shutil.disk_usage(folder).free
    except OSError as error:
        mend = "Let the server's user write there, or set SKILLGRID_DATA_DIR to another folder."
        return topic.failed(f"It cannot be written: {error.strerror}.", mend, str(folder))
    detail = f"{folder}, with {free_bytes // 2**20:,} MiB free"
    if free_bytes < _LITTLE_ROOM_BYTES:
        mend = "Make room, or set SKILLGRID_DATA_DIR to a folder on another disk."
        return topic.warning("Its disk is nearly full.", mend, detail)
    return topic.ok("It can be written.", detail)


async def database(context: CheckupContext) -> AsyncIterator[CheckupFinding]:
    topic, services = Topic("database"), context.services
    engine = "Postgres" if services.database.postgres_dsn else "SQLite"
    try:
        async with services.database.write() as db:
            # It changes no row, and still needs permission to write.
            await db.execute(update(ProjectRow).where(false()).values(id=ProjectRow.id))
    except DBAPIError as error:
        mend = "Let the server's user write to it, and make sure that its disk has room."
        yield topic.failed(f"{engine} refuses to write.", mend, str(error.orig))
        return
    if await _queue_works(services):
        yield topic.ok(f"{engine} answers, and takes writes.")
    else:
        yield topic.failed(
            "Postgres answers, but the queue's table or its listener is missing.",
            "Start the server again. Behind a pooler, use session mode: the queue needs LISTEN.",
        )


async def _queue_works(services: Services) -> bool:
    if services.database.postgres_dsn and not services.signals.listening:
        # A server that has just started is still connecting its listener.
        with services.signals.watch("doctor") as watch:
            await watch.wait(_LISTENER_SECONDS)
    async with services.database.read() as db:
        return await services.queue.works(db)


async def why_no_sandbox(services: Services) -> str | None:
    return await services.sandbox.why_off(_SMALL_WORKSPACE)


async def sandbox(context: CheckupContext) -> AsyncIterator[CheckupFinding]:
    topic = Topic("sandbox")
    why_off = await why_no_sandbox(context.services)
    if why_off is None:
        yield topic.ok("Commands run in bubblewrap.")
        return
    mends = (mend for words, mend in _SANDBOX_MENDS.items() if words in why_off)
    found = f"The shell is off, so checks that need it are ungraded: {why_off}."
    yield topic.warning(found, next(mends, _NAMESPACES_MEND))
