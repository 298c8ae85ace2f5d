"""The parts that every client is made of."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from skillgrid.attempts.attaching import applies, filled
from skillgrid.attempts.catalog_limits import CatalogEntry, CatalogLimits
from skillgrid.attempts.invoking import Invocation
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.tools import Tool
from skillgrid.attempts.workspace.file_tools import FileTools
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ActivationSource, SkillType
from skillgrid.llm.messages import Message, ToolCall, system, texts_of, user
from skillgrid.prompts import render


@dataclass(frozen=True)
class Opening:
    """The messages and tools with which a conversation starts."""

    messages: list[Message]
    """The last is the user's first turn."""
    tools: list[Tool]
    toolbox: Toolbox
    likely_calls: list[ToolCall]
    """The tool calls of a model that does as the case expects, for the estimate."""
    applied: bool | None = None
    """For an instruction: whether its `applyTo` let it in."""
    after_prompt: Sequence[Message] = ()

    def with_system(self, more: str) -> Self:
        first, *rest = self.messages
        return replace(self, messages=[system(f"{first['content']}\n\n{more}"), *rest])

    def with_before_prompt(self, *texts: str) -> Self:
        *earlier, last = self.messages
        *reminders, said = texts_of(last)
        return replace(self, messages=[*earlier, user(*reminders, *filter(None, texts), said)])

    def with_attachment(self, asset: Skill) -> Self:
        """Add a prompt before the user's own words, or an instruction after the system's."""
        case = self.toolbox.case
        if asset.type is SkillType.PROMPT:
            return self.with_before_prompt(filled(asset, case))
        if not applies(asset, case):
            return replace(self, applied=False)
        return replace(self.with_system(render("instruction", "system", asset=asset)), applied=True)


@dataclass(frozen=True)
class Loading:
    """How a client loads a skill that the user has asked for."""

    after_prompt: bool = False
    """Whether it follows the user's words in a message of its own, as opposed to leading them."""

    async def prepare(self, toolbox: Toolbox, skill: Skill, said: str) -> None:
        """Run whatever `body` needs the output of."""

    def body(self, toolbox: Toolbox, skill: Skill, said: str) -> str:
        return skill.body


@dataclass(frozen=True)
class AgentClient:
    """One way of presenting skills to a model."""

    begin: Callable[[Toolbox, list[CatalogEntry]], Opening]
    prompt: str
    """The name of the prompt file that it renders. That file's version is the client's."""
    skill_location: SkillLocation = field(default_factory=SkillLocation)
    limits: CatalogLimits = field(default_factory=CatalogLimits)
    activation_source: ActivationSource = ActivationSource.OBSERVED
    native_for: str | None = None
    """The maker whose models get this client when a request says `native`."""
    invocations: Sequence[Invocation] = ()
    """The ways in which the user can load a skill. Its prompt then needs a `loaded` block."""
    loading: Loading = Loading()
    file_tools: Callable[[Toolbox, FileTools], list[Tool]] = lambda _, files: files.tools()
    """Returns the tools that a workspace adds."""
    delegate_tool: tuple[str, str] = ("delegate", "task")
    """The names of the tool that hands out a sub-task, and of its argument."""

    def invoke(self, toolbox: Toolbox, said: str) -> list[Skill]:
        """Record that the user's words load skills, and return those."""
        return [
            skill
            for skill in toolbox.offer.listed
            if any(invokes(said, skill) for invokes in self.invocations)
            and not self.limits.flaw_in(skill)
            and toolbox.activation.invoke(skill)
        ]

    def loaded(self, toolbox: Toolbox, skill: Skill, said: str) -> str:
        """Return what is sent of a skill that is loaded for the user's words."""
        body, location = self.loading.body(toolbox, skill, said), toolbox.skill_location
        return render(self.prompt, "loaded", skill=skill, body=body, skill_location=location)

    def open(self, toolbox: Toolbox, invoked: Sequence[Skill] = ()) -> Opening:
        """Return the start of a trial's conversation, with its workspace and attachment."""
        offer = toolbox.offer
        toolbox.catalog = self.limits.catalog(offer.listed, offer.model, offer.context_tokens)
        opening = self.begin(toolbox, toolbox.catalog)
        if toolbox.workspace:
            tools = [*opening.tools, *self.file_tools(toolbox, FileTools(toolbox.workspace))]
            shell, packages = toolbox.shell is not None, toolbox.workspace.packages
            about = render("workspace", "system", shell=shell, packages=packages)
            opening = replace(opening.with_system(about), tools=tools)
        if toolbox.attached:
            opening = opening.with_attachment(toolbox.attached)
        loaded = [self.loaded(toolbox, skill, toolbox.case.prompt) for skill in invoked]
        if self.loading.after_prompt:
            return replace(opening, after_prompt=[*opening.after_prompt, *map(user, loaded)])
        return opening.with_before_prompt(*loaded)


def call(tool: str, /, **arguments: str) -> ToolCall:
    return ToolCall(id="call", name=tool, arguments=json.dumps(arguments))


def likely_choices(toolbox: Toolbox, catalog: Sequence[CatalogEntry]) -> list[Skill]:
    """Return the skill, if any, that a model would load if it did as the case expects."""
    case = toolbox.case
    wanted = case.expected_skill if case.should_trigger is False else toolbox.offer.skill.name
    return [entry.skill for entry in catalog if entry.skill and entry.skill.name == wanted]
