"""The time and the memory that a real program adds to a trial."""

import json
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median
from time import perf_counter, sleep
from typing import Any

from benchmarks.speed.rig import Measurement, Rig, Server, Workload
from tests.support import pinned

_ONE_BY_ONE = Workload(cases=12, concurrency=1)
_SIDE_BY_SIDE = Workload(cases=16, concurrency=16)
_SAMPLE_SECONDS = 0.05


def measure(rig: Rig) -> Iterator[Measurement]:
    if not (executables := pinned.find_executables()):
        sys.exit("This needs the programs that `make programs` installs.")
    programs = json.dumps({name: str(path) for name, path in executables.items()})
    with rig.server(rig.new_database("SQLite") | {"programs": programs}) as server:
        for name in executables:
            started = perf_counter()
            server.client.create_estimate(_request(_ONE_BY_ONE, program=name))
            yield Measurement("The first estimate", name, perf_counter() - started, "s")
            imitated = _seconds_a_trial(rig, server, _request(_ONE_BY_ONE, client=name))
            real = _seconds_a_trial(rig, server, _request(_ONE_BY_ONE, program=name))
            yield Measurement("A trial of one call, imitated", name, imitated, "s")
            yield Measurement("A trial of one call, in the program", name, real, "s")
            for workload in (Workload(cases=3, concurrency=1), _SIDE_BY_SIDE):
                megabytes, seconds = _peak(server, _request(workload, program=name))
                title = f"{workload.cases} trials, concurrency {workload.concurrency}"
                yield Measurement(f"{title}: memory of the sandboxes", name, megabytes, "MB")
                yield Measurement(f"{title}: time", name, seconds, "s")


def _request(workload: Workload, **agent: str) -> dict[str, Any]:
    check = {"type": "contains", "text": "two minutes"}
    cases = [{"prompt": prompt, "checks": [check]} for prompt in workload.prompts]
    [model] = workload.request()["models"]
    return workload.request(cases=cases, models=[{"model": model, **agent}], arms=["forced"])


def _seconds_a_trial(rig: Rig, server: Server, request: dict[str, Any]) -> float:
    rig.provider.expect(0)
    server.carry_out(request)
    return median(later - earlier for earlier, later in pairwise(rig.provider.arrivals))


def _peak(server: Server, request: dict[str, Any]) -> tuple[float, float]:
    """Make a run. Return the most memory that the server's children had, and the time."""
    started, most = perf_counter(), 0.0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(server.carry_out, request)
        while not running.done():
            most = max(most, sum(map(_megabytes, _descendants(server.process.popen.pid))))
            sleep(_SAMPLE_SECONDS)
        running.result()
    return most, perf_counter() - started


def _descendants(pid: int) -> Iterator[int]:
    with suppress(OSError):  # It has ended.
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                yield child
                yield from _descendants(child)


def _megabytes(pid: int) -> float:
    """Return its proportional share, so that pages which sandboxes share count once."""
    with suppress(OSError):
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        return sum(map(int, re.findall(r"(?m)^Pss:\s+(\d+)", rollup))) / 1024
    return 0
