"""The signed-in programs of this machine, and whether they may be used."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from skillgrid.attempts.programs.installed import Installed, find_program, unavailable
from skillgrid.attempts.subscription import DRIVERS
from skillgrid.attempts.subscription.base import Command, Driver, Exit, Host, Launch
from skillgrid.attempts.subscription.disarming import disarmed
from skillgrid.attempts.subscription.folder import Folder
from skillgrid.attempts.subscription.process import ReadLine, run_on_host
from skillgrid.attempts.subscription.stream import Stream
from skillgrid.attempts.workspace.schemas import Node
from skillgrid.attempts.workspace.tree import file_node
from skillgrid.kit.terms import ProgramName
from skillgrid.llm.faults import CallFailed, Fault, FaultCode
from skillgrid.llm.messages import Reply, Request, text_of
from skillgrid.prompts import render

_COMMAND_SECONDS = 60
_TRUSTED_SECONDS = 60
_TURNS_WITHOUT_TOOLS = 4
_NEVER_ANSWERED = Fault(
    code=FaultCode.UNREADABLE, detail="The model kept calling tools, and gave no answer."
)
_VERSION = re.compile(r"\b\d+\.\d+\.\d+(?:-[\w.]{1,40})?")
_NOT_ASKED_FOR = (
    "Subscription mode is off. Start the command, or the server that it uses, with --subscription."
)
_SHARED = "Subscription mode is only for local mode, and this server has tokens. Use an API key."


@dataclass(frozen=True)
class TurnRequest(Request):
    """A whole turn of a trial, which the Caller counts, throttles and records as one call."""

    take: Callable[[], Awaitable[Reply]] | None = None


class SubscriptionRunner:
    def __init__(
        self,
        configured: Mapping[ProgramName, str],
        local_mode: Callable[[], Awaitable[bool]],
        *,
        enabled: bool,
        at_once: int,
        call_seconds: float,
    ) -> None:
        self.at_once = at_once
        self._configured = configured
        self._local_mode = local_mode
        self._enabled = enabled
        self._call_seconds = call_seconds
        self._versions: dict[Installed, str | None] = {}
        self._trusted_until: dict[Installed, float] = {}
        self._checking = asyncio.Lock()

    def why_off(self, *, local_mode: bool) -> str | None:
        if not local_mode:
            return _SHARED
        return None if self._enabled else _NOT_ASKED_FOR

    def installed(self) -> Iterator[ProgramName]:
        for name, driver in DRIVERS.items():
            with suppress(CallFailed):
                find_program(driver.program, self._configured)
                yield name

    async def check(self, driver: Driver) -> str | None:
        """Return its version, if it gives one. Raise CallFailed if it is not fit to use."""
        host = await self.host(driver, Folder())
        installed = host.installed
        async with self._checking:
            # The user may sign in to something else while a server is up.
            if time.monotonic() < self._trusted_until.get(installed, 0):
                return self._versions[installed]
            async with host.folder.on_disk():
                if installed not in self._versions:
                    ended = await host.run(Command(["--version"]))
                    found = _VERSION.search(ended.output) if ended.code == 0 else None
                    self._versions[installed] = found[0] if found else None
                await driver.check(host)
            self._trusted_until[installed] = time.monotonic() + _TRUSTED_SECONDS
        return self._versions[installed]

    async def host(self, driver: Driver, folder: Folder) -> Host:
        """Every start of a program comes this way, so a new token ends the mode at once."""
        if why := self.why_off(local_mode=await self._local_mode()):
            raise CallFailed(FaultCode.NOT_CONNECTED, why)
        installed = await asyncio.to_thread(find_program, driver.program, self._configured)
        return Host(installed, folder, partial(_run_briefly, driver, installed, folder))

    async def ask(self, driver: Driver, model: str, request: Request) -> Reply:
        """Answer as a model would. A fault is in the reply, as it may have used the allowance."""
        await self.check(driver)
        if isinstance(request, TurnRequest) and request.take:
            return await request.take()
        host, started_at = await self.host(driver, Folder()), time.monotonic()
        stream: Stream = Stream(driver, lambda _: not stream.wants_more_than(_TURNS_WITHOUT_TOOLS))
        try:
            async with host.folder.on_disk(), asyncio.timeout(self._call_seconds):
                ended = await launch(driver, host, _as_launch(model, request), {}, stream)
            fault = stream.fault(ended) or (_NEVER_ANSWERED if stream.stopped else None)
        except TimeoutError:
            detail = f"{driver.program.title} gave no answer in {self._call_seconds:g} s."
            fault = Fault(code=FaultCode.TIMEOUT, detail=detail)
        finally:
            await forget(driver, host, None)
        return reply_of(stream, fault, time.monotonic() - started_at)


async def launch(
    driver: Driver, host: Host, what: Launch, nodes: Mapping[str, Node], stream: Stream
) -> Exit:
    """Fill the folder, which is on disk, and run the program in it."""

    def prepare() -> Command:
        command = driver.command(what, host)
        own = {path: file_node(text.encode()) for path, text in command.workspace_files.items()}
        host.folder.fill(disarmed(nodes) | own)
        return command

    def read_line(line: str) -> bool:
        return stream.read(host.folder.as_workspace(line))

    command = await asyncio.to_thread(prepare)
    return await _run(driver, host.installed, host.folder, command, read_line)


async def forget(driver: Driver, host: Host, saved_session: str | None) -> None:
    with suppress(CallFailed):  # What is left in the history spoils no result.
        async with host.folder.on_disk():
            await driver.forget(host, saved_session)


def reply_of(stream: Stream, fault: Fault | None, seconds: float) -> Reply:
    finished = stream.finished
    calls = [{"id": call.id, "function": {"name": call.name}} for call in stream.tool_calls]
    return Reply(
        message={"role": "assistant", "content": "\n\n".join(stream.answers), "tool_calls": calls},
        finish="broken" if fault else "complete",
        fault=fault,
        input_tokens=finished and finished.input_tokens,
        output_tokens=finished and finished.output_tokens,
        latency_ms=round(seconds * 1000),
    )


def _as_launch(model: str, request: Request) -> Launch:
    """A program takes one message, so a conversation is written out."""
    system = "\n\n".join(text_of(each) for each in request.messages if each["role"] == "system")
    others = [
        (each["role"], text_of(each)) for each in request.messages if each["role"] != "system"
    ]
    said = others[0][1] if len(others) == 1 else render("conversation", "user", messages=others)
    return Launch(model, said, system or render("conversation", "system"))


async def _run(
    driver: Driver,
    installed: Installed,
    folder: Folder,
    command: Command,
    read_line: ReadLine | None = None,
) -> Exit:
    start = [str(path) for path in (installed.node, installed.executable) if path]
    return await run_on_host(start, command, folder, driver.home_variables, read_line)


async def _run_briefly(
    driver: Driver, installed: Installed, folder: Folder, command: Command
) -> Exit:
    try:
        async with asyncio.timeout(_COMMAND_SECONDS):
            return await _run(driver, installed, folder, command)
    except TimeoutError:
        raise unavailable(driver.program, f"it gave no answer in {_COMMAND_SECONDS} s") from None
