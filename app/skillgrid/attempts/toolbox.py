"""One trial's tools, and the record of the skills and files that its model has asked for."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace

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
from skillgrid.kit.terms import Arm, SkillType
from skillgrid.kit.text import one_line
from skillgrid.llm.messages import JsonSchema, ToolCall, object_schema

_IDENTIFYING_CHARACTERS = 200
# A listing of skills may well show the whole of a body that is no longer than this.
_LINES_IN_A_LISTING = 20
_ALREADY_LOADED = "The skill is already loaded. Follow its instructions, and answer the user."


@dataclass
class Toolbox:
    offer: Offer
    case: Case
    skill_location: SkillLocation
    workspace: Workspace | None = None
    shell: Shell | None = None
    asked_for: list[str] = field(default_factory=list)
    """The listed skills that the model has asked for, in order, whether or not it got them."""
    opened_files: list[str] = field(default_factory=list)
    hidden: list[Skill] = field(default_factory=list)
    """The skills that the client keeps out of its catalog."""

    def __post_init__(self) -> None:
        given = self.offer.skill if self.offer.arm is Arm.FORCED else None
        is_skill = self.offer.skill.type is SkillType.SKILL
        self.forced = given if is_skill else None
        self.attached = None if is_skill else given
        self._loaded = [self.forced] if self.forced else []
        self.invoked = False

    def for_subtask(self, task: str) -> "Toolbox":
        """Return a toolbox on the same files, with no skill loaded.

        It shares `asked_for` with this one: what a sub-task asks for, the trial has asked for.
        """
        fresh = replace(self, case=self.case.model_copy(update={"prompt": task}))
        fresh.forced = None
        fresh.attached = None
        fresh._loaded = []
        return fresh

    @property
    def fired(self) -> bool:
        return self.offer.skill.name in self.asked_for

    def invoke(self, skill: Skill) -> bool:
        """Load a skill that the user has asked for. Return False if it was loaded already."""
        if skill in self._loaded:
            return False
        self.invoked |= skill is self.offer.skill and not self.fired
        self._ask_for(skill)
        self._loaded.append(skill)
        return True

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
            self._note_mentions(written or call.arguments)
            try:
                path = self._resolve(written or ".")
            except ToolError as error:
                return ToolResult(f"Error: {error}")
            if (data := self._files().get(path)) is None:
                return ToolResult(f"Error: there is no file {written or ''!r}.")
            self._note_reading(path)
            return shortened(readable(data), "[The file is empty.]")

        return Tool(name, "Read a text file.", object_schema(**{key: TEXT}), use)

    def shell_tool(self, name: str) -> Tool:
        async def use(call: ToolCall) -> ToolResult:
            given = argument(call, "command")
            line = shlex.join(map(str, given)) if isinstance(given, list) else given
            if not isinstance(line, str):
                self._note_mentions(call.arguments)
                return ToolResult('Error: the arguments must be {"command": "..."}.')
            commands = commands_in(line)
            readers = [command for command in commands if command.reads]
            self._note_readers(readers)
            if self.workspace and self.shell:
                result = ToolResult(_describe_result(await self.workspace.run(self.shell, line)))
            else:
                result = shortened(run_read_only(commands, self._files_shown_to), "[No output.]")
            searches = any(each.picks_lines and self._surveys(each) for each in readers)
            return result._replace(from_search=searches)

        return Tool(name, f"Run a shell command in {HOME}.", object_schema(command=TEXT), use)

    def note_result(self, result: ToolResult) -> None:
        """Count a skill as asked for if a tool's result shows its body.

        A real shell has more ways to print a skill than reading the command could find.
        """
        if not self.workspace:
            return
        shown = one_line(result.text)
        shows_body = _has_every_line if result.from_search else has_opening_of
        for skill in self.offer.listed:
            others = (one_line(each.body) for each in self._loaded if each is not skill)
            if shows_body(shown, skill) and not any(shows_body(body, skill) for body in others):
                self._ask_for(skill)

    def _note_readers(self, readers: list[ShellCommand]) -> None:
        files = self._files()
        for command in readers:
            paths = command.files_among(files)
            if self._surveys(command):
                paths = [path for path in paths if path not in self._main_files]
            else:
                self._note_mentions(" ".join(command.arguments))
            for path in paths:
                self._note_reading(path)

    def _surveys(self, command: ShellCommand) -> bool:
        """Say whether a reader looks through skills, as opposed to opening one."""
        named = sum(command.goes_into(skill.folder_name) for skill in self._readable_skills)
        opens = named == 1 or (named > 1 and not command.shows_a_glimpse)
        return not (opens or command.prints_whole_files)

    def _files_shown_to(self, command: ShellCommand) -> dict[str, bytes]:
        """Return the files for the shell that runs nothing, in which a survey finds no body."""
        files = self._files()
        if command.reads and self._surveys(command):
            for path, skill in self._main_files.items():
                files[path] = skill.text[: skill.body_start].encode()
        return files

    @property
    def _main_files(self) -> dict[str, Skill]:
        location = self.skill_location
        return {location.path(skill, skill.main_path): skill for skill in self._readable_skills}

    @property
    def _readable_skills(self) -> list[Skill]:
        """The skills whose files can be read before they are loaded."""
        return self.offer.listed if self.skill_location.open else []

    def _resolve(self, written: str) -> str:
        return self.workspace.tree.resolve(written) if self.workspace else inside_home(written)

    def _load(
        self, call: ToolCall, key: str, instructions: Callable[[Skill], ToolResult]
    ) -> ToolResult:
        if (name := text_argument(call, key)) is None:
            # Asking is firing, even if the arguments are too garbled to carry the call out.
            for skill in self.offer.listed:
                if re.search(rf"(?i)(?<![\w-]){re.escape(skill.name)}(?![\w-])", call.arguments):
                    self._ask_for(skill)
            return ToolResult(f'Error: the arguments must be {{"{key}": "..."}}.')
        wanted = name.strip().removeprefix("/").casefold()
        for skill in (*self._loaded, *self.offer.listed):
            if skill.name.casefold() == wanted:
                self._ask_for(skill)
                if skill in self.hidden:
                    return ToolResult(f"Error: only the user can start {skill.name}.")
                if skill in self._loaded:
                    # Sending the body again would only fill the context.
                    return ToolResult(_ALREADY_LOADED)
                self._loaded.append(skill)
                return instructions(skill)
        return ToolResult(f"Error: there is no skill named {name!r}.")

    def _ask_for(self, skill: Skill) -> None:
        if skill in self.offer.listed and skill.name not in self.asked_for:
            self.asked_for.append(skill.name)

    def _note_mentions(self, text: str) -> None:
        """Count a skill as asked for if the text names its main file, even in the wrong folder."""
        for skill in self._readable_skills:
            ending = re.escape(f"{skill.folder_name}/{skill.main_path}")
            if re.search(rf"(?i)(?<![\w-]){ending}", text):
                self._ask_for(skill)

    def _note_reading(self, path: str) -> None:
        if skill := self._main_files.get(path):
            self._ask_for(skill)
        if path in self.case.files:
            return
        own = self.offer.skill
        for file in own.resources:
            if path == self.skill_location.path(own, file) and file not in self.opened_files:
                self.opened_files.append(file)

    def _files(self) -> dict[str, bytes]:
        if self.workspace:
            return self.workspace.tree.files
        skills = [*self._readable_skills, *self._loaded]
        return {
            self.skill_location.path(skill, file): data
            for skill in skills
            for file, data in skill.files.items()
        } | as_bytes(self.case.files)


def has_opening_of(shown: str, skill: Skill) -> bool:
    """Say whether a text, on one line, has the start of the skill's body."""
    opening = one_line(skill.body)[:_IDENTIFYING_CHARACTERS]
    return bool(opening) and opening in shown


def _has_every_line(shown: str, skill: Skill) -> bool:
    lines = [one_line(line) for line in skill.body.split("\n") if line.strip()]
    return len(lines) > _LINES_IN_A_LISTING and all(line in shown for line in lines)


def _describe_result(result: CommandResult) -> str:
    ending = "It was stopped." if result.exit_code is None else f"Exit code {result.exit_code}."
    limits = "".join(f" It reached the limit on {limit}." for limit in result.limits_hit)
    return f"{result.output}\n[{ending}{limits}]".lstrip()
