"""A program's catalog of skills, as one of its requests has it."""

from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import dirname

from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.formats.skill import Skill


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    """As it is shown. It may be cut, or empty."""
    path: str | None = None
    """That of its main file, if the program says. If not, `name` is its folder's."""


@dataclass(frozen=True)
class Catalog:
    entries: Sequence[Entry]
    """In the program's order, its own skills among them. None at all means that none was found."""
    location: SkillLocation

    def __bool__(self) -> bool:
        return bool(self.entries)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    def entry_of(self, skill: Skill) -> Entry | None:
        home = self.location.home(skill)
        for entry in self.entries:
            if dirname(entry.path) == home if entry.path else entry.name == skill.folder_name:
                return entry
        return None

    def shown_of(self, skill: Skill) -> str | None:
        """Return what is shown of the skill's description, or None if it is not listed."""
        entry = self.entry_of(skill)
        return entry.description if entry else None
