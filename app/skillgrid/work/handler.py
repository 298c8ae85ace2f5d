"""What each type of paid work does for itself. The worker does the rest."""

from collections.abc import Mapping
from typing import Any, Protocol

from skillgrid.llm.faults import Fault
from skillgrid.scoring.schemas import Result
from skillgrid.services import Services
from skillgrid.work.active import ActiveWork
from skillgrid.work.recorder import Recorder
from skillgrid.work.schemas import WorkType
from skillgrid.work.tables import AnyWork


class WorkHandler(Protocol[AnyWork]):
    async def carry_out(self, work: ActiveWork[AnyWork]) -> None:
        """Do the work, from wherever an earlier worker left it."""

    async def keep_what_is_done(
        self, services: Services, recorder: Recorder[AnyWork], fault: Fault
    ) -> None:
        """Close whatever a crash left open, without calling a model."""

    def conclude(self, services: Services, recorder: Recorder[AnyWork]) -> Result | None:
        """Hand over whatever commits with the end, and return the result for the last event."""


WorkHandlers = Mapping[WorkType, WorkHandler[Any]]
