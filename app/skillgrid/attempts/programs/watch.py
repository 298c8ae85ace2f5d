"""What a program's calls show of the skills that its model asked for, and of what it lacked."""

import re
import time
from collections.abc import Iterable

from skillgrid.attempts.activation import Activation, has_opening_of
from skillgrid.attempts.commands import ShellCommand, commands_in, inside_home
from skillgrid.attempts.inner_calls import unescaped, with_inner_calls
from skillgrid.attempts.tools import command_line, text_argument
from skillgrid.attempts.workspace.missing import missing_in, not_among
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.cases.tool_names import usual_name
from skillgrid.formats.paths import is_hidden
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import one_line
from skillgrid.llm.messages import ToolCall

# The end of a line, an argument or a variable, and an inline command.
_BETWEEN_PIECES = re.compile(r"\n|\$\{?\w+\}?(?:\[\d+\])?|!`[^`]*`")
# Besides the shell, these return what a command printed: they wait for one that was slow.
_COMMAND_OUTPUT_TOOLS = {"shell", "write_stdin", "wait", "read_background_output"}


class Watch:
    def __init__(self, activation: Activation, tree: Tree) -> None:
        self.activation = activation
        self.catalog: set[str] = set()
        """The names that the program lists, its own skills among them."""
        self._tree = tree
        self._missed_at: dict[str, float] = {}

    @property
    def missing(self) -> list[str]:
        return not_among(self._missed_at, self._tree.nodes)

    @property
    def stuck_on(self) -> list[str]:
        """Those of them since which the model has made nothing."""
        made = (file.mtime for file in self._tree.changes() if not is_hidden(file.path))
        last_made_at = max(made, default=0)
        return [name for name in self.missing if self._missed_at[name] > last_made_at]

    def note_words(self, said: str, texts: Iterable[str]) -> None:
        """Count a skill as invoked if the user named it, and the program then sent its body."""
        sent = one_line(" ".join(texts))
        for skill in self.activation.offer.listed:
            names = (skill.name, skill.folder_name)
            is_named = any(f"{sign}{name}" in said for sign in "/$" for name in names)
            if is_named and shows_body(sent, skill) and not shows_body(one_line(said), skill):
                self.activation.invoke(skill)

    def note_call(self, outer: ToolCall) -> None:
        for call in with_inner_calls(outer):
            match usual_name(call.name):
                case "activate_skill":
                    self._note_load(call)
                case "read_file":
                    path = _first_text(call, "file_path", "path")
                    self.activation.note_mentions(path or call.arguments)
                    self.activation.note_reading(inside_home(path or "."))
                case "shell" if commands := _commands_of(call):
                    self.activation.note_commands(commands, self._tree.files)
                case "shell":
                    self.activation.note_mentions(call.arguments)

    def note_result(self, outer: ToolCall, text: str) -> None:
        calls = list(with_inner_calls(outer))
        tools = {usual_name(call.name) for call in calls}
        if "activate_skill" in tools:
            return
        if outer.name in ("exec", "wait"):
            text = unescaped(text)  # A script prints its results as JSON.
        commands = [command for call in calls for command in _commands_of(call)]
        searches = "search" in tools or self.activation.searches(commands)
        self.activation.note_shown(text, from_search=searches)
        if tools & _COMMAND_OUTPUT_TOOLS:
            for name in missing_in(text, self._tree.nodes, self._tree.files.values()):
                self._missed_at[name] = time.time()

    def _note_load(self, call: ToolCall) -> None:
        activation = self.activation
        if (name := skill_named_in(call)) is None:
            activation.note_garbled_load(call.arguments)
        elif skill := activation.named(name):
            activation.ask_for(skill)
            activation.loaded.append(skill)
        elif name in self.catalog and name not in activation.asked_for:
            activation.asked_for.append(name)


def shows_body(sent: str, skill: Skill) -> bool:
    """Say whether a text, on one line, has the body, with any placeholders in it filled."""
    pieces = [one_line(piece) for piece in _BETWEEN_PIECES.split(skill.body)]
    found = sum(len(piece) for piece in pieces if piece in sent)
    return has_opening_of(sent, skill) or 2 * found >= sum(map(len, pieces))


def skill_named_in(load: ToolCall) -> str | None:
    return _first_text(load, "skill", "name")


def _first_text(call: ToolCall, *names: str) -> str | None:
    return next(filter(None, (text_argument(call, name) for name in names)), None)


def _commands_of(call: ToolCall) -> list[ShellCommand]:
    line = command_line(call) if usual_name(call.name) == "shell" else None
    return commands_in(line) if line else []
