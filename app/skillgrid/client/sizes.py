"""Keeping a request that lists many things within the server's limits."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

# Within the server's default limit. If that is set lower, its refusal halves the request.
_REQUEST_BYTES = 9 * 2**20


def parts_of(entries: Sequence[Any], most: int) -> Iterator[range]:
    """Yield the positions of each run of entries that should fit in one request."""
    start = part_bytes = 0
    for position, entry in enumerate(entries):
        size_bytes = len(json.dumps(entry, default=to_jsonable_python))
        is_full = part_bytes + size_bytes > _REQUEST_BYTES or position - start == most
        if is_full and position > start:
            yield range(start, position)
            start, part_bytes = position, 0
        part_bytes += size_bytes
    if entries:
        yield range(start, len(entries))
