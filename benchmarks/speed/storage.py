"""How much the database grows for each trial, straight after a run and with nothing pruned."""

import base64
import json
import random
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from benchmarks.speed.rig import DATABASES, JUDGE, Measurement, Rig, Server, Workload
from skillgrid.simulator.exchange import Call, Completion
from tests.support import postgres

ANSWER_BYTES = 8192
_TRIALS = 72
_SMALL_TABLE_KB = 0.5
_RANDOM = random.Random(0)
_LETTERS = "eeeeettttaaaooiiinnnsssrrhhlldcumfpgwybvk"
_WORDS = ["".join(_RANDOM.choices(_LETTERS, k=_RANDOM.randint(2, 9))) for _ in range(20_000)]
# As in a language, the nth commonest word is used 1/n as often as the first.
_FREQUENCIES = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_SQLITE_SIZES = """
    SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) GROUP BY tbl_name
    UNION ALL
    SELECT 'free pages', freelist_count * page_size FROM pragma_freelist_count, pragma_page_size
"""
# Without each file's maps of free and visible pages. Their first 32 KB serve the first 30 MB.
_POSTGRES_SIZES = """
    WITH files AS (
        SELECT relname, unnest(ARRAY[oid, reltoastrelid]) AS file FROM pg_class
        WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace
    )
    SELECT relname, sum(pg_relation_size(file) + (
        SELECT coalesce(sum(pg_relation_size(indexrelid)), 0) FROM pg_index WHERE indrelid = file
    ))::bigint
    FROM files WHERE file <> 0 GROUP BY relname
"""


def prose(size: int) -> str:
    return " ".join(_RANDOM.choices(_WORDS, cum_weights=_FREQUENCIES, k=size // 3))[:size]


def random_text(size: int) -> str:
    return base64.b85encode(_RANDOM.randbytes(size)).decode()[:size]


@dataclass(frozen=True)
class _Sample:
    name: str
    text: Callable[[int], str]
    turns: int = 1
    """The answer's bytes are shared among them."""
    fields: dict[str, Any] = field(default_factory=dict)
    trials_a_case: int = 1
    delay_seconds: float = 0

    def request(self) -> dict[str, Any]:
        request = Workload(_TRIALS // self.trials_a_case, concurrency=16).request(**self.fields)
        for case in request["cases"]:
            case["follow_ups"] = ["Go on."] * (self.turns - 1)
        return request


_LONG_SKILL = f"---\nname: long\ndescription: Steeping times for tea.\n---\n{prose(10_000)}"
_SAMPLES = (
    _Sample("prose", prose),
    _Sample("random text", random_text, delay_seconds=0.5),
    _Sample("prose, with a skill of 10 KB", prose, fields={"skill": {"content": _LONG_SKILL}}),
    _Sample("random text in 4 turns", random_text, turns=4),
    _Sample("random text, lift", random_text, fields={"kind": "lift"}, trials_a_case=6),
)


def measure(rig: Rig) -> Iterator[Measurement]:
    for database in DATABASES:
        with rig.server(rig.new_database(database)) as server:
            rig.provider.expect(0)
            server.carry_out(Workload(4).request())
            for sample in _SAMPLES:
                yield from _measure_sample(rig, server, sample, database)


def _measure_sample(
    rig: Rig, server: Server, sample: _Sample, database: str
) -> Iterator[Measurement]:
    def script(call: Call) -> Completion:
        if call.model == JUDGE:
            check = {"index": 0, "evidence": prose(150), "passed": True}
            return Completion(json.dumps({"checks": [check], "reasoning": prose(250)}))
        # Uneven, so that replies come one by one, as real ones do.
        delay_seconds = _RANDOM.uniform(0, 2 * sample.delay_seconds)
        return Completion(sample.text(ANSWER_BYTES // sample.turns), delay_seconds=delay_seconds)

    before = _table_sizes(server, compacted=True)
    rig.simulator.script = script
    try:
        trials = server.carry_out(sample.request()).progress.total
    finally:
        rig.simulator.script = rig.provider
    grown = _table_sizes(server) - before
    title, subject = "Stored for a trial with an 8 KB answer", f"{database}, {sample.name}"
    yield Measurement(title, subject, grown.total() / trials / 1000, "KB", at_most=20)
    for table, size in grown.most_common():
        if (kilobytes := size / trials / 1000) >= _SMALL_TABLE_KB:
            yield Measurement(f"Of that, {table}", subject, kilobytes, "KB")


def _table_sizes(server: Server, *, compacted: bool = False) -> Counter[str]:
    """Return the bytes on disk of each table, with its indexes and its dead rows.

    Compacting first keeps a run from hiding in the room that the one before it freed.
    """
    if url := server.settings["database_url"]:
        if compacted:
            postgres.execute(url, "VACUUM FULL trials, calls, replies, events, runs, run_cases")
        return Counter(dict(map(tuple, postgres.query(url, _POSTGRES_SIZES))))
    with closing(sqlite3.connect(server.settings["data_dir"] / "skillgrid.db")) as connection:
        if compacted:
            connection.execute("VACUUM")
        return Counter(dict(connection.execute(_SQLITE_SIZES)))
