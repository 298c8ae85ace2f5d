"""Reading each document in a process of its own, as a parser may hang, swell or crash."""

import asyncio
import json
from dataclasses import dataclass

from skillgrid.documents.document import Document, Kind, Picture, Unreadable
from skillgrid.kit.capped import Caps, ChildFailed, OutOfTime, run_capped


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
        async with self._slots:
            reply = json.loads(await self._run_child(kind, data, with_pictures=with_pictures))
        if "unreadable" in reply:
            raise Unreadable(reply["unreadable"])
        return Document(**reply | {"pictures": [Picture(**each) for each in reply["pictures"]]})

    async def _run_child(self, kind: Kind, data: bytes, *, with_pictures: bool) -> bytes:
        limits = self._limits
        request = {
            "kind": kind,
            "with_pictures": with_pictures,
            "max_chars": limits.max_chars,
            "max_memory_bytes": limits.max_memory_bytes,
        }
        caps = Caps(limits.max_seconds, limits.max_seconds, limits.max_memory_bytes)
        try:
            return await run_capped("skillgrid.documents.child", request, data, caps)
        except OutOfTime:
            raise Unreadable(f"took more than {limits.max_seconds:g} seconds to read") from None
        except ChildFailed:
            cause = "crashed the program that reads it, or needs too much memory"
            raise Unreadable(cause) from None
