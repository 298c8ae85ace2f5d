"""The parts that every client is made of."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from skillgrid.attempts.attaching import applies, filled
from skillgrid.attempts.invoking import Invocation
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.attempts.tools import Tool
from skillgrid.attempts.workspace.file_tools import FileTools
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import ActivationSource, SkillType
from skillgrid.kit.text import clip
from skillgrid.llm.messages import Message, ToolCall, system, texts_of, user
from skillgrid.prompts import render


@dataclass(frozen=True)
class CatalogEntry:
    """A skill, as a catalog shows it."""

    skill: Skill
    description: str


@dataclass(frozen=True)
class Opening:
    """The messages and tools with which a conversation starts."""

    messages: list[Message]
    tools: list[Tool]
    toolbox: Toolbox
    likely_calls: list[ToolCall]
    """The tool calls of a model that does as the case expects, for the estimate."""
    applied: bool | None = None
    """For an instruction: whether its `applyTo` let it in."""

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
class CatalogLimits:
    """The ways in which a client shortens its catalog. The defaults leave it whole."""

    text_of: Callable[[Skill], str] = lambda skill: skill.description
    hidden_by: Callable[[Skill], str | None] = lambda _: None
    """Returns the setting that keeps a skill out of the catalog, if one does."""
    cap: int | None = None
    """The most characters of one description."""
    budget: Callable[[int | None], int | None] = lambda _: None
    """Returns the size of the whole catalog, given the model's context in tokens."""
    squeeze: Callable[[list[CatalogEntry], int], list[CatalogEntry]] = lambda entries, _: entries
    """Makes a catalog fit its budget."""

    def entry(self, skill: Skill) -> CatalogEntry:
        text = self.text_of(skill)
        return CatalogEntry(skill, clip(text, self.cap) if self.cap else text)

    def catalog(self, skills: Sequence[Skill], context_tokens: int | None) -> list[CatalogEntry]:
        entries = [self.entry(skill) for skill in skills if not self.hidden_by(skill)]
        budget = self.budget(context_tokens)
        return entries if budget is None else self.squeeze(entries, budget)


@dataclass(frozen=True)
class AgentClient:
    """One way of presenting skills to a model."""

    begin: Callable[[Toolbox, list[CatalogEntry]], Opening]
    prompt: str
    """The name of the prompt file that it renders. That file's version is the client's."""
    skill_location: SkillLocation = field(default_factory=SkillLocation)
    limits: CatalogLimits = CatalogLimits()
    activation_source: ActivationSource = ActivationSource.OBSERVED
    native_for: str | None = None
    """The maker whose models get this client when a request says `native`."""
    invocations: Sequence[Invocation] = ()
    """The ways in which the user can load a skill. Its prompt then needs a `loaded` block."""

    def load_invoked(self, toolbox: Toolbox, said: str) -> list[str]:
        """Load the skills that the user's words invoke, and return what is sent before them."""
        return [
            render(self.prompt, "loaded", skill=skill, skill_location=toolbox.skill_location)
            for skill in toolbox.offer.listed
            if any(invokes(said, skill) for invokes in self.invocations)
            and toolbox.activation.invoke(skill)
        ]

    def open(self, toolbox: Toolbox) -> Opening:
        """Return the start of a trial's conversation, with its workspace and attachment."""
        offer = toolbox.offer
        toolbox.hidden = [skill for skill in offer.listed if self.limits.hidden_by(skill)]
        opening = self.begin(toolbox, self.limits.catalog(offer.listed, offer.context_tokens))
        if toolbox.workspace:
            tools = [*opening.tools, *FileTools(toolbox.workspace).tools()]
            shell, packages = toolbox.shell is not None, toolbox.workspace.packages
            about = render("workspace", "system", shell=shell, packages=packages)
            opening = replace(opening.with_system(about), tools=tools)
        return opening.with_attachment(toolbox.attached) if toolbox.attached else opening


def call(tool: str, /, **arguments: str) -> ToolCall:
    return ToolCall(id="call", name=tool, arguments=json.dumps(arguments))


def likely_choices(toolbox: Toolbox, catalog: Sequence[CatalogEntry]) -> list[Skill]:
    """Return the skill, if any, that a model would load if it did as the case expects."""
    case = toolbox.case
    wanted = case.expected_skill if case.should_trigger is False else toolbox.offer.skill.name
    return [entry.skill for entry in catalog if entry.skill.name == wanted]
