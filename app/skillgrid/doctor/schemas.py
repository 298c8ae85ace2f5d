"""What the doctor finds."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Self

from skillgrid import __version__
from skillgrid.kit.schema import Output


class FindingStatus(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


class CheckupFinding(Output):
    name: str
    """Stable, for programs: `database`, `key`, `tool_calls` and so on."""
    about: str | None = None
    """The connection or the model, where several findings have one name."""
    status: FindingStatus
    found: str
    mend: str | None = None
    detail: str | None = None
    """The server's own paths, addresses and errors. Null unless the token is the operator's."""
    simulated: bool = False


class Checkup(Output):
    status: FindingStatus
    """The worst among the findings: `failed`, `warning` or `ok`."""
    version: str
    findings: list[CheckupFinding]

    @classmethod
    def of(cls, findings: Sequence[CheckupFinding], version: str = __version__) -> Self:
        seen = {finding.status for finding in findings}
        worst = [each for each in (FindingStatus.FAILED, FindingStatus.WARNING) if each in seen]
        status = worst[0] if worst else FindingStatus.OK
        return cls(status=status, version=version, findings=list(findings))
