"""How time and memory grow with the work."""

import time
from collections.abc import Iterator

from benchmarks.speed.calls import FAST, WARM_UP
from benchmarks.speed.rig import DATABASES, Measurement, Rig

_RUNS_FOR_20_000_CALLS = 20_000 // FAST.calls


def measure(rig: Rig) -> Iterator[Measurement]:
    for database in DATABASES:
        short, small = _one_run(rig, database, 1)
        long, large = _one_run(rig, database, 10)
        yield Measurement(
            "Time of 10,000 trials over 1,000", database, long / short, "x", at_most=11
        )
        yield Measurement("Peak memory at 1,000 trials", database, small, "MB")
        yield Measurement(
            "Peak memory at 10,000 over 1,000", database, large / small, "x", at_most=1.5
        )
        title = "Memory after 20,000 more calls"
        yield Measurement(title, database, _growth(rig, database), "x", at_most=1.05)


def _one_run(rig: Rig, database: str, repeats: int) -> tuple[float, float]:
    """Return the seconds from request to report in a new process, and its peak megabytes."""
    rig.provider.expect(0)
    with rig.server(rig.new_database(database)) as server:
        server.carry_out(WARM_UP.request())
        started = time.perf_counter()
        server.carry_out(FAST.request(repeats=repeats))
        return time.perf_counter() - started, server.memory_megabytes("VmHWM")


def _growth(rig: Rig, database: str) -> float:
    with rig.server(rig.new_database(database)) as server:
        sizes = []
        for _ in range(1 + _RUNS_FOR_20_000_CALLS):
            server.carry_out(FAST.request())
            sizes.append(server.memory_megabytes("VmRSS"))
    return sizes[-1] / sizes[0]
