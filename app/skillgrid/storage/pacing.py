"""Sharing the event loop while a statement's documents are read or written.

SQLAlchemy converts every row in one go, on the loop. It does so inside a greenlet, from which
plain functions can wait.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy.util.concurrency import await_, in_greenlet

_TURN_SECONDS = 0.02
_ITEMS_AT_ONCE = 20


class ConversionPacer:
    """Lets other tasks run whenever its conversions add up to a turn."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def convert(self, change: Callable[[Any], Any], value: Any) -> Any:
        started = time.perf_counter()
        changed = change(value)
        self._seconds += time.perf_counter() - started
        if self._seconds >= _TURN_SECONDS and in_greenlet():
            self._seconds = 0
            await_(asyncio.sleep(0))
        return changed

    def convert_list(self, change: Callable[[Any], list[Any]], items: Sequence[Any]) -> list[Any]:
        """Convert a list a few items at a time. `change` takes a list."""
        return [
            changed
            for start in range(0, len(items), _ITEMS_AT_ONCE)
            for changed in self.convert(change, items[start : start + _ITEMS_AT_ONCE])
        ]
