"""What a prune is asked, and what it reports."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

from pydantic import AwareDatetime, Field, StrictBool

from skillgrid.kit.schema import Input, Output

_Days = Annotated[float, Field(ge=0, le=36_500, strict=True)]
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


class PruneRequest(Input):
    dry_run: StrictBool = True
    """Nothing is removed unless this is false."""
    keep_events_days: _Days | None = None
    """Each age defaults to the server's setting of the same name."""
    keep_journals_days: _Days | None = None
    keep_deliveries_days: _Days | None = None
    keep_results_days: _Days | None = None
    as_of: Annotated[AwareDatetime, Field(ge=_EARLIEST)] | None = None
    """Count the ages back from this past time. With a dry run's, nothing more has come of age."""


class KeptReason(StrEnum):
    """Why old work stays. If several hold, the first is given."""

    PINNED = "pinned"
    REVIEWED = "reviewed"
    REFERENCE = "reference"
    DRIFT = "drift"
    GRADUATION = "graduation"
    LAST_RESULT = "last_result"
    NEEDED = "needed"


class Removal(Output):
    count: int = 0
    size_bytes: int = 0
    """Of the content, without the database's indexes and free room."""

    def __add__(self, other: "Removal") -> "Removal":
        return Removal(
            count=self.count + other.count, size_bytes=self.size_bytes + other.size_bytes
        )

    def __sub__(self, other: "Removal") -> "Removal":
        return self + Removal(count=-other.count, size_bytes=-other.size_bytes)


class Retention(Output):
    """How many days each thing is kept after its work has ended. Null is for ever."""

    events_days: float | None
    journals_days: float | None
    deliveries_days: float | None
    results_days: float | None


class PruneReport(Output):
    """What was removed, or in a dry run what would be."""

    dry_run: bool
    as_of: datetime
    retention: Retention
    events: Removal
    journals: Removal
    """It counts replies and the results of commands."""
    deliveries: Removal
    results: Removal
    """It counts runs, jobs and batches. Their size includes their trials, events and deliveries."""
    files: Removal
    """Those that trials wrote, and that no remaining trial has."""
    result_ids: list[str]
    """The runs, jobs and batches that `results` counts, oldest first."""
    kept: dict[KeptReason, int]
    """How many that are old enough stay, by the reason."""
    warnings: list[str]
    freed_bytes: int | None = None
    """How much SQLite's files shrank. Null on Postgres, and in a dry run."""

    @property
    def total(self) -> Removal:
        return self.events + self.journals + self.deliveries + self.results + self.files
