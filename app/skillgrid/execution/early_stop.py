"""Skipping the repeats of a trigger cell that could not change its verdict."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from skillgrid.kit.terms import Outcome
from skillgrid.planning.plan import PlannedTrial
from skillgrid.runs.schemas import Plan
from skillgrid.scoring.grid import Observation
from skillgrid.scoring.stats.stopping import settled


class EarlyStop:
    def __init__(
        self, plan: Plan, finished: Callable[[PlannedTrial], Sequence[Observation]]
    ) -> None:
        self._plan = plan
        self._finished = finished
        self._in_flight: Counter[object] = Counter()
        self._trial_ended = asyncio.Event()

    async def needs(self, trial: PlannedTrial) -> bool:
        """Return whether the trial is needed, first waiting for any in flight that could tell."""
        while self._plan.stop_early and trial.side is None:
            seen, pending = self._finished(trial), self._in_flight[trial.cell]
            fired = sum(each.activated is True for each in seen)
            dormant = sum(each.activated is False for each in seen)
            left, rate = self._plan.repeats - len(seen), self._plan.thresholds.fire_rate
            if any(each.activation_right and each.outcome is not Outcome.PASSED for each in seen):
                break  # Something besides the fire rate bears on this cell.
            if settled(fired, dormant, left, rate):
                return False
            all_fire = settled(fired + pending, dormant, left - pending, rate)
            if not (all_fire or settled(fired, dormant + pending, left - pending, rate)):
                break
            await self._trial_ended.wait()
        return True

    @contextmanager
    def in_flight(self, trial: PlannedTrial) -> Iterator[None]:
        self._in_flight[trial.cell] += 1
        try:
            yield
        finally:
            self._in_flight[trial.cell] -= 1
            self._trial_ended.set()
            self._trial_ended = asyncio.Event()
