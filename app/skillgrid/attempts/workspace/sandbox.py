"""The sandbox, which runs commands in bubblewrap or not at all."""

import asyncio
import os
import select
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

from skillgrid.attempts.workspace.bubblewrap import (
    Extras,
    NoSandbox,
    SandboxLimits,
    SandboxProcess,
    start_sandbox,
)
from skillgrid.attempts.workspace.schemas import CommandResult, Node, WorkspacePlan
from skillgrid.attempts.workspace.transfer import collect, stamp
from skillgrid.kit.terms import Limit
from skillgrid.kit.text import storable
from skillgrid.llm.faults import CallFailed, FaultCode

_POLL_SECONDS = 0.05
# Longer than a tick of the clock that stamps files, so that any write gets a later stamp.
_TICK_SECONDS = 0.011
_ENDLESS_OUTPUT_BYTES = 16 * 2**20
_OFF_PREFIX = "The shell is off: "


class Sandbox:
    def __init__(self, limits: SandboxLimits, concurrency: int, *, enabled: bool) -> None:
        self._limits = limits
        # Threads of its own, as bubblewrap dies with the thread that started it.
        self._threads = ThreadPoolExecutor(concurrency, "sandbox")
        self._why_off: str | None = None
        if not enabled:
            self._why_off = "SKILLGRID_SHELL is false"
        elif sys.platform != "linux":
            self._why_off = "bubblewrap needs Linux"
        self._has_worked = False

    async def why_off(self, plan: WorkspacePlan) -> str | None:
        """Try a command, and say why there is no shell. A failure may pass, so it is not kept."""
        if not plan.shell:
            return "the request turned it off"
        if not self._has_worked:
            try:
                await self.run(plan, "true", {}, 30)
            except CallFailed as failure:
                return failure.fault.detail.removeprefix(_OFF_PREFIX).rstrip(".")
            self._has_worked = True
        return None

    async def run(
        self,
        plan: WorkspacePlan,
        command: str,
        nodes: Mapping[str, Node],
        seconds: float,
        packages: Path | None = None,
        extras: Extras | None = None,
    ) -> CommandResult:
        """Run a command, or raise CallFailed. On cancellation, the command is ended first."""
        if self._why_off:
            raise shell_is_off(self._why_off)
        abandoned = Event()
        running = self._threads.submit(
            self._run, plan, command, nodes, seconds, packages, extras or Extras(), abandoned
        )
        try:
            return await asyncio.wrap_future(running)
        except (NoSandbox, OSError) as error:
            raise shell_is_off(str(error)) from None
        finally:
            abandoned.set()
            while not running.done():  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _run(
        self,
        plan: WorkspacePlan,
        command: str,
        nodes: Mapping[str, Node],
        seconds: float,
        packages: Path | None,
        extras: Extras,
        abandoned: Event,
    ) -> CommandResult:
        with start_sandbox(command, nodes, self._limits, plan, packages, extras) as sandbox:
            stamps = stamp(sandbox.workspace)
            time.sleep(_TICK_SECONDS)
            started = time.monotonic()
            output = bytearray()
            sandbox.release()
            stopped_by = self._watch(
                sandbox, plan, started + seconds, extras.done, abandoned, output
            )
            sandbox.end()
            # A command can fill its folders and end between two polls.
            too_big = sandbox.memory.lasting_bytes() > self._limits.memory_bytes
            took = time.monotonic() - started
            while len(output) < _ENDLESS_OUTPUT_BYTES and (rest := os.read(sandbox.output, 2**16)):
                output += rest
            os.fchmod(sandbox.workspace, 0o755)
            written, overflow = collect(sandbox.workspace, nodes, stamps, plan)
            full = not all(
                os.statvfs(each).f_bavail for each in (sandbox.workspace, sandbox.scratch)
            )
            exit_code = None if stopped_by else sandbox.process.wait()
        limits_hit = [stopped_by, Limit.MEMORY if too_big else None]
        limits_hit += [overflow, Limit.BYTES if full else None]
        if (cut := len(output) - plan.max_output_bytes) > 0:
            half = plan.max_output_bytes // 2
            output[half : half + cut] = f"\n[{cut:,} bytes are left out.]\n".encode()
            limits_hit.append(Limit.OUTPUT)
        return CommandResult(
            exit_code=exit_code,
            output=storable(output.decode(errors="replace")),
            seconds=took,
            limits_hit=list(dict.fromkeys(filter(None, limits_hit))),
            written=written,
        )

    def _watch(
        self,
        sandbox: SandboxProcess,
        plan: WorkspacePlan,
        deadline: float,
        done: Event,
        abandoned: Event,
        output: bytearray,
    ) -> Limit | None:
        """Collect output until the command ends, or return the limit for which it must be ended."""
        next_poll = 0.0
        readable = select.poll()
        readable.register(sandbox.output, select.POLLIN)
        while sandbox.process.poll() is None and not done.is_set():
            if readable.poll(_POLL_SECONDS * 1000):
                chunk = os.read(sandbox.output, 2**16)
                output += chunk
                time.sleep(0 if chunk else 0.001)
            now = time.monotonic()
            if now > deadline or abandoned.is_set():
                return Limit.COMMAND_TIME
            if len(output) > _ENDLESS_OUTPUT_BYTES:
                return Limit.OUTPUT
            if now > next_poll:
                if limit := sandbox.limit_passed(self._limits, plan):
                    return limit
                next_poll = now + _POLL_SECONDS
        return None


def shell_is_off(why: str) -> CallFailed:
    return CallFailed(FaultCode.SHELL_OFF, f"{_OFF_PREFIX}{why.rstrip('.')}.")
