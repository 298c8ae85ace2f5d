"""Reading each document in a process of its own, as a parser may hang, swell or crash."""

import asyncio
import json
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from dataclasses import asdict, dataclass

from skillgrid.documents.document import Document, Kind, Picture, Unreadable
from skillgrid.kit.processes import child_process, python_environment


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
        command = (sys.executable, "-P", "-m", "skillgrid.documents.child", request)
        try:
            async with (
                child_process(
                    *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=python_environment()
                ) as child,
                asyncio.timeout(self._limits.max_seconds),
            ):
                output, _ = await child.communicate(data)
        except TimeoutError:
            raise too_slow from None
        if child.returncode == -signal.SIGXCPU:
            raise too_slow
        if child.returncode != 0:
            raise Unreadable("crashed the program that reads it, or needs too much memory")
        return output
