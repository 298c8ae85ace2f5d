"""The inside of a capped child process. It imports little, so that the child starts quickly.

A request is a line of JSON and then its data. A reply is one line: JSON, or `FAILED` and a cause.
"""

import json
import os
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

FAILED = b"!"
OUT_OF_MEMORY = FAILED + b"memory\n"
_USUAL_BYTES_AT_REST = 2**26


def serve(handle: Callable[[Any, bytes], str]) -> None:
    """Answer requests until the parent goes. `handle` returns JSON without line breaks."""
    # Whatever a library prints must not mix with the replies.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    _limit(resource.RLIMIT_CORE, 0)
    _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
    while line := sys.stdin.buffer.readline():
        header = json.loads(line)
        data = sys.stdin.buffer.read(header["data_bytes"])
        _limit(resource.RLIMIT_AS, _bytes_in_use() + header["memory_bytes"])
        # It counts time on a core, so a busy machine changes no result. Its signal ends the child.
        signal.setitimer(signal.ITIMER_PROF, header["cpu_seconds"])
        try:
            reply = f"{handle(header['request'], data)}\n".encode()
        except MemoryError:
            reply = OUT_OF_MEMORY
        except Exception:
            reply = FAILED + json.dumps(traceback.format_exc()[-2000:]).encode() + b"\n"
        signal.setitimer(signal.ITIMER_PROF, 0)
        _limit(resource.RLIMIT_AS, ceiling)
        replies.write(reply)
        replies.flush()


def allow_more_memory(more_bytes: int) -> None:
    """Raise the cap for this request, by a need that only the child could work out."""
    _limit(resource.RLIMIT_AS, resource.getrlimit(resource.RLIMIT_AS)[0] + more_bytes)


def _bytes_in_use() -> int:
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
    except OSError:
        return _USUAL_BYTES_AT_REST


def _limit(which: int, most: int) -> None:
    # macOS refuses a limit on memory, and any system refuses one above the operator's own.
    with suppress(ValueError, OSError):
        resource.setrlimit(which, (most, resource.getrlimit(which)[1]))
