"""A skill that has been linted by itself."""

from dataclasses import dataclass

from skillgrid.formats.lint.finding import LintFinding
from skillgrid.formats.skill import Skill


@dataclass(frozen=True)
class LintedSkill:
    path: str
    """That of its main file."""
    findings: list[LintFinding]
    skill: Skill | None = None
    """None if it could not be read."""
    folder_name: str | None = None

    @classmethod
    def unreadable(cls, path: str, code: str, detail: str) -> "LintedSkill":
        return cls(path, [LintFinding(path, 1, "error", code, detail)])
