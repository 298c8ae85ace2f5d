"""Lanes keep in step only while the process is busy."""

import asyncio
from types import SimpleNamespace

import pytest

from skillgrid.kit import stages


@pytest.mark.parametrize(("cpu_seconds", "order"), [(0.9, "abab"), (0.2, "aabb")])
def test_tasks_take_a_stage_together_only_in_a_busy_process(monkeypatch, cpu_seconds, order):
    clock = SimpleNamespace(monotonic=lambda: 0, process_time=lambda: 0)
    monkeypatch.setattr(stages, "time", clock)
    monkeypatch.setattr(stages, "_LOAD", stages._Load())
    clock.monotonic, clock.process_time = lambda: 1, lambda: cpu_seconds
    steps = []

    async def lane(name):
        steps.append(name)
        await stages.next_stage()
        steps.append(name)

    async def both():
        await asyncio.gather(lane("a"), lane("b"))

    asyncio.run(both())

    assert "".join(steps) == order
