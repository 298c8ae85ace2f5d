"""One trial's tools."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from skillgrid.attempts.activation import Activation
from skillgrid.attempts.commands import HOME, ShellCommand, commands_in, inside_home
from skillgrid.attempts.offer import Offer
from skillgrid.attempts.reading_shell import run_read_only
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.tools import TEXT, Tool, ToolResult, argument, shortened, text_argument
from skillgrid.attempts.workspace.schemas import CommandResult, Shell
from skillgrid.attempts.workspace.tree import ToolError
from skillgrid.attempts.workspace.workspace import Workspace
from skillgrid.cases.case import Case
from skillgrid.formats.file_map import as_bytes, readable
from skillgrid.formats.skill import Skill
from skillgrid.llm.messages import JsonSchema, ToolCall, object_schema

_ALREADY_LOADED = "The skill is already loaded. Follow its instructions, and answer the user."


@dataclass
class Toolbox:
    offer: Offer
    case: Case
    skill_location: SkillLocation
    workspace: Workspace | None = None
    shell: Shell | None = None
    hidden: list[Skill] = field(default_factory=list)
    """The skills that the client keeps out of its catalog."""

    def __post_init__(self) -> None:
        self.forced = self.offer.forced
        self.attached = self.offer.attached
        loaded = [self.forced] if self.forced else []
        self.activation = Activation(self.offer, self.skill_location, self.case.files, loaded)

    def for_subtask(self, task: str) -> "Toolbox":
        """Return a toolbox on the same files, with no skill loaded.

        It shares `asked_for` with this one: what a sub-task asks for, the trial has asked for.
        """
        fresh = replace(self, case=self.case.model_copy(update={"prompt": task}))
        fresh.forced = None
        fresh.attached = None
        fresh.activation = replace(self.activation, loaded=[])
        return fresh

    def load_tool(
        self,
        name: str,
        key: str,
        parameters: JsonSchema,
        instructions: Callable[[Skill], ToolResult],
    ) -> Tool:
        """Make the tool that loads the skill named in the argument `key`."""

        async def use(call: ToolCall) -> ToolResult:
            return self._load(call, key, instructions)

        return Tool(name, "Load a skill's instructions.", parameters, use)

    def read_tool(self, name: str, key: str) -> Tool:
        async def use(call: ToolCall) -> ToolResult:
            written = text_argument(call, "path") or text_argument(call, "file_path")
            self.activation.note_mentions(written or call.arguments)
            try:
                path = self._resolve(written or ".")
            except ToolError as error:
                return ToolResult(f"Error: {error}")
            if (data := self._files().get(path)) is None:
                return ToolResult(f"Error: there is no file {written or ''!r}.")
            self.activation.note_reading(path)
            return shortened(readable(data), "[The file is empty.]")

        return Tool(name, "Read a text file.", object_schema(**{key: TEXT}), use)

    def shell_tool(self, name: str) -> Tool:
        async def use(call: ToolCall) -> ToolResult:
            given = argument(call, "command")
            line = shlex.join(map(str, given)) if isinstance(given, list) else given
            if not isinstance(line, str):
                self.activation.note_mentions(call.arguments)
                return ToolResult('Error: the arguments must be {"command": "..."}.')
            commands = commands_in(line)
            self.activation.note_commands(commands, self._files())
            if self.workspace and self.shell:
                result = ToolResult(_describe_result(await self.workspace.run(self.shell, line)))
            else:
                result = shortened(run_read_only(commands, self._files_shown_to), "[No output.]")
            return result._replace(from_search=self.activation.searches(commands))

        return Tool(name, f"Run a shell command in {HOME}.", object_schema(command=TEXT), use)

    def note_result(self, result: ToolResult) -> None:
        if self.workspace:
            self.activation.note_shown(result.text, from_search=result.from_search)

    def _files_shown_to(self, command: ShellCommand) -> dict[str, bytes]:
        """Return the files for the shell that runs nothing, in which a survey finds no body."""
        files = self._files()
        if command.reads and self.activation.surveys(command):
            for path, skill in self.activation.main_files.items():
                files[path] = skill.text[: skill.body_start].encode()
        return files

    def _resolve(self, written: str) -> str:
        return self.workspace.tree.resolve(written) if self.workspace else inside_home(written)

    def _load(
        self, call: ToolCall, key: str, instructions: Callable[[Skill], ToolResult]
    ) -> ToolResult:
        if (name := text_argument(call, key)) is None:
            self.activation.note_garbled_load(call.arguments)
            return ToolResult(f'Error: the arguments must be {{"{key}": "..."}}.')
        if (skill := self.activation.named(name)) is None:
            return ToolResult(f"Error: there is no skill named {name!r}.")
        self.activation.ask_for(skill)
        if skill in self.hidden:
            return ToolResult(f"Error: only the user can start {skill.name}.")
        if skill in self.activation.loaded:
            # Sending the body again would only fill the context.
            return ToolResult(_ALREADY_LOADED)
        self.activation.loaded.append(skill)
        return instructions(skill)

    def _files(self) -> dict[str, bytes]:
        if self.workspace:
            return self.workspace.tree.files
        skills = [*self.activation.readable_skills, *self.activation.loaded]
        return {
            self.skill_location.path(skill, file): data
            for skill in skills
            for file, data in skill.files.items()
        } | as_bytes(self.case.files)


def _describe_result(result: CommandResult) -> str:
    ending = "It was stopped." if result.exit_code is None else f"Exit code {result.exit_code}."
    limits = "".join(f" It reached the limit on {limit}." for limit in result.limits_hit)
    return f"{result.output}\n[{ending}{limits}]".lstrip()
