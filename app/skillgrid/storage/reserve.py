"""Room that is held back on the database's disk, so that work can still end when that fills."""

import asyncio
import sqlite3
from abc import ABC, abstractmethod

import structlog
from sqlalchemy.exc import DBAPIError

from skillgrid.kit.problems import NO_ROOM, DiskFull

log = structlog.get_logger(__name__)

HOW_TO_MAKE_ROOM = "Free some room on it, or remove old runs: `skillgrid prune --help` says how."
# SQLite reports a quota, and no room for the log's index, as errors of input and output.
_SQLITE_ERRORS = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
_POSTGRES_STATE = "53100"


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, DBAPIError):
        cause = error.orig and (error.orig.__cause__ or error.orig)
        return cause is not None and is_disk_full(cause)
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorname", None) in _SQLITE_ERRORS
    if isinstance(error, OSError):
        return error.errno in NO_ROOM
    return getattr(error, "sqlstate", None) == _POSTGRES_STATE


def refusal_for(error: BaseException) -> DiskFull:
    """Put an error for which `is_disk_full` holds into words."""
    if isinstance(error, OSError):
        return DiskFull(
            "The disk of the server's temporary folder (TMPDIR) or of its data folder is full."
            " Free some room on it, and try again."
        )
    return DiskFull(f"The database's disk is full, so nothing was changed. {HOW_TO_MAKE_ROOM}")


class Reserve(ABC):
    def __init__(self) -> None:
        self.spent = asyncio.Event()
        """Set from when the disk is found full until the reserve is held again."""
        self._turn = asyncio.Lock()

    async def has_room(self) -> bool:
        """Hold the reserve if it is not held, and say whether there is room beside it."""
        async with self._turn:
            if await self._hold():
                self.spent.clear()
            else:
                self._note_full()
            return not self.spent.is_set()

    async def require_room(self) -> None:
        """Refuse what would add to the database: the reserve is for endings and for deletion."""
        if not await self.has_room():
            raise DiskFull(
                "The database's disk is full, so nothing new can be stored or started."
                f" {HOW_TO_MAKE_ROOM} About {self.needed_bytes / 2**20:.0f} MB must be free."
            )

    async def release_if_full(self, error: BaseException) -> None:
        """Give the room up if a write has failed for lack of it. The write may then be repeated."""
        if is_disk_full(error):
            async with self._turn:
                self._note_full()
                await self._release()

    def _note_full(self) -> None:
        if not self.spent.is_set():
            log.error("database.disk_full", advice=HOW_TO_MAKE_ROOM)
        self.spent.set()

    async def look(self) -> None:  # noqa: B027
        """Notice if another process has given the reserve up."""

    @property
    @abstractmethod
    def needed_bytes(self) -> int:
        """The room that the reserve takes, and that must be free beside it."""

    @abstractmethod
    async def _hold(self) -> bool:
        """Hold the reserve, or else hold none of it and return False."""

    @abstractmethod
    async def _release(self) -> None: ...
