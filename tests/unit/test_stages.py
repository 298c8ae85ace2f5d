"""Lanes keep in step only while the event loop is busy."""

import asyncio
from types import SimpleNamespace

import pytest

from skillgrid.kit import stages


@pytest.mark.parametrize(("busy_share", "order"), [(0.9, "ababAB"), (0.2, "abaAbB")])
def test_tasks_keep_in_step_only_on_a_busy_loop(monkeypatch, busy_share, order):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(stages, "time", clock)
    steps, turn = [], asyncio.Lock()

    async def lane(name):
        steps.append(name)
        await stages.next_stage()
        await stages.fall_out_of_step(turn)
        steps.append(name)
        asyncio.get_running_loop().call_soon(steps.append, name.upper())

    async def after_a_second_of_work():
        await stages.next_stage()
        await asyncio.sleep(0)
        clock.now += 1 - busy_share
        await stages.next_stage()
        clock.now += busy_share
        await asyncio.sleep(0)
        await asyncio.gather(lane("a"), lane("b"))

    asyncio.run(after_a_second_of_work())

    assert "".join(steps) == order
