"""A trial's workspace: its files, its shell and its limits."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from skillgrid.attempts.workspace.missing import missing_in
from skillgrid.attempts.workspace.schemas import CommandResult, Node, Shell, WorkspacePlan
from skillgrid.attempts.workspace.tree import ToolError, Tree
from skillgrid.formats.packages import Packages
from skillgrid.formats.paths import is_hidden
from skillgrid.kit.terms import Limit
from skillgrid.llm.faults import CallFailed, FaultCode


def limit_passed(nodes: Mapping[str, Node], plan: WorkspacePlan) -> Limit | None:
    if len(nodes) > plan.max_files:
        return Limit.FILES
    return Limit.BYTES if sum(len(node.data) for node in nodes.values()) > plan.max_bytes else None


@dataclass
class Workspace:
    tree: Tree
    plan: WorkspacePlan
    seconds_left: float
    """Only the model's calls and the commands use it up, so a busy server takes none."""
    packages: Packages
    """What its shell has installed."""
    shell_seconds: float = 0
    limits_hit: set[Limit] = field(default_factory=set)
    missing: list[str] = field(default_factory=list)
    """The programs and imports that its commands did not find."""
    stuck_on: list[str] = field(default_factory=list)
    """Those of them since which the model has made nothing."""

    def write(self, path: str, data: bytes) -> None:
        written = self.tree.nodes_to_write(path, data, time.time())
        if limit := limit_passed(self.tree.nodes | written, self.plan):
            self.limits_hit.add(limit)
            raise ToolError(f"The workspace is at its limit on {limit}. Nothing was written.")
        self.tree.take(written)
        self.stuck_on = []

    async def run(self, shell: Shell, command: str) -> CommandResult:
        self.check_time()
        seconds = min(self.plan.command_seconds, self.seconds_left)
        result = await shell(command, self.tree.nodes, seconds)
        self.tree.take(result.written)
        self.seconds_left -= result.seconds
        self.shell_seconds += result.seconds
        self.limits_hit.update(result.limits_hit)
        self._note_missing(result)
        return result

    def _note_missing(self, result: CommandResult) -> None:
        # A command that went well may only have printed such a message from a file.
        printed = self.tree.files.values() if result.exit_code == 0 else ()
        missing = missing_in(result.output, self.tree.nodes, printed)
        self.missing += [name for name in missing if name not in self.missing]
        if not missing and not all(map(is_hidden, result.written)):
            self.stuck_on = []
        self.stuck_on += [name for name in missing if name not in self.stuck_on]

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            raise self.out_of_time()

    def out_of_time(self) -> CallFailed:
        self.limits_hit.add(Limit.TIME)
        return CallFailed(FaultCode.TIME_LIMIT, "The trial reached its limit on time.")
