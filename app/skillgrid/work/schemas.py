"""The types of paid work, and how far a piece of it has come."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Self

from skillgrid.kit.terms import Outcome
from skillgrid.scoring.schemas import Tally


class WorkType(StrEnum):
    RUN = "run"
    JOB = "job"
    BATCH = "batch"

    @property
    def plural(self) -> str:
        return "batches" if self is WorkType.BATCH else f"{self}s"


class Progress(Tally):
    total: int
    finished: int = 0
    skipped: int = 0
    """By `stop_early`. They are not in `total`."""
    waited_seconds: float = 0
    """How long rate limits have paused its calls."""
    waiting_until: datetime | None = None
    """When the latest such pause ends, or ended."""

    @classmethod
    def of_all(cls, runs: Sequence["Progress"]) -> Self:
        """Add up runs that go side by side, and so may wait out the same pause."""
        counts = cls.model_fields.keys() - {"waited_seconds", "waiting_until"}
        return cls(
            **{name: sum(getattr(run, name) for run in runs) for name in counts},
            waited_seconds=max((run.waited_seconds for run in runs), default=0),
            waiting_until=max(filter(None, (run.waiting_until for run in runs)), default=None),
        )

    def with_step(self, step: "Progress") -> "Progress":
        """Add what a step has done. Its trials are in the total already."""
        done = step.model_dump(exclude={"total", "skipped", "waiting_until"})
        return self.model_copy(update={name: getattr(self, name) + n for name, n in done.items()})

    def waiting(self, start: datetime, until: datetime) -> "Progress":
        more = until - max(start, self.waiting_until or start)
        waited_seconds = round(self.waited_seconds + more.total_seconds(), 3)
        return self.model_copy(update={"waited_seconds": waited_seconds, "waiting_until": until})

    def skipping(self, skipped: int) -> "Progress":
        more = max(0, skipped - self.skipped)
        return self.model_copy(update={"total": self.total - more, "skipped": self.skipped + more})

    def after(self, outcome: Outcome) -> "Progress":
        counts = {"finished": self.finished + 1, outcome.value: getattr(self, outcome) + 1}
        return self.model_copy(update=counts)
