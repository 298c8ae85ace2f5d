"""The base of every table, and column types that behave alike on SQLite and Postgres."""

import secrets
import time
from datetime import UTC, datetime
from enum import StrEnum
from typing import ClassVar

from sqlalchemy import DateTime, Dialect, Double, Enum, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase

WRITTEN_ONCE = {"written_once": True}
"""The `info` of a long column that never changes once it is set.

Replacing its row leaves it alone, as Postgres would keep a second copy until it is vacuumed.
"""


def now() -> datetime:
    return datetime.now(UTC)


def new_id(prefix: str) -> str:
    """Return an id that sorts by when it was made, which is the order that lists use."""
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(5)}"


class Timestamp(TypeDecorator[datetime]):
    """A time in UTC. SQLite does not keep the zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value if value.tzinfo else value.replace(tzinfo=UTC))


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        datetime: Timestamp,
        # Plain strings, so that a new member needs no migration.
        StrEnum: Enum(
            StrEnum,
            native_enum=False,
            length=32,
            values_callable=lambda members: [member.value for member in members],
        ),
    }
