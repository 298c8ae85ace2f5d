"""The reserve beside SQLite: two files that hold nothing.

The large one has no name, so it is in no backup, and is freed when the process ends. The small
one lets a process start on a disk that filled while none was running.
"""

import asyncio
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from skillgrid.kit.problems import NO_ROOM
from skillgrid.storage.reserve import Reserve
from skillgrid.storage.starting_room import LEAST_BYTES, STARTING_FILE

_MOST_BYTES = 32 * 2**20
_STARTING_BYTES = 2**20
_PAGE_BYTES = 4096
_UNUSED_BYTES = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"


class SqliteReserve(Reserve):
    def __init__(self, database: Path) -> None:
        super().__init__()
        self._database = database
        self._log = database.with_name(f"{database.name}-wal")
        self._folder = database.parent
        self._file: IO[bytes] | None = None
        self._is_whole = False

    @property
    def _size_bytes(self) -> int:
        return min(_MOST_BYTES, shutil.disk_usage(self._folder).total // 4 or _MOST_BYTES)

    @property
    def log_pages(self) -> int:
        """How long SQLite's log may grow. Copying it into the database can draw on the reserve."""
        return max(1, min(self._size_bytes, self._free_bytes()) // 8 // _PAGE_BYTES)

    @property
    def needed_bytes(self) -> int:
        return self._size_bytes * 3 // 2

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    async def _hold(self) -> bool:
        if self._file and self._is_whole and self._free_bytes() >= LEAST_BYTES:
            return True
        return await asyncio.to_thread(self._find_room)

    async def _release(self) -> None:
        if self._file:
            await asyncio.to_thread(self._hand_to_log)
        else:
            (self._folder / STARTING_FILE).unlink(missing_ok=True)

    def _hand_to_log(self) -> None:
        """Close the file, and give half of its room to the log, before another process takes it."""
        if self._file is None:
            return
        size_bytes = os.fstat(self._file.fileno()).st_size
        with suppress(OSError, sqlite3.Error), self._connect() as db:
            db.execute("BEGIN IMMEDIATE")  # Nothing else writes to the log meanwhile.
            with self._log.open("r+b", buffering=0) as log:
                end = log.seek(0, os.SEEK_END)
                self.close()
                _allocate(log, end + size_bytes // 2)
        self.close()

    def _connect(self) -> "closing[sqlite3.Connection]":
        return closing(sqlite3.connect(self._database, timeout=1, isolation_level=None))

    def _free_bytes(self) -> int:
        usage = shutil.disk_usage(self._folder)
        # Some network file systems give no size at all.
        return usage.free if usage.total else self.needed_bytes

    def _find_room(self) -> bool:
        self._hand_to_log()
        if self._free_bytes() < self.needed_bytes and not self._reclaim():
            return False
        free_bytes = self._free_bytes()
        # Deleting leaves its room inside the database, where no file can take it.
        self._is_whole = free_bytes >= self.needed_bytes
        size_bytes = self._size_bytes if self._is_whole else free_bytes // 3
        try:
            self._file = TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
            _allocate(self._file, size_bytes)
            with (self._folder / STARTING_FILE).open("ab", buffering=0) as starting:
                _allocate(starting, min(_STARTING_BYTES, size_bytes // 4))
        except OSError as error:
            self.close()
            # Work need not wait for a reserve that this system cannot give.
            return error.errno not in NO_ROOM
        return True

    def _reclaim(self) -> bool:
        """Give the log's room back to the disk if all the room is then enough, and say if it is."""
        with suppress(OSError, sqlite3.Error), self._connect() as db:
            [unused_bytes] = db.execute(_UNUSED_BYTES).fetchone()
            wanted_bytes = max(self.needed_bytes - unused_bytes, 2 * LEAST_BYTES)
            if self._free_bytes() + self._log.stat().st_size >= wanted_bytes:
                db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return bool(self._free_bytes() >= wanted_bytes)
        return False


def _allocate(file: IO[bytes], size_bytes: int) -> None:
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(file.fileno(), 0, size_bytes)
    else:
        file.write(bytes(max(0, size_bytes - file.tell())))
