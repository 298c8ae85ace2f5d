"""Long planning leaves the event loop to others."""

import asyncio
from types import SimpleNamespace

import pytest

from skillgrid.planning import pacing


@pytest.mark.parametrize(
    ("held_seconds", "sleeps"), [(0.001, []), (0.01, [0]), (0.5, [0, pytest.approx(0.05)])]
)
def test_work_gives_way_after_a_turn_and_rests_after_a_long_one(monkeypatch, held_seconds, sleeps):
    slept, worked = [], []

    async def sleep(seconds):
        slept.append(seconds)

    clock = SimpleNamespace(thread_time=lambda: sum(worked), monotonic=lambda: sum(slept))
    monkeypatch.setattr(pacing, "time", clock)
    monkeypatch.setattr(pacing, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(pacing.Pacer, "_resting_until", 0)
    pacer = pacing.Pacer()
    worked.append(held_seconds)

    asyncio.run(pacer.give_way())

    assert slept == sleeps
