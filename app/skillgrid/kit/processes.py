"""Child processes: their lifetime and their environment."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any


@asynccontextmanager
async def child_process(*command: str, **options: Any) -> AsyncIterator[Process]:
    """Start a program in a session of its own. If it outlasts the block, end its whole group."""
    # Ctrl-C in the server's terminal must not pass for a crash of the program.
    starting = asyncio.ensure_future(
        asyncio.create_subprocess_exec(*command, start_new_session=True, **options)
    )
    try:
        # Cancelled as it starts one, asyncio kills only the program, and waits for its children.
        yield await asyncio.shield(starting)
    finally:
        await _end(await starting)


async def _end(child: Process) -> None:
    if child.returncode is None:
        # macOS refuses if all of the group have ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        # `wait` alone would hang while the child's output was unread.
        await child.communicate()
    if child.stdin is not None:
        # asyncio logs a broken pipe that nobody waited for.
        with suppress(OSError):
            child.stdin.close()
            await child.stdin.wait_closed()


def python_environment() -> dict[str, str]:
    """Return the whole environment of a Python child, which has none of the server's keys."""
    needed = ["PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"]
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        "PYTHONPATH": os.pathsep.join(path for path in sys.path if path),
        "PYTHONHASHSEED": "0",
        "TZ": "UTC",
        # openpyxl imports NumPy, whose thread for each core would use up the address space.
        "OPENBLAS_NUM_THREADS": "1",
    }
