"""Reading each document in a process of its own, as a parser may hang, swell or crash."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass

from skillgrid.documents.document import Document, Kind, Picture, Unreadable


@dataclass(frozen=True)
class DocumentLimits:
    max_seconds: float = 30
    max_memory_bytes: int = 2**30
    max_chars: int = 5_000_000


class DocumentReader:
    def __init__(self, limits: DocumentLimits, at_once: int = 2) -> None:
        self._limits = limits
        self._slots = asyncio.Semaphore(at_once)

    async def read(self, kind: Kind, data: bytes, *, with_pictures: bool) -> Document:
        """Return the document, the same each time for the same bytes, or raise `Unreadable`."""
        request = {"kind": kind, "with_pictures": with_pictures, **asdict(self._limits)}
        async with self._slots:
            reply = json.loads(await self._run_child(json.dumps(request), data))
        if "unreadable" in reply:
            raise Unreadable(reply["unreadable"])
        return Document(**reply | {"pictures": [Picture(**each) for each in reply["pictures"]]})

    async def _run_child(self, request: str, data: bytes) -> bytes:
        too_slow = Unreadable(f"took more than {self._limits.max_seconds:g} seconds to read")
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "skillgrid.documents.child", request),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=_environment(),
            # Ctrl-C in the server's terminal must not pass for a document that crashed its parser.
            start_new_session=True,
        )
        try:
            async with asyncio.timeout(self._limits.max_seconds):
                output, _ = await child.communicate(data)
        except TimeoutError:
            raise too_slow from None
        finally:
            await _end(child)
        if child.returncode == -signal.SIGXCPU:
            raise too_slow
        if child.returncode != 0:
            raise Unreadable("crashed the program that reads it, or needs too much memory")
        return output


async def _end(child: asyncio.subprocess.Process) -> None:
    if child.returncode is None:
        # The group includes a spreadsheet's calculator. macOS refuses if all have ended.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        # `wait` alone would hang while the child's output was unread.
        await child.communicate()
    if child.stdin is not None:
        # asyncio logs a broken pipe that nobody waited for.
        with suppress(OSError):
            child.stdin.close()
            await child.stdin.wait_closed()


def _environment() -> dict[str, str]:
    """Return the child's whole environment, which has none of the server's keys."""
    needed = ["PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"]
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        "PYTHONPATH": os.pathsep.join(path for path in sys.path if path),
        "PYTHONHASHSEED": "0",
        "TZ": "UTC",
        # openpyxl imports NumPy, whose thread for each core would use up the address space.
        "OPENBLAS_NUM_THREADS": "1",
    }
