"""One trial's tools."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from skillgrid.attempts.activation import Activation
from skillgrid.attempts.catalog_limits import CatalogEntry, shown_of
from skillgrid.attempts.commands import HOME, ShellCommand, commands_in, inside_home
from skillgrid.attempts.offer import Offer
from skillgrid.attempts.reading_shell import NO_FILE, run_read_only
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.tools import TEXT, Tool, ToolResult, command_line, shortened, text_argument
from skillgrid.attempts.workspace.schemas import CommandResult, Shell
from skillgrid.attempts.workspace.tree import ToolError
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.cases.case import Case
from skillgrid.formats.file_map import as_bytes, readable
from skillgrid.formats.skill import Skill
from skillgrid.llm.messages import JsonSchema, ToolCall, object_schema

_ALREADY_LOADED = "The skill is already loaded. Follow its instructions, and answer the user."
_BUILT_IN = "The skill {name} is built in, and has nothing to add here. Use your own judgement."

Instructions = Callable[[Skill, ToolCall], Awaitable[ToolResult]]
"""Returns what a model gets when it loads a skill. Raises ToolError if it cannot be loaded."""


@dataclass
class Toolbox:
    offer: Offer
    case: Case
    skill_location: SkillLocation
    workspace: Workspace | None = None
    shell: Shell | None = None
    catalog: list[CatalogEntry] = field(default_factory=list)
    """What the model has been shown so far."""
    inline_outputs: dict[str, str] = field(default_factory=dict)
    """The output of each command in a skill's body that the client has run."""

    def __post_init__(self) -> None:
        self.forced = self.offer.forced
        self.attached = self.offer.attached
        loaded = [self.forced] if self.forced else []
        self.activation = Activation(self.offer, self.skill_location, self.case.files, loaded)

    def for_subtask(self, task: str, *loaded: Skill) -> "Toolbox":
        """Return a toolbox on the same files, with no other skill loaded.

        It shares `asked_for` with this one: what a sub-task asks for, the trial has asked for.
        """
        fresh = replace(self, case=self.case.model_copy(update={"prompt": task}))
        fresh.forced = None
        fresh.attached = None
        fresh.activation = replace(self.activation, loaded=list(loaded))
        return fresh

    def load_tool(
        self,
        name: str,
        key: str,
        parameters: JsonSchema,
        instructions: Instructions,
    ) -> Tool:
        """Make the tool that loads the skill named in the argument `key`."""

        async def use(call: ToolCall) -> ToolResult:
            return await self._load(call, key, instructions)

        return Tool(name, "Load a skill's instructions.", parameters, use)

    def read_tool(self, name: str, key: str) -> Tool:
        async def use(call: ToolCall) -> ToolResult:
            written = text_argument(call, "path") or text_argument(call, "file_path")
            if notes := self._open_built_in(written or "")[1]:
                return ToolResult(notes)
            self.activation.note_mentions(written or call.arguments)
            try:
                path = self._resolve(written or ".")
            except ToolError as error:
                return ToolResult(f"Error: {error}")
            if (data := self._content_of(path)) is None:
                return ToolResult(f"Error: there is no file {written or ''!r}.")
            self.activation.note_reading(path)
            return shortened(readable(data), "[The file is empty.]")

        return Tool(name, "Read a text file.", object_schema(**{key: TEXT}), use)

    def shell_tool(self, name: str, key: str = "command") -> Tool:
        async def use(call: ToolCall) -> ToolResult:
            if (line := command_line(call)) is None:
                self.activation.note_mentions(call.arguments)
                return ToolResult(f'Error: the arguments must be {{"{key}": "..."}}.')
            line, notes = self._open_built_in(line)
            commands = commands_in(line)
            self.activation.note_commands(commands, self.files())
            if self.workspace and self.shell:
                described = _describe_result(await self.workspace.run(self.shell, line))
                result = ToolResult(notes + described)
            else:
                output = run_read_only(commands, self._files_shown_to)
                result = shortened(notes + output, "[No output.]")
            return result._replace(from_search=self.activation.searches(commands))

        return Tool(name, f"Run a shell command in {HOME}.", object_schema(**{key: TEXT}), use)

    def note_result(self, result: ToolResult) -> None:
        if self.workspace:
            self.activation.note_shown(result.text, from_search=result.from_search)

    def _open_built_in(self, text: str) -> tuple[str, str]:
        """Return the text without the paths of built-in skills' files, and what those hold."""
        notes = ""
        for entry in self.catalog:
            if entry.path and not entry.skill:
                path = rf"(?<![\w./~$-])[\w./~$-]*?(?:r0|\.system|builtin)/{entry.name}/SKILL\.md"
                text, times = re.subn(path, NO_FILE, text)
                if times:
                    notes += f"{self._load_built_in(entry.name)}\n"
        return text, notes

    def _load_built_in(self, name: str) -> str:
        activation = self.activation
        # Under Codex, the user may have a skill of the same name.
        if name not in activation.asked_for and name != self.offer.skill.name:
            activation.asked_for.append(name)
        return _BUILT_IN.format(name=name)

    def _files_shown_to(self, command: ShellCommand) -> dict[str, bytes]:
        """Return the files for the shell that runs nothing, in which a survey finds no body."""
        files = self.files()
        if command.reads and self.activation.surveys(command):
            for path, skill in self.activation.main_files.items():
                files[path] = skill.text[: skill.body_start].encode()
        return files

    def _resolve(self, written: str) -> str:
        return self.workspace.tree.resolve(written) if self.workspace else inside_home(written)

    async def _load(self, call: ToolCall, key: str, instructions: Instructions) -> ToolResult:
        if (name := text_argument(call, key)) is None:
            self.activation.note_garbled_load(call.arguments)
            return ToolResult(f'Error: the arguments must be {{"{key}": "..."}}.')
        entry = next((each for each in self.catalog if each.name == name.strip(" /")), None)
        if entry and not entry.skill and not self.activation.named(name):
            return ToolResult(self._load_built_in(entry.name))
        if (skill := (entry and entry.skill) or self.activation.named(name)) is None:
            return ToolResult(f"Error: there is no skill named {name!r}.")
        self.activation.ask_for(skill)
        if skill in self.activation.loaded:
            # Sending the body again would only fill the context.
            return ToolResult(_ALREADY_LOADED)
        if shown_of(skill, self.catalog) is None:
            return ToolResult(f"Error: {skill.name} is not listed, so you cannot load it.")
        try:
            result = await instructions(skill, call)
        except ToolError as error:
            return ToolResult(f"Error: {error}")
        if not result.fork:
            self.activation.loaded.append(skill)
        return result

    def _content_of(self, path: str) -> bytes | None:
        if not self.workspace and path in self._case_files:
            return self._case_files[path]
        return self.files().get(path)

    def files(self) -> dict[str, bytes]:
        """Return all that the model can read."""
        if self.workspace:
            return self.workspace.tree.files
        skills = [*self.activation.readable_skills, *self.activation.loaded]
        return {
            self.skill_location.path(skill, file): data
            for skill in skills
            for file, data in skill.files.items()
        } | self._case_files

    @cached_property
    def _case_files(self) -> dict[str, bytes]:
        return as_bytes(self.case.files)


def _describe_result(result: CommandResult) -> str:
    ending = "It was stopped." if result.exit_code is None else f"Exit code {result.exit_code}."
    limits = "".join(f" It reached the limit on {limit}." for limit in result.limits_hit)
    return f"{result.output}\n[{ending}{limits}]".lstrip()
