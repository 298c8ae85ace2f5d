"""The flags that say which cases to run and how, as the fields of a request."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skillgrid.kit.terms import KindName
from skillgrid.suites.schemas import Suite


@dataclass(frozen=True)
class Selection:
    kind: KindName | None = None
    keys: Sequence[str] | None = None
    tags: Sequence[str] | None = None
    workspace: bool | None = None
    limits: Mapping[str, Any] = field(default_factory=dict)
    """The limits of the workspace, wherever there is one."""
    kind_for_checks: KindName | None = None
    siblings: bool = False

    def fields(self, suite: Suite) -> dict[str, Any]:
        workspace: bool | dict[str, Any] = False
        if self.workspace is not False:
            workspace = {**self.limits, "only_if_needed": self.workspace is None}
        # A key may be of another of the command's suites.
        keys = [case.key for case in suite.cases if case.key in self.keys] if self.keys else None
        return {
            "kind": self.kind,
            "fit": True,
            "kind_for_checks": self.kind_for_checks,
            "case_keys": keys,
            "tags": self.tags or None,
            "workspace": workspace,
        }
