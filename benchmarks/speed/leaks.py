"""Whether a server's memory grows from run to run. It measures no time, so noise does no harm."""

from collections.abc import Iterator

from benchmarks.speed.rig import DATABASES, Measurement, Rig, Workload

_RUN = Workload(cases=1000)
_RUNS_FOR_20_000_CALLS = 20_000 // _RUN.calls


def measure(rig: Rig) -> Iterator[Measurement]:
    for database in DATABASES:
        rig.provider.expect(0)
        with rig.server(rig.new_database(database)) as server:
            sizes = []
            for _ in range(1 + _RUNS_FOR_20_000_CALLS):
                server.carry_out(_RUN.request())
                sizes.append(server.memory_megabytes("VmRSS"))
        growth = sizes[-1] / sizes[0]
        yield Measurement("Memory after 20,000 more calls", database, growth, "x", at_most=1.05)
