"""The `skillgrid` command with a sampler of its CPU in it. It needs Linux.

The first argument is the file for the stacks. SIGUSR1 starts the sampler, and SIGUSR2 stops it.
"""

import gc
import json
import runpy
import signal
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType

_INTERVAL_SECONDS = 0.002


class Sampler:
    """At each tick of the CPU clock, gives what each thread has used since to its present stack."""

    def __init__(self, output: Path) -> None:
        self._output = output
        self._stacks: defaultdict[tuple[CodeType, ...], float] = defaultdict(float)
        self._used: dict[int, float] = {}

    def start(self, *_: object) -> None:
        self._used = {thread: _cpu_seconds(thread) for thread in sys._current_frames()}
        gc.callbacks.append(_collecting)
        signal.signal(signal.SIGPROF, self._tick)
        signal.setitimer(signal.ITIMER_PROF, _INTERVAL_SECONDS)

    def stop(self, *_: object) -> None:
        signal.signal(signal.SIGPROF, signal.SIG_IGN)
        named: defaultdict[str, float] = defaultdict(float)
        for codes, seconds in self._stacks.items():
            frames = (f"{code.co_qualname} {code.co_filename}" for code in reversed(codes))
            named[";".join(frames)] += seconds
        draft = self._output.with_suffix(".part")
        draft.write_text(json.dumps(named))
        draft.rename(self._output)

    def _tick(self, _number: int, interrupted: FrameType | None) -> None:
        own = threading.get_ident()
        frames = {**sys._current_frames(), own: interrupted}
        used = {thread: _cpu_seconds(thread) for thread in frames}
        for thread, frame in frames.items():
            if (seconds := used[thread] - self._used.get(thread, 0)) > 0:
                self._stacks[tuple(_codes(frame))] += seconds
        self._used = used | {own: time.thread_time()}  # The sampler's own is left out.
        signal.setitimer(signal.ITIMER_PROF, _INTERVAL_SECONDS)


def _collecting(*_: object) -> None:
    """A tick that falls within a collection is handled in this, the first code to run after it."""


def _cpu_seconds(thread: int) -> float:
    try:
        return time.clock_gettime(time.pthread_getcpuclockid(thread))
    except OSError:  # It has just ended.
        return 0


def _codes(frame: FrameType | None) -> Iterator[CodeType]:
    while frame:
        yield frame.f_code
        frame = frame.f_back


if __name__ == "__main__":
    sampler = Sampler(Path(sys.argv.pop(1)))
    signal.signal(signal.SIGUSR1, sampler.start)
    signal.signal(signal.SIGUSR2, sampler.stop)
    runpy.run_module("skillgrid", run_name="__main__")
