"""A sandbox that lasts for a whole trial, with a program and a HOME of its own in it."""

import asyncio
import json
import math
import shutil
import socket
from collections.abc import AsyncIterator, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from skillgrid.attempts.workspace.bubblewrap import SYSTEM_PATH, Extras
from skillgrid.attempts.workspace.sandbox import Sandbox
from skillgrid.attempts.workspace.schemas import CommandResult
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.kit.schema import Output
from skillgrid.kit.tasks import first_of
from skillgrid.kit.terms import Limit
from skillgrid.kit.text import clip, one_line, storable
from skillgrid.llm.faults import CallFailed, FaultCode

USER_HOME = "/home/user"
# Away from the ports that a skill's own servers like.
_BRIDGE_PORT = 28417
BRIDGE_URL = f"http://127.0.0.1:{_BRIDGE_PORT}"
_HOME_BYTES = 256 * 2**20
_USER_ID = "1000"
# Under a name of its own, it outlives a model's `pkill python`.
_KEEPER = "/run/keeper/keeper"
_FILES = {
    f"{_KEEPER}.source": Path(__file__).with_name("keeper.py").read_bytes(),
    "/etc/passwd": f"user:x:{_USER_ID}:{_USER_ID}::{USER_HOME}:/bin/bash\n".encode(),
    "/etc/hosts": b"127.0.0.1 localhost sandbox\n",
}
_ENDING_LIMITS = (Limit.MEMORY, Limit.PROCESSES, Limit.FILES, Limit.BYTES)

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    input: str = ""
    home_files: Mapping[str, str] = field(default_factory=dict)
    """Written first, by their paths in HOME."""


class Exit(Output):
    code: int
    output: str
    """The end of it, as of `errors`."""
    errors: str

    @property
    def last_words(self) -> str:
        text = one_line(storable(f"{self.output} {self.errors}"))
        return clip(text[::-1], 400)[::-1] or "It printed nothing."


@dataclass(frozen=True)
class Box:
    listener: socket.socket
    """The bridge's, on the sandbox's own loopback."""
    _reader: asyncio.StreamReader
    _writer: asyncio.StreamWriter
    _running: "asyncio.Task[CommandResult]"

    async def run(self, command: Command) -> Exit:
        """Run a command to its end. Raise CallFailed if the sandbox ends first."""
        order = asdict(command)
        order["environment"]["HOME"] = USER_HOME
        self._writer.write(json.dumps(order).encode() + b"\n")
        return await _while_running(self._read_exit(), self._running)

    def end_command(self) -> None:
        """Ask the command that is running to end. `run` then returns."""
        self._writer.write(b"\n")

    async def _read_exit(self) -> Exit:
        try:
            return Exit.model_validate_json(await self._reader.readline())
        except (ValidationError, ValueError):
            raise _ended("something in it broke the channel to it") from None


@asynccontextmanager
async def open_box(
    sandbox: Sandbox, mounts: Mapping[str, Path], workspace: Workspace, packages: Path | None
) -> AsyncIterator[Box]:
    """Wait for a sandbox. After the block no process is left, and the workspace has its files."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setblocking(False)
        extras = Extras(_arguments(mounts), _FILES, [theirs.fileno()], {USER_HOME: _HOME_BYTES})
        start = f"exec {_KEEPER} -I -S {_KEEPER}.source {theirs.fileno()} {_BRIDGE_PORT}"
        running = asyncio.create_task(
            sandbox.run(workspace.plan, start, workspace.tree.nodes, math.inf, packages, extras)
        )
        try:
            listener = await _while_running(_receive_listener(ours), running)
        except BaseException:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
            raise
        try:
            reader, writer = await asyncio.open_connection(sock=ours)
            with listener, closing(writer):
                yield Box(listener, reader, writer, running)
        finally:
            extras.done.set()
            result = await running
            workspace.tree.take(result.written)
            workspace.limits_hit.update(result.limits_hit)
    if set(result.limits_hit) & set(_ENDING_LIMITS):
        raise _ended_with(result)


def _arguments(mounts: Mapping[str, Path]) -> list[str]:
    if (python := shutil.which("python3", path=SYSTEM_PATH)) is None:
        detail = f"A program's sandbox needs python3 in {SYSTEM_PATH}. Install the system's."
        raise CallFailed(FaultCode.PROGRAM_UNAVAILABLE, detail)
    # Claude Code asks for permissions if it is root.
    arguments = ["--uid", _USER_ID, "--gid", _USER_ID, "--symlink", python, _KEEPER]
    for inside, outside in mounts.items():
        arguments += ["--ro-bind", str(outside), inside]
    return arguments


async def _receive_listener(channel: socket.socket) -> socket.socket:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(channel, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(channel)
    _, [descriptor], _, _ = socket.recv_fds(channel, 1, 1, socket.MSG_CMSG_CLOEXEC)
    return socket.socket(fileno=descriptor)


async def _while_running(
    step: Coroutine[Any, Any, _Result], running: "asyncio.Task[CommandResult]"
) -> _Result:
    async def fail_when_it_ends() -> _Result:
        raise _ended_with(await asyncio.shield(running))

    return await first_of(step, fail_when_it_ends())


def _ended_with(result: CommandResult) -> CallFailed:
    for limit in _ENDING_LIMITS:
        if limit in result.limits_hit:
            return _ended(f"it reached its limit on {limit}")
    return _ended(one_line(result.output)[-300:] or "its first process was killed")


def _ended(why: str) -> CallFailed:
    return CallFailed(FaultCode.PROGRAM_FAILED, f"The program's sandbox ended: {why.rstrip('.')}.")
