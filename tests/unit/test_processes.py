"""A child process ends with its block, whenever that is cancelled."""

import asyncio
import time
from asyncio.subprocess import PIPE

import pytest

from skillgrid.kit.processes import child_process


@pytest.mark.parametrize("steps", range(1, 9))
def test_a_cancel_at_any_step_of_the_start_waits_for_no_grandchild(tmp_path, steps):
    outlived = tmp_path / "outlived"

    async def run():
        script = f"(sleep 20; touch {outlived}) & wait"
        async with child_process("sh", "-c", script, stdin=PIPE, stdout=PIPE) as child:
            await child.communicate()

    async def cancel():
        task = asyncio.create_task(run())
        for _ in range(steps):
            await asyncio.sleep(0)
        time.sleep(0.05)  # noqa: ASYNC251 - The loop must stand still while the shell forks.
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())

    assert not outlived.exists()
