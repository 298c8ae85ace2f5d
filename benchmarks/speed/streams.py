"""Many readers of one run."""

import asyncio
import re
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

from benchmarks.speed.calls import WARM_UP
from benchmarks.speed.rig import DATABASES, Measurement, Rig, Server, Workload, percentile
from skillgrid.kit.hosting import allow_many_sockets

READERS = 1000
# A trial makes three events and two calls, so this is about ten events a second for 30 seconds.
_WORKLOAD = Workload(cases=100, concurrency=1, delay_seconds=0.13)
_EVENT_NUMBER = re.compile(rb"^id: (\d+)\n", re.MULTILINE)


def measure(rig: Rig) -> Iterator[Measurement]:
    allow_many_sockets()
    for database in DATABASES:
        with rig.server(rig.new_database(database)) as server:
            rig.provider.expect(0)
            server.carry_out(WARM_UP.request())
            rig.provider.expect(_WORKLOAD.delay_seconds)
            run = server.client.create_run(_WORKLOAD.request())
            connected_at, readers = asyncio.run(_read_with_all(server, run.id))
            # Event 3n is the answer to trial n. It cannot be committed before the provider has
            # sent that answer, so timing from there overstates the delay and never hides any.
            answers = rig.provider.arrivals[::2]
            sent_at = {3 * n: at + _WORKLOAD.delay_seconds for n, at in enumerate(answers, 1)}
            live = {number: at for number, at in sent_at.items() if at > connected_at}
            delays = [1000 * (seen[number] - at) for seen in readers for number, at in live.items()]
            rate = 3 * len(live) / (max(live.values()) - min(live.values()))
        yield Measurement("1,000 readers: events made", database, rate, "a second")
        title = "1,000 readers: reply to reader, 99th percentile"
        yield Measurement(title, database, percentile(delays, 99), "ms", at_most=250)


async def _read_with_all(server: Server, run_id: str) -> tuple[float, list[dict[int, float]]]:
    """Return when the last reader had connected, and when each saw each event."""
    address = urlsplit(server.client.url)
    connections = []

    async def read() -> dict[int, float]:
        # Bare sockets: the readers share the machine with the server that they measure.
        incoming, outgoing = await asyncio.open_connection(address.hostname, address.port)
        outgoing.write(f"GET /v1/runs/{run_id}/events HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
        await incoming.readuntil(b"\r\n\r\n")
        connections.append(time.perf_counter())
        seen = {}
        pending = b""
        while chunk := await incoming.read(2**16):
            whole, _, pending = (pending + chunk).rpartition(b"\n\n")
            seen |= dict.fromkeys(map(int, _EVENT_NUMBER.findall(whole)), time.perf_counter())
        outgoing.close()
        if list(seen) != list(range(1, 3 * _WORKLOAD.cases + 5)):
            raise RuntimeError("A reader missed events.")
        return seen

    readers = await asyncio.gather(*(read() for _ in range(READERS)))
    return max(connections), readers
