"""The programs of this machine, and the sandboxes that they run in."""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from skillgrid.attempts.programs.base import Launch, Program
from skillgrid.attempts.programs.box import BRIDGE_URL, Box, Command, Exit, open_box
from skillgrid.attempts.programs.installed import Installed, find_program, unavailable
from skillgrid.attempts.workspace.bubblewrap import SandboxLimits
from skillgrid.attempts.workspace.sandbox import Sandbox
from skillgrid.attempts.workspace.schemas import WorkspacePlan
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.formats.packages import Packages
from skillgrid.kit.terms import ProgramName
from skillgrid.llm.bridge import Bridge, BridgeRules, open_bridge
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import Ask

PROGRAM_MEMORY_BYTES = 512 * 2**20
"""What a program may use beside its commands."""
_PROGRAM_THREADS = 256
_LOOKS_AT_ONCE = 2
LOOK_SECONDS = 60
_LOOKING = WorkspacePlan(
    shell=True,
    shell_off=None,
    max_seconds=LOOK_SECONDS,
    command_seconds=LOOK_SECONDS,
    max_files=50_000,
    max_bytes=256 * 2**20,
    max_output_bytes=2000,
    setup_digest="",
)
_VERSION = re.compile(r"\b\d+\.\d+\.\d+(?:-[\w.]{1,40})?")


@dataclass(frozen=True)
class Setting:
    """All that a program is started with."""

    program: Program
    model: str
    """The target's, as the user wrote it."""
    workspace: Workspace
    max_output_tokens: int
    parameters: Mapping[str, Any]
    instructions: str | None = None
    """For the file that it sends with every request."""


@dataclass
class Session:
    """A program in its sandbox, behind its bridge."""

    version: str | None
    bridge: Bridge
    _setting: Setting
    _rules: BridgeRules
    _installed: Installed
    _box: Box
    _resumed: bool = False

    async def say(self, said: str) -> Exit:
        """Start the program with the user's words, and wait for it to end."""
        program, rules = self._setting.program, self._rules
        command = program.command(Launch(BRIDGE_URL, rules.key, rules.model, said, self._resumed))
        self._resumed = True
        files = dict(command.home_files)
        if instructions := self._setting.instructions:
            files[program.instructions_file] = instructions
        arguments = [*self._installed.arguments, *command.arguments]
        return await self._box.run(replace(command, arguments=arguments, home_files=files))

    def end_turn(self) -> None:
        self._box.end_command()

    def failure(self, what: str, ended: Exit) -> CallFailed:
        """Return the fault of a program that has ended wrongly, with the likeliest cause."""
        title = self._setting.program.title
        if refusals := self.bridge.refusals:
            detail = f"{title} {what}, after the bridge had refused a call. {refusals[-1]}"
            return CallFailed(FaultCode.REQUEST_REFUSED, detail)
        detail = f"{title} {what} (exit code {ended.code}): {ended.last_words}"
        return CallFailed(FaultCode.PROGRAM_FAILED, detail)


class ProgramRunner:
    def __init__(
        self,
        configured: Mapping[ProgramName, str],
        limits: SandboxLimits,
        at_once: int,
        *,
        enabled: bool,
    ) -> None:
        self.at_once = at_once
        self._configured = configured
        limits = replace(
            limits,
            memory_bytes=limits.memory_bytes + PROGRAM_MEMORY_BYTES,
            processes=limits.processes + _PROGRAM_THREADS,
        )
        self._for_trials = Sandbox(limits, at_once, enabled=enabled)
        # An estimate or a preview must not wait for trials to end.
        self._for_looks = Sandbox(limits, _LOOKS_AT_ONCE, enabled=enabled)
        self._versions: dict[Installed, str | None] = {}
        self._asking_version = asyncio.Lock()

    def close(self) -> None:
        self._for_trials.close()
        self._for_looks.close()

    async def find(self, program: Program) -> Installed:
        """Return the copy that would be run. Raise CallFailed."""
        return await asyncio.to_thread(find_program, program, self._configured)

    async def version(self, program: Program) -> str | None:
        """Return the version, or None if it does not say. Raise CallFailed if it cannot start."""
        installed = await self.find(program)
        async with self._asking_version:
            if installed not in self._versions:
                self._versions[installed] = await self._ask_version(program, installed)
        return self._versions[installed]

    @asynccontextmanager
    async def start(
        self, setting: Setting, ask: Ask, packages: Path | None = None, *, look: bool = False
    ) -> AsyncIterator[Session]:
        """Wait for a place, and give the program a sandbox whose one way out is `ask`."""
        version = await self.version(setting.program)
        installed = await self.find(setting.program)
        mounts = await _mounts(setting.program, installed)
        sandbox = self._for_looks if look else self._for_trials
        # Programs go by the maker's own name for a model, with no connection before it.
        model = setting.model.rpartition("/")[2]
        key = f"made-up-{secrets.token_hex(16)}"
        rules = BridgeRules(model, key, setting.max_output_tokens, setting.parameters)
        async with (
            open_box(sandbox, mounts, setting.workspace, packages) as box,
            open_bridge(box.listener, rules, ask) as bridge,
        ):
            yield Session(version, bridge, setting, rules, installed, box)

    async def _ask_version(self, program: Program, installed: Installed) -> str | None:
        mounts = await _mounts(program, installed)
        try:
            async with (
                open_box(self._for_looks, mounts, workspace_to_look_in({}), None) as box,
                asyncio.timeout(LOOK_SECONDS),
            ):
                ended = await box.run(Command([*installed.arguments, "--version"]))
        except TimeoutError:
            raise unavailable(program, f"it gave no version in {LOOK_SECONDS} s") from None
        except CallFailed as failure:
            why = failure.fault.detail
            if failure.fault.code is FaultCode.SHELL_OFF:
                why = f"it runs only in a sandbox, and there is none. {why}"
            raise unavailable(program, why) from None
        found = _VERSION.search(ended.output)
        return found[0] if found and ended.code == 0 else None


def workspace_to_look_in(files: Mapping[str, bytes]) -> Workspace:
    return Workspace(Tree([files]), _LOOKING, LOOK_SECONDS, Packages())


async def _mounts(program: Program, installed: Installed) -> dict[str, Path]:
    try:
        return await asyncio.to_thread(installed.mounts)
    except OSError as error:
        raise unavailable(program, f"a sandbox cannot be given its files: {error}") from None
