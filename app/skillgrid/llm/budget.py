"""The cap on a run's money and calls."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from skillgrid.kit.text import count, dollars
from skillgrid.llm.faults import CallFailed, Fault, FaultCode


@dataclass(eq=False)
class Reservation:
    amount_usd: float
    priority: int
    charge_usd: float = 0
    """What the call turned out to cost. Set it before the reservation ends."""
    confirmed: bool = True


class Budget:
    """A cap that lets a call start only if its worst case fits beside the calls in flight."""

    def __init__(
        self,
        limit_usd: float,
        max_calls: int,
        spent_usd: float = 0,
        calls: int = 0,
        unconfirmed_usd: float = 0,
    ) -> None:
        self._limit_usd = limit_usd
        self._max_calls = max_calls
        self._spent_usd = spent_usd
        self._calls = calls
        self.unconfirmed_usd = unconfirmed_usd
        """The part of the spend that is the worst case of calls that have ended."""
        self._waiting: list[Reservation] = []
        self._held: list[Reservation] = []
        self._changed = asyncio.Event()
        self.exhausted: Fault | None = None
        """Why a call was first turned away."""

    @property
    def left_usd(self) -> float:
        return max(0, self._limit_usd - self._spent_usd)

    @property
    def calls_left(self) -> int:
        return max(0, self._max_calls - self._calls)

    def charge(self, amount_usd: float, calls: int) -> None:
        """Count money and calls that were spent out of this budget elsewhere."""
        self._spent_usd += amount_usd
        self._calls += calls

    def count_call(self) -> None:
        if self._calls >= self._max_calls:
            detail = f"The run reached its cap of {count(self._max_calls, 'call')}."
            raise self._refusal(FaultCode.CALL_LIMIT, detail)
        self._calls += 1

    @asynccontextmanager
    async def reserve(
        self, least_usd: float, wanted_usd: float, priority: int
    ) -> AsyncIterator[Reservation]:
        """Hold the wanted amount, once it fits. If less is left, hold that, down to the least.

        Lower priorities go first, so that a tight budget finishes some trials, not half of all.
        """
        reservation = Reservation(wanted_usd, priority)
        await self._until_it_fits(reservation, least_usd)
        self._held.append(reservation)
        try:
            yield reservation
        finally:
            self._held.remove(reservation)
            self._spent_usd += reservation.charge_usd
            if not reservation.confirmed:
                self.unconfirmed_usd += reservation.charge_usd
            self._wake_waiters()

    async def _until_it_fits(self, reservation: Reservation, least_usd: float) -> None:
        self._waiting.append(reservation)
        try:
            while True:
                left_usd = self.left_usd
                if reservation is min(self._waiting, key=lambda waiter: waiter.priority):
                    reservation.amount_usd = max(least_usd, min(reservation.amount_usd, left_usd))
                    held_usd = sum(held.amount_usd for held in self._held)
                    if reservation.amount_usd <= max(0, left_usd - held_usd):
                        return
                    if not self._held:
                        raise self._refusal(
                            FaultCode.BUDGET_EXHAUSTED,
                            f"The next call could cost {dollars(least_usd)}, and"
                            f" {dollars(left_usd)} of the budget was left.",
                        )
                await self._changed.wait()
        finally:
            self._waiting.remove(reservation)
            self._wake_waiters()

    def _wake_waiters(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _refusal(self, code: FaultCode, detail: str) -> CallFailed:
        refusal = CallFailed(code, detail)
        self.exhausted = self.exhausted or refusal.fault
        return refusal
