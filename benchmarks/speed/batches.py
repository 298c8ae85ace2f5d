"""A batch of 200 runs: its time against the provider's latency, and its bill through kills."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product
from typing import Any

from benchmarks.speed.rig import DATABASES, JUDGE, TARGET, Measurement, Rig, Workload
from skillgrid.simulator.rates import Rates
from tests.support.client import eventually

RUNS = 200
EACH = Workload(cases=4, concurrency=16)
_DELAYS_SECONDS = (0.5, 1)
_LONG_TOKENS = 1000
_KILLS = 3
_CALLS_BETWEEN_KILLS = 50


def measure(rig: Rig) -> Iterator[Measurement]:
    for delay_seconds, database in product(_DELAYS_SECONDS, DATABASES):
        yield from _time(rig, database, delay_seconds)
    yield from _through_kills(rig)


def _request(budget_usd: float) -> dict[str, Any]:
    runs = [EACH.request(budget_usd=None) for _ in range(RUNS)]
    for number, run in enumerate(runs):
        run["skill"]["slug"] = f"tea-timer-{number}"
    return {"runs": runs, "budget_usd": budget_usd}


def _time(rig: Rig, database: str, delay_seconds: float) -> Iterator[Measurement]:
    with rig.server(rig.new_database(database)) as server:
        server.carry_out(Workload(cases=16).request())
        rig.provider.expect(delay_seconds)
        posted = time.perf_counter()
        batch = server.client.create_batch(_request(1000))
        accepted = time.perf_counter()
        batch = server.client.wait_for_batch(batch.id)
        ended = time.perf_counter()
    if batch.progress.passed != RUNS * EACH.cases:
        raise RuntimeError(f"Not every trial passed: {batch.progress}, {batch.error}")
    limit_seconds = RUNS * EACH.calls * delay_seconds / EACH.concurrency
    title = f"{RUNS} runs of {EACH.calls} calls of {delay_seconds} s, 16 at once"
    yield Measurement(f"{title}: to accept", database, accepted - posted, "s")
    for name, start in (("from accepted", accepted), ("from posted", posted)):
        ratio = (ended - start) / limit_seconds
        yield Measurement(f"The same, {name}, over the limit", database, ratio, "x", at_most=1.3)


def _through_kills(rig: Rig) -> Iterator[Measurement]:
    """Give the batch a budget that it will use up, and kill its worker again and again."""
    settings = rig.new_database("Postgres") | {"heartbeat_timeout_seconds": 2}
    rig.provider.expect(0.2)
    rig.simulator.ledger.rates |= {TARGET: Rates(2, 8, 0.5), JUDGE: Rates(0.4, 1.6, 0.1)}
    with rig.server(settings, "serve", "--no-worker") as api:
        budget_usd = api.client.estimate_batch(_request(1000)).known_cost_usd
        # Replies that are longer than expected, so that the budget ends before the trials do.
        rig.simulator.script = lambda call: replace(rig.provider(call), output_tokens=_LONG_TOKENS)
        billed_before_usd = rig.simulator.ledger.total_usd
        batch = api.client.create_batch(_request(budget_usd))
        for life in count(1):
            with rig.server(settings, "worker"):
                if life > _KILLS:
                    batch = api.client.wait_for_batch(batch.id)
                    break
                calls = life * _CALLS_BETWEEN_KILLS
                eventually(lambda calls=calls: len(rig.provider.arrivals) >= calls, 300)
    billed_usd = rig.simulator.ledger.total_usd - billed_before_usd
    subject = f"{batch.status}, {batch.progress.passed} trials passed"
    title = f"{RUNS} runs through {_KILLS} kills: the provider's bill, over"
    yield Measurement(f"{title} the budget", subject, billed_usd / budget_usd, "x", at_most=1)
    shown = billed_usd / batch.spend.charged_usd
    yield Measurement(f"{title} the spend shown", subject, shown, "x", at_most=1)
