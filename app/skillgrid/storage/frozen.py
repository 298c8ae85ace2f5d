"""Freeing the locks of a process that froze in the middle of a statement to Postgres.

`idle_in_transaction_session_timeout` ends one that froze between statements. None of Postgres's
time-outs before version 17 ends one that it is still reading a statement from.
"""

import structlog
from sqlalchemy import text

from skillgrid.storage.database import Database

log = structlog.get_logger(__name__)

_END_FROZEN = text("""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user
        AND application_name = current_setting('application_name')
        AND state = 'active' AND wait_event_type = 'Client'
        AND state_change < now() - make_interval(secs => :seconds)
        AND pid IN (
            SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
            WHERE datname = current_database() AND wait_event_type = 'Lock'
        )
""")


async def end_frozen_connections(database: Database, seconds: float) -> None:
    """End those of Skillgrid's own that have been silent so long, and hold another one up."""
    async with database.read() as db:
        ended = (await db.scalars(_END_FROZEN, {"seconds": seconds})).all()
    if ended:
        log.warning("database.frozen_connections_ended", connections=len(ended))
