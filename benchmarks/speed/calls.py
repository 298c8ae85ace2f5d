"""How many calls a server that is already running can make."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from statistics import median

from benchmarks.speed.rig import DATABASES, Measurement, Rig, Server, Workload

SLOW = Workload(cases=80, concurrency=16, delay_seconds=0.5)
FAST = Workload(cases=1000, concurrency=64)
WARM_UP = Workload(cases=16)
_SHARED_RUNS = 8

Tool = Callable[[Workload], object]


def measure(rig: Rig) -> Iterator[Measurement]:
    with ExitStack() as stack:
        tools: dict[str, Tool] = {
            database: partial(
                _in_one_run, stack.enter_context(rig.server(rig.new_database(database)))
            )
            for database in DATABASES
        }
        tools["Postgres, two workers"] = _two_workers(rig, stack)
        for tool in tools.values():
            tool(WARM_UP)
        for name, seconds in _time(rig, tools, FAST).items():
            title = "A server, 1,000 cases, no latency, 64 at once"
            yield Measurement(title, name, FAST.calls / seconds, "calls/s")


def _time(rig: Rig, tools: dict[str, Tool], workload: Workload) -> dict[str, float]:
    """Return each tool's median time. They take turns, so that a slow minute falls on them all."""
    seconds: dict[str, list[float]] = {name: [] for name in tools}
    for _ in range(rig.repeats):
        for name, tool in tools.items():
            rig.provider.expect(workload.delay_seconds)
            tool(workload)
            seconds[name].append(rig.provider.seconds_for(workload.calls))
    return {name: median(each) for name, each in seconds.items()}


def _in_one_run(server: Server, workload: Workload) -> None:
    server.carry_out(workload.request())


def _two_workers(rig: Rig, stack: ExitStack) -> Tool:
    settings = rig.new_database("Postgres")
    api = stack.enter_context(rig.server(settings, "serve", "--no-worker"))
    for _ in range(2):
        stack.enter_context(rig.server(settings, "worker"))

    def in_several_runs(workload: Workload) -> None:
        part = Workload(workload.cases // _SHARED_RUNS, workload.concurrency // _SHARED_RUNS)
        with ThreadPoolExecutor(_SHARED_RUNS) as readers:
            list(readers.map(api.carry_out, [part.request()] * _SHARED_RUNS))

    return in_several_runs
