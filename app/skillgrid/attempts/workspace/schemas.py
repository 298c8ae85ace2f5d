"""The stored shapes of a workspace."""

from collections.abc import Mapping
from math import inf
from typing import Literal, Protocol

from pydantic import ConfigDict

from skillgrid.formats.packages import Packages
from skillgrid.kit.schema import Output
from skillgrid.kit.terms import Limit

NodeKind = Literal["file", "link", "folder"]


class WorkspacePlan(Output):
    shell: bool
    """As asked for."""
    shell_off: str | None
    """Why there is no shell, if there is none."""
    max_seconds: float
    command_seconds: float
    max_case_seconds: float | None = None
    """The most that a case's own `max_seconds` counts for."""
    max_files: int
    max_bytes: int
    max_output_bytes: int
    setup_digest: str
    """Of the suite's overlay."""
    case_keys: list[str] | None = None
    """The cases that have it, if the server gave it only where a case needs one. Null is all."""
    max_turns: int | None = None
    """For those cases, in place of the run's."""
    install_packages: bool = True
    packages: Packages = Packages()
    """Those of the suite or the request. The skill's own are installed with them."""

    def seconds_for(self, asked: float | None) -> float:
        return min(asked or self.max_seconds, self.max_case_seconds or inf)

    @property
    def installs(self) -> bool:
        return self.install_packages and not self.shell_off


class Node(Output):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    kind: NodeKind = "file"
    data: bytes = b""
    """A file's content, or where a link leads."""
    mode: int = 0o644
    mtime: float = 0


class TrialFile(Output):
    """Something that a trial wrote."""

    path: str
    change: Literal["created", "modified", "rewritten", "deleted"]
    """`rewritten` is written to, and left as it was."""
    kind: NodeKind
    mode: int
    mtime: float
    size_bytes: int
    digest: str | None
    """The SHA-256 of its content. Null once it is deleted."""


class CommandResult(Output):
    exit_code: int | None
    """Null if a limit stopped it."""
    output: str
    seconds: float
    limits_hit: list[Limit]
    written: dict[str, Node | None]
    """Each path that it wrote to, and what is there now."""


class Shell(Protocol):
    """A way to run a command on a workspace's files. It raises CallFailed."""

    async def __call__(
        self, command: str, nodes: Mapping[str, Node], seconds: float, /
    ) -> CommandResult: ...
