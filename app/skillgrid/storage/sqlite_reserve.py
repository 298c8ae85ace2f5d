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
        if not self._file:
            (self._folder / STARTING_FILE).unlink(missing_ok=True)
        self.close()

    def _free_bytes(self) -> int:
        usage = shutil.disk_usage(self._folder)
        # Some network file systems give no size at all.
        return usage.free if usage.total else self.needed_bytes

    def _find_room(self) -> bool:
        self.close()
        unused_bytes = self._reclaim() if self._free_bytes() < self.needed_bytes else 0
        free_bytes = self._free_bytes()
        if free_bytes + unused_bytes < self.needed_bytes or free_bytes < 2 * LEAST_BYTES:
            return False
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

    def _reclaim(self) -> int:
        """Give the log's room back to the disk, and return the room inside the database."""
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._database, timeout=1)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return int(db.execute(_UNUSED_BYTES).fetchone()[0])
        return 0


def _allocate(file: IO[bytes], size_bytes: int) -> None:
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(file.fileno(), 0, size_bytes)
    else:
        file.write(bytes(max(0, size_bytes - file.tell())))
