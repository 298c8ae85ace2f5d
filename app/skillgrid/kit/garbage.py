"""Sparing the garbage collector work that would free nothing."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    # Python's default is about one call's objects, so those in flight are walked again and again.
    gc.set_threshold(max(gc.get_threshold()[0], 30_000), 10, 10)
    atexit.register(gc.freeze)  # Or it would walk everything once more, as the process exits.


@contextmanager
def without_collecting() -> Iterator[None]:
    """Pause the collector, for work that loads much and frees little, such as imports.

    What was loaded is then frozen, so that no later collection walks it.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
