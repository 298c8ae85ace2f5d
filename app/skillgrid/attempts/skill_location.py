"""The folder in which a client keeps skills."""

from typing import NamedTuple

from skillgrid.attempts.commands import HOME
from skillgrid.formats.skill import Skill


class SkillLocation(NamedTuple):
    folder: str | None = None
    """With no folder, a skill's files go by their own paths."""
    open: bool = False
    """Whether the files can be read before the skill is loaded. Reading SKILL.md then loads it."""

    @property
    def in_workspace(self) -> "SkillLocation":
        return SkillLocation(self.folder or ".claude/skills", open=True)

    def path(self, skill: Skill, file: str) -> str:
        return f"{self.folder}/{skill.folder_name}/{file}" if self.folder else file

    def home(self, skill: Skill) -> str:
        return f"{HOME}/{self.path(skill, '')}".rstrip("/")

    def main_file(self, skill: Skill) -> str:
        return f"{self.home(skill)}/{skill.main_path}"
