"""A job in hand."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from sqlalchemy import ColumnElement

from skillgrid.kit.terms import Role
from skillgrid.llm.budget import Budget
from skillgrid.llm.caller import Caller, ModelSession
from skillgrid.llm.faults import CallFailed
from skillgrid.planning.plan import PlannedRun
from skillgrid.runs.tables import RunRow
from skillgrid.services import Services
from skillgrid.work.recorder import Recorder

TakeUp = Callable[[Services, str, ColumnElement[bool]], Awaitable[timedelta | None]]


@dataclass(frozen=True)
class Work:
    """A job that is resumed starts again from the top, and the journal answers what was bought."""

    services: Services
    recorder: Recorder
    run: PlannedRun
    caller: Caller
    budget: Budget
    take_up: TakeUp
    """Carries out another run, in this worker."""

    @property
    def job(self) -> RunRow:
        return self.recorder.run

    @cached_property
    def assistant(self) -> ModelSession:
        return self.caller.session(self.run.plan.assistant_model, Role.ASSISTANT)

    def stop_if_ended(self) -> None:
        if error := self.job.error:
            raise CallFailed(error.code, error.detail)
