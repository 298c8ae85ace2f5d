"""What Skillgrid must know to run a signed-in program, and to read its stream."""

import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from skillgrid.attempts.programs.base import Program
from skillgrid.attempts.programs.installed import Installed
from skillgrid.attempts.subscription.events import Event
from skillgrid.attempts.subscription.folder import Folder
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import storable
from skillgrid.llm.faults import CallFailed, FaultCode
from skillgrid.llm.messages import ToolCall

DEFAULT_MODEL = "default"
"""Leaves the choice of model to the program."""


@dataclass(frozen=True)
class Launch:
    """One start of a program, which answers one thing that the user says."""

    model: str
    said: str
    system: str | None = None
    """If set, it replaces the program's own prompt, and the model has no tools and no skills."""
    skills: Sequence[Skill] = ()
    """Those that it is given in the workspace."""
    session: str | None = None
    """The one to go on from."""
    keeps_session: bool = False
    """Whether the user may have more to say."""

    @property
    def model_arguments(self) -> list[str]:
        return [] if self.model == DEFAULT_MODEL else [f"--model={self.model}"]


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    input: str = ""
    own_files: Mapping[str, str] = field(default_factory=dict)
    """Written beside the workspace, by name."""
    workspace_files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Exit:
    code: int
    output: str
    """The end of what no reader took, as of `errors`."""
    errors: str


@dataclass(frozen=True)
class Host:
    """The copy of a program that is run, and where."""

    installed: Installed
    folder: Folder
    run: Callable[[Command], Awaitable[Exit]]
    """Runs one of its commands that calls no model."""


class Driver(ABC):
    program: ClassVar[Program]
    sign_in: ClassVar[str]
    """How a user signs in."""
    home_variables: ClassVar[Sequence[str]]
    """Those that tell it where its sign-in is kept, or whose it is. None holds a secret."""
    project_instructions: ClassVar[str]
    """The file in the workspace that it sends with every request."""
    permits: ClassVar[str]
    not_isolated: ClassVar[str]
    shell_off: ClassVar[str | None] = None
    blind_spot: ClassVar[str | None] = None
    """What its stream does not show, where that can make a verdict wrong."""
    counts_whole_session: ClassVar[bool] = False
    """Whether the tokens that it reports include those of earlier turns."""

    @abstractmethod
    def command(self, launch: Launch, host: Host) -> Command:
        """Return how to start it: with its permission system on, and none of the user's things."""

    @abstractmethod
    def events(self, line: dict[str, Any]) -> Iterable[Event]:
        """Return what one line of its stream tells of."""

    @abstractmethod
    def invokes(self, said: str, skill: Skill) -> bool:
        """Say whether the user's words make it load the skill."""

    @abstractmethod
    async def check(self, host: Host) -> None:
        """Raise CallFailed if it could not carry out a trial on a subscription."""

    @abstractmethod
    async def forget(self, host: Host, saved_session: str | None) -> None:
        """Take what was said in the folder out of the user's history."""

    def forcing(self, skill: Skill, prompt: str, folder: Folder) -> str:
        """Return what a user would say to have the skill loaded for the prompt."""
        return self.program.forcing(skill, prompt)

    def why_dropped(self, skill: Skill, ended: Exit) -> str | None:
        """Return why it could not read the skill, if it has said so outside its stream."""
        return None

    def why_not_forcible(self, skill: Skill) -> str | None:
        """Return why it must not be told to load the skill, if its stream would not say."""
        return None

    def status_of(self, ended: Exit) -> int | None:
        """Return the provider's status, if the way in which it ended shows one."""
        return None

    def not_signed_in(self, why: str = "") -> CallFailed:
        detail = f"{self.program.title} is not signed in to a subscription. {self.sign_in} {why}"
        return CallFailed(FaultCode.KEY_REFUSED, detail.strip())


def tool_call(call_id: str, name: str, arguments: Any) -> ToolCall:
    written = json.dumps(arguments or {}, ensure_ascii=False)
    return ToolCall(id=call_id, name=name, arguments=storable(written))
