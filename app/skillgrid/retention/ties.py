"""What other work a piece of kept work needs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple


class Work(NamedTuple):
    id: str
    finished_at: datetime | None
    owner_id: str | None = None
    parent_id: str | None = None
    reference_run_id: str | None = None
    is_retry: bool = False
    run_ids: Sequence[str] = ()
    """Those of a batch."""
    trials: int = 0


def with_all_that_they_need(kept: Iterable[str], works: Mapping[str, Work]) -> set[str]:
    """Return the ids of this work, of its parents and references, and of all their parts.

    A reference's own reference is not among them. Each run has the one before it as its
    reference, so otherwise none would ever go.
    """
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for work in works.values():
        parts[work.id] += work.run_ids
        if work.owner_id:
            parts[work.owner_id].append(work.id)
            parts[work.id].append(work.owner_id)
        # Without its retry, work could be retried anew, and would buy the same trials again.
        if work.is_retry and work.parent_id:
            parts[work.parent_id].append(work.id)

    def with_parts(ids: Iterable[str | None]) -> set[str]:
        found, waiting = set(), list(ids)
        while waiting:
            work_id = waiting.pop()
            if work_id and work_id in works and work_id not in found:
                found.add(work_id)
                waiting += parts[work_id]
        return found

    whole = with_parts(kept)
    earlier = (each for i in whole for each in (works[i].parent_id, works[i].reference_run_id))
    return whole | with_parts(earlier)
