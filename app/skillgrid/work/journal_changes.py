"""What one commit adds to a work's journal, and takes from it."""

from collections import defaultdict
from typing import Any

from sqlalchemy import bindparam, delete, insert
from sqlalchemy.ext.asyncio import AsyncConnection

from skillgrid.storage.database import Transaction
from skillgrid.work.tables import CommandRow, ReplyRow

JournalTable = type[ReplyRow] | type[CommandRow]
JOURNAL_TABLES: tuple[JournalTable, ...] = (ReplyRow, CommandRow)

_INSERTS = {table: insert(table) for table in JOURNAL_TABLES}
_DELETES = {
    table: delete(table).filter_by(work_id=bindparam("work"), number=bindparam("trial"))
    for table in JOURNAL_TABLES
}


class JournalChanges:
    def __init__(self) -> None:
        self._added: defaultdict[JournalTable, dict[int, list[dict[str, Any]]]] = defaultdict(dict)
        self._removed: defaultdict[JournalTable, list[int]] = defaultdict(list)

    def add(self, table: JournalTable, trial_number: int, **values: Any) -> None:
        self._added[table].setdefault(trial_number, []).append(values)

    def remove(self, table: JournalTable, trial_number: int, count: int) -> None:
        """Remove all `count` entries of a trial. Those that this commit adds are never written."""
        unwritten = self._added[table].pop(trial_number, [])
        if len(unwritten) < count:
            self._removed[table].append(trial_number)

    async def write(self, connection: AsyncConnection, work_id: str) -> None:
        for table, numbers in self._removed.items():
            trials = [{"work": work_id, "trial": number} for number in numbers]
            await connection.execute(_DELETES[table], trials)
        for table, by_trial in self._added.items():
            rows = [
                {"work_id": work_id, "number": number, **values}
                for number, entries in by_trial.items()
                for values in entries
            ]
            if rows:
                await connection.execute(_INSERTS[table], rows)


async def empty_journal(work_id: str, db: Transaction) -> None:
    for table in JOURNAL_TABLES:
        await db.execute(delete(table).filter_by(work_id=work_id))
