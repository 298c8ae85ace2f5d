"""Alembic's entry point. Skillgrid runs it at start, and hands it an open connection."""

from typing import Any, Literal

from alembic import context

from skillgrid.storage.columns import Table, Timestamp
from skillgrid.storage.documents import CompressedJson, VersionedJson

# PgQueuer migrates its own tables, and the reserve is dropped to make room.
_UNMIGRATED = ("pgqueuer", "disk_reserve")


def _plain_type(kind: str, item: Any, _context: Any) -> str | Literal[False]:
    """A migration must not depend on application code, which will change."""
    if kind == "type" and isinstance(item, CompressedJson):
        return "sa.LargeBinary()"
    if kind == "type" and isinstance(item, VersionedJson):
        return "sa.JSON()"
    if kind == "type" and isinstance(item, Timestamp):
        return "sa.DateTime(timezone=True)"
    if kind == "type" and hasattr(item, "enums"):
        return f"sa.String({item.length})"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Table.metadata,
    include_name=lambda name, kind, _: kind != "table" or not str(name).startswith(_UNMIGRATED),
    render_item=_plain_type,
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
