"""One thing that lint found."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import with_config

from skillgrid.kit.terms import ProgramName

Severity = Literal["error", "warning"]
Effect = Literal[
    "skipped",
    "hidden",
    "misread",
    "cut",
    "rewritten",
    "may_rewrite",
    "runs_command",
    "may_run_command",
    "attaches_file",
]


@with_config(use_attribute_docstrings=True)
@dataclass(frozen=True)
class LintFinding:
    path: str
    line: int
    severity: Severity
    """An error breaks the specification or the skill. A warning may be what the author means."""
    code: str
    detail: str
    programs: dict[ProgramName, Effect] = field(default_factory=dict)
    """What it makes each agent program do with the skill. One that it does not affect is absent."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.detail}"
