"""How time, memory and the database's reading grow with the size of a run."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.speed.rig import DATABASES, Measurement, Rig, Workload
from tests.support import postgres
from tests.support.client import eventually

_CASES = 1000
_WARM_UP_CASES = 16
# Graded by code, so a trial is one call, and the benchmark takes half as long.
_CHECK = {"type": "contains", "text": "degrees"}
_ROWS_READ = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_user_tables"
_OTHER_SESSIONS = (
    "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
    " AND backend_type = 'client backend' AND pid != pg_backend_pid()"
)


class _Figures(NamedTuple):
    seconds: float
    """From the request to the report."""
    slowing: float
    """The time of its last third of calls, over that of the first third."""
    peak_megabytes: float
    rows_read_a_trial: float | None


def measure(rig: Rig) -> Iterator[Measurement]:
    for database in DATABASES:
        small, large = _one_run(rig, database, repeats=1), _one_run(rig, database, repeats=10)
        ratio = large.seconds / small.seconds
        yield Measurement("Time of 10,000 trials over 1,000", database, ratio, "x", at_most=11)
        yield Measurement("The last third of 10,000 over the first", database, large.slowing, "x")
        for size, rows in (("1,000", small.rows_read_a_trial), ("10,000", large.rows_read_a_trial)):
            if rows is not None:
                yield Measurement(f"Rows read for each of {size} trials", database, rows, "rows")
        yield Measurement("Peak memory at 1,000 trials", database, small.peak_megabytes, "MB")
        ratio = large.peak_megabytes / small.peak_megabytes
        yield Measurement("Peak memory at 10,000 over 1,000", database, ratio, "x", at_most=1.5)


def _one_run(rig: Rig, database: str, repeats: int) -> _Figures:
    """Make the run in a new process, on a new database."""
    settings = rig.new_database(database)
    url = settings["database_url"]
    with rig.server(settings) as server:
        server.carry_out(_request(_WARM_UP_CASES, repeats=1))
        if url:
            # Autovacuum may do this at any moment, and plans for tiny tables are the worst case.
            postgres.execute(url, "ANALYZE")
        rig.provider.expect(0)
        started = time.perf_counter()
        server.carry_out(_request(_CASES, repeats))
        seconds, peak_megabytes = time.perf_counter() - started, server.memory_megabytes("VmHWM")
    arrivals = rig.provider.arrivals
    third = len(arrivals) // 3
    slowing = (arrivals[-1] - arrivals[-1 - third]) / (arrivals[third] - arrivals[0])
    rows_read_a_trial = _rows_read(url) / (_CASES * repeats) if url else None
    return _Figures(seconds, slowing, peak_megabytes, rows_read_a_trial)


def _request(cases: int, repeats: int) -> dict[str, object]:
    workload = Workload(cases)
    by_code = [{"prompt": prompt, "checks": [_CHECK]} for prompt in workload.prompts]
    return workload.request(cases=by_code, repeats=repeats)


def _rows_read(url: str) -> int:
    # A session hands in its last counts as it ends.
    eventually(lambda: not postgres.query(url, _OTHER_SESSIONS))
    [(rows,)] = postgres.query(url, _ROWS_READ)
    return int(rows)
