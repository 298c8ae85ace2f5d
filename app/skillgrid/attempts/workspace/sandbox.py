"""Running commands, in bubblewrap or not at all."""

import asyncio
import os
import select
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from skillgrid.attempts.workspace.bubblewrap import NoSandbox, SandboxLimits, SandboxProcess, jailed
from skillgrid.attempts.workspace.schemas import CommandResult, Node, WorkspacePlan
from skillgrid.attempts.workspace.transfer import collect, stamp
from skillgrid.kit.terms import Limit
from skillgrid.kit.text import storable
from skillgrid.llm.faults import CallFailed, FaultCode

_LOOK_SECONDS = 0.05
# Longer than a tick of the clock that stamps files, so that any write gets a later stamp.
_TICK_SECONDS = 0.011
_ENDLESS_OUTPUT_BYTES = 16 * 2**20
_OFF = "The shell is off: "


class Sandbox:
    def __init__(self, walls: SandboxLimits, concurrency: int, *, enabled: bool) -> None:
        self._walls = walls
        # Threads of its own, as bubblewrap dies with the thread that started it.
        self._threads = ThreadPoolExecutor(concurrency, "sandbox")
        unfit = None if sys.platform == "linux" else "bubblewrap needs Linux"
        self._off = unfit if enabled else "SKILLGRID_SHELL is false"
        self._proven = False

    async def why_off(self, plan: WorkspacePlan) -> str | None:
        """Found by trying. A failure is not remembered, as it may pass."""
        if not plan.shell:
            return "the request turned it off"
        if not self._proven:
            try:
                await self.run(plan, "true", {}, 30)
            except CallFailed as failure:
                return failure.fault.detail.removeprefix(_OFF).rstrip(".")
            self._proven = True
        return None

    async def run(
        self, plan: WorkspacePlan, command: str, nodes: Mapping[str, Node], seconds: float
    ) -> CommandResult:
        """Raises CallFailed. If it is cancelled, the command is ended first."""
        if self._off:
            raise shell_is_off(self._off)
        abandoned = Event()
        running = self._threads.submit(self._run, plan, command, nodes, seconds, abandoned)
        try:
            return await asyncio.wrap_future(running)
        except (NoSandbox, OSError) as error:
            raise shell_is_off(str(error)) from None
        finally:
            abandoned.set()
            while not running.done():  # noqa: ASYNC110
                await asyncio.sleep(_LOOK_SECONDS)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _run(
        self,
        plan: WorkspacePlan,
        command: str,
        nodes: Mapping[str, Node],
        seconds: float,
        abandoned: Event,
    ) -> CommandResult:
        with jailed(command, nodes, self._walls, plan) as jail:
            stamps = stamp(jail.workspace)
            time.sleep(_TICK_SECONDS)
            started, output = time.monotonic(), bytearray()
            jail.release()
            stopped_by = self._watch(jail, plan, started + seconds, abandoned, output)
            jail.end()
            took = time.monotonic() - started
            while len(output) < _ENDLESS_OUTPUT_BYTES and (rest := os.read(jail.output, 2**16)):
                output += rest
            os.fchmod(jail.workspace, 0o755)
            written, overflow = collect(jail.workspace, nodes, stamps, plan)
            full = not all(os.statvfs(each).f_bavail for each in (jail.workspace, jail.scratch))
            exit_code = None if stopped_by else jail.process.wait()
        limits = [stopped_by, overflow, Limit.BYTES if full else None]
        if (cut := len(output) - plan.max_output_bytes) > 0:
            half = plan.max_output_bytes // 2
            output[half : half + cut] = f"\n[{cut:,} bytes are left out.]\n".encode()
            limits.append(Limit.OUTPUT)
        return CommandResult(
            exit_code=exit_code,
            output=storable(output.decode(errors="replace")),
            seconds=took,
            limits_hit=list(dict.fromkeys(filter(None, limits))),
            written=written,
        )

    def _watch(
        self,
        jail: SandboxProcess,
        plan: WorkspacePlan,
        deadline: float,
        abandoned: Event,
        output: bytearray,
    ) -> Limit | None:
        """Until the command ends, or must be ended."""
        readable, next_look = select.poll(), 0.0
        readable.register(jail.output, select.POLLIN)
        while jail.process.poll() is None:
            if readable.poll(_LOOK_SECONDS * 1000):
                output += (chunk := os.read(jail.output, 2**16))
                time.sleep(0 if chunk else 0.001)
            if (now := time.monotonic()) > deadline or abandoned.is_set():
                return Limit.COMMAND_TIME
            if len(output) > _ENDLESS_OUTPUT_BYTES:
                return Limit.OUTPUT
            if now > next_look:
                if limit := jail.limit_passed(self._walls, plan):
                    return limit
                next_look = now + _LOOK_SECONDS
        return None


def shell_is_off(why: str) -> CallFailed:
    return CallFailed(FaultCode.SHELL_OFF, f"{_OFF}{why.rstrip('.')}.")
