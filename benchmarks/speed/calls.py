"""The same calls through Skillgrid and through its peers."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from statistics import median

from benchmarks.speed import peers
from benchmarks.speed.rig import DATABASES, Measurement, Rig, Server, Workload

SLOW = Workload(cases=80, concurrency=16, delay_seconds=0.5)
FAST = Workload(cases=1000, concurrency=64)
WARM_UP = Workload(cases=16)
_LIMIT_SECONDS = SLOW.calls * SLOW.delay_seconds / SLOW.concurrency
_SHARED_RUNS = 8

Tool = Callable[[Workload], object]


def measure(rig: Rig) -> Iterator[Measurement]:
    with ExitStack() as stack:
        others = peers.installed(rig, stack)
        ours: dict[str, Tool] = {
            f"Skillgrid on {database}": partial(
                _in_one_run, stack.enter_context(rig.server(rig.new_database(database)))
            )
            for database in DATABASES
        }
        shared: dict[str, Tool] = {"Skillgrid, two workers": _two_workers(rig, stack)}
        for name, tool in (others | ours | shared).items():
            if name not in (peers.PROMPTFOO, peers.INSPECT):  # Those start afresh each time.
                tool(WARM_UP)

        seconds = _time(rig, others | ours, SLOW)
        peer_seconds = [
            seconds[name] for name in (peers.PROMPTFOO, peers.INSPECT) if name in seconds
        ]
        most_seconds = min(
            [1.15 * _LIMIT_SECONDS, *peer_seconds]
        )  # A peer that is missing has been named.
        for name, value in seconds.items():
            title = "80 cases, 0.5 s a call, 16 at once"
            yield Measurement(
                title, name, value, "s", at_most=most_seconds if name in ours else None
            )

        rates = {n: FAST.calls / s for n, s in _time(rig, others | ours | shared, FAST).items()}
        least_rates = dict.fromkeys(ours, 0.9 * rates[peers.BARE_LOOP])
        if peers.PROMPTFOO in rates:
            least_rates |= dict.fromkeys(shared, rates[peers.PROMPTFOO])
        for name, rate in rates.items():
            title = "1,000 cases, no latency, 64 at once"
            yield Measurement(title, name, rate, "calls/s", at_least=least_rates.get(name))
        for name in ours:
            share = rates[name] / rates[peers.SAME_HANDLER]
            yield Measurement(
                "The same, over the loop with that handler", name, share, "x", at_least=0.9
            )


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
