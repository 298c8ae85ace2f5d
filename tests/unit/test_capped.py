"""Capped children: when they start and end, and what becomes of one that passes a cap."""

import asyncio
import os
import sys
from dataclasses import replace

import pytest

from skillgrid.kit import capped
from skillgrid.kit.capped import CappedPool, Caps, ChildFailed, OutOfMemory, OutOfTime, run_capped

CAPS = Caps(cpu_seconds=60, wall_seconds=60, memory_bytes=2**24)
CHILD = """
import os
from skillgrid.kit.capped_child import serve

def handle(request, data):
    print("Noise")
    if request == "swell":
        bytearray(2**25)
    if request == "raise":
        raise KeyError("tea")
    if request == "spin" and data:
        open(data, "w").close()
    while request == "spin":
        pass
    return str(os.getpid())

serve(handle)
"""


@pytest.fixture(autouse=True)
def child_module(tmp_path, monkeypatch):
    (tmp_path / "child.py").write_text(CHILD)
    monkeypatch.syspath_prepend(tmp_path)


def is_running(pid):
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return False
    return True


async def ask(pool, request, data=b""):
    async with pool.borrow() as child:
        return await child.ask(request, data, CAPS)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def test_many_requests_share_a_few_children_which_end_with_the_loop():
    pool = CappedPool("child", at_once=2)

    async def ask_at_once():
        return set(await asyncio.gather(*(ask(pool, "pid") for _ in range(64))))

    pids = asyncio.run(ask_at_once())
    assert [is_running(pid) for pid in pids] == [False, False]


def test_an_idle_child_ends(monkeypatch):
    monkeypatch.setattr(capped, "_IDLE_SECONDS", 0)

    async def ask_twice():
        pool = CappedPool("child", at_once=1)
        first = await ask(pool, "pid")
        await until(lambda: not is_running(first))
        return first, await ask(pool, "pid")

    assert len(set(asyncio.run(ask_twice()))) == 2


def test_cancelling_kills_the_child_and_frees_its_place(tmp_path):
    started = tmp_path / "started"

    async def cancel():
        pool = CappedPool("child", at_once=1)
        pid = await ask(pool, "pid")
        spinning = asyncio.create_task(ask(pool, "spin", bytes(started)))
        await until(started.exists)
        spinning.cancel()
        with pytest.raises(asyncio.CancelledError):
            await spinning
        assert not is_running(pid)
        assert await ask(pool, "pid") != pid

    asyncio.run(cancel())


def test_time_on_a_core_is_capped():
    caps = replace(CAPS, cpu_seconds=0.05, wall_seconds=3600)
    with pytest.raises(OutOfTime):
        asyncio.run(run_capped("child", "spin", b"", caps))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits memory.")
def test_memory_is_capped():
    with pytest.raises(OutOfMemory):
        asyncio.run(run_capped("child", "swell", b"", CAPS))


def test_an_error_in_the_child_is_told():
    with pytest.raises(ChildFailed, match="KeyError: 'tea'"):
        asyncio.run(run_capped("child", "raise", b"", CAPS))
