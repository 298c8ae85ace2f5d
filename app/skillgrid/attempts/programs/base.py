"""What Skillgrid must know of a real agent program."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from skillgrid.attempts.clients import CLIENTS
from skillgrid.attempts.clients.base import AgentClient
from skillgrid.attempts.programs.box import Command
from skillgrid.attempts.programs.catalog import Catalog, Entry
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ClientName, ProgramName


@dataclass(frozen=True)
class Launch:
    """One start of a program, which answers one thing that the user says."""

    url: str
    key: str
    """The bridge's, which is made up."""
    model: str
    said: str
    resumed: bool
    """Whether it goes on from the last start."""


class Program(ABC):
    name: ClassVar[ProgramName]
    title: ClassVar[str]
    executable: ClassVar[str]
    install_command: ClassVar[str]
    tested_version: ClassVar[str]
    maker: ClassVar[str]
    """As a model's `provider` names it."""
    usual_model: ClassVar[str]
    """For a look at it that names no model. Its own default, if it has one."""
    instructions_file: ClassVar[str]
    """The file in HOME that it sends with every request."""
    package_marker: ClassVar[str | None] = None
    """A file that marks the folder of a native executable that needs its neighbours."""

    @abstractmethod
    def command(self, launch: Launch) -> Command:
        """Return how to start it: with no retries, no permission prompts and no web tools."""

    @abstractmethod
    def forcing(self, skill: Skill, prompt: str) -> str:
        """Return what a user would say to have the skill loaded for the prompt."""

    @abstractmethod
    def entries(self, text: str) -> Iterable[Entry]:
        """Return the entries of any catalog in a message that it sent."""

    def made_forcible(self, skill: Skill) -> Skill:
        """Return the skill without whatever would keep `forcing` from loading it."""
        return skill

    def version_warning(self, version: str | None) -> str | None:
        if version == self.tested_version:
            return None
        found = (
            f"{self.title} {version} is installed" if version else f"{self.title} gives no version"
        )
        return (
            f"{found}, and Skillgrid is tested with {self.tested_version}. Another version may"
            " list or load skills in a way that is not recognised."
        )

    def catalog(self, texts: Iterable[str]) -> Catalog:
        entries = [entry for text in texts for entry in self.entries(text)]
        return Catalog(entries, self.skill_location)

    @property
    def imitation(self) -> AgentClient:
        return CLIENTS[ClientName(self.name)]

    @property
    def skill_location(self) -> SkillLocation:
        return self.imitation.skill_location.in_workspace
