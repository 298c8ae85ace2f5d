"""What a run's trials work with: the shell, programs, packages, and the reader of documents."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from skillgrid.attempts.programs.runner import Session, Setting
from skillgrid.attempts.workspace.schemas import CommandResult, Node, Shell
from skillgrid.documents.document import Document, Kind
from skillgrid.formats.packages import Packages
from skillgrid.llm.faults import CallFailed, Fault
from skillgrid.llm.messages import Ask, Reply, Request
from skillgrid.runs.schemas import Plan
from skillgrid.work.active import ActiveWork


class Equipment:
    """A cancel or a shutdown interrupts all that it does."""

    def __init__(self, work: ActiveWork[Any], plan: Plan) -> None:
        self._services = work.services
        self._stopper = work.stopper
        self._interruptible = work.stopper.interruptible
        self._plan = plan
        self._installing = asyncio.Lock()
        self._installed: dict[str, Path | Fault] = {}

    def shell(self, packages: Packages) -> Shell:
        async def run(command: str, nodes: Mapping[str, Node], seconds: float) -> CommandResult:
            workspace = self._plan.workspace
            assert workspace is not None
            folder = await self._install(packages)
            async with self._interruptible():
                return await self._services.sandbox.run(workspace, command, nodes, seconds, folder)

        return run

    @asynccontextmanager
    async def start_program(
        self, packages: Packages, setting: Setting, ask: Ask
    ) -> AsyncIterator[Session]:
        folder = await self._install(packages)
        programs = self._services.programs
        async with self._interruptible(), programs.start(setting, ask, folder) as session:
            yield session

    @asynccontextmanager
    async def outlasting_a_stop(self, ask: Ask) -> AsyncIterator[Ask]:
        """A stop ends a program at once. A call that it has sent gets the grace of any other."""
        calls: list[asyncio.Task[Reply]] = []

        async def ask_to_the_end(request: Request, /) -> Reply:
            calls.append(call := asyncio.create_task(ask(request)))
            try:
                return await asyncio.shield(call)
            finally:
                if not self._stopper.has_stopped:
                    call.cancel()

        try:
            yield ask_to_the_end
        finally:
            await asyncio.gather(*calls, return_exceptions=True)

    def once_installed(self, packages: Packages, ask: Ask) -> Ask:
        """Return `ask`, made to spend nothing on a trial whose packages cannot be had."""

        async def ask_then(request: Request, /) -> Reply:
            await self._install(packages)
            return await ask(request)

        return ask_then

    async def read_document(self, kind: Kind, data: bytes) -> Document:
        with_pictures = self._plan.judge_sees_images
        async with self._interruptible():
            return await self._services.documents.read(kind, data, with_pictures=with_pictures)

    async def _install(self, packages: Packages) -> Path | None:
        """Return the packages' folder. A failure is kept, so that the trials share one try."""
        if not packages:
            return None
        key = str(packages)
        async with self._interruptible(), self._installing:
            if key not in self._installed:
                try:
                    self._installed[key] = await self._services.installer.install(packages)
                except CallFailed as failure:
                    self._installed[key] = failure.fault
        if isinstance(result := self._installed[key], Fault):
            raise CallFailed(result.name, result.detail)
        return result
