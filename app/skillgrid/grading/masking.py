"""Hiding from a judge that the skill was loaded, while it still sees the work that was done."""

import re

from skillgrid.attempts.activation import has_opening_of
from skillgrid.attempts.commands import commands_in
from skillgrid.attempts.inner_calls import unescaped, with_inner_calls
from skillgrid.attempts.tools import arguments_of, command_line
from skillgrid.cases.tool_names import usual_name
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import one_line
from skillgrid.llm.messages import ToolCall

_LOOKING_AROUND = frozenset({"cd", "echo", "ls", "pwd", "test", "wc", "["})
# As `nl`, `cat -n`, `grep -n` and Claude Code's `Read` put before a line.
_LINE_NUMBER = re.compile(r"\A\s*\d+[\t:→-]")
_JSON_OUTPUT = re.compile(r'"output": ?"((?:[^"\\]|\\.)*+)"')


def only_loads(call: ToolCall, result: str, skill: Skill) -> bool:
    """Say whether a call loads the skill, and does nothing else."""
    if usual_name(call.name) == "activate_skill":
        given = call.arguments.casefold()
        return skill.name.casefold() in given or skill.folder_name in given
    if not _reads_main_file(call, _as_printed(call, result), skill):
        return False
    if call.name != "exec":
        return _only_reads(call, skill)
    _, *inner = with_inner_calls(call)
    return bool(inner) and all(_only_reads(each, skill) for each in inner)


def _only_reads(call: ToolCall, skill: Skill) -> bool:
    if (tool := usual_name(call.name)) != "shell":
        return tool == "read_file"
    line = command_line(call)
    return line is not None and all(
        each.piped or each.program in _LOOKING_AROUND or skill.main_path in str(each.arguments)
        for each in commands_in(line)
    )


def _as_printed(call: ToolCall, result: str) -> str:
    """Return a result in its lines. A script of Codex's prints a command's output as JSON."""
    if call.name != "exec":
        return result
    return _JSON_OUTPUT.sub(lambda found: f"\n{unescaped(found[1])}\n", result)


def masked_result(call: ToolCall, result: str, skill: Skill) -> str:
    """Return a result without what it shows of the skill's text, or of its being there."""
    result = _as_printed(call, result)
    lines = [line for line in result.split("\n") if not _lists_skill(line, call, skill)]
    # Other output may well be what the skill says to expect.
    if _reads_main_file(call, result, skill):
        own = {line.strip() for line in skill.text.split("\n")}
        lines = [line for line in lines if own.isdisjoint(_readings_of(line))]
    return masked_paths("\n".join(lines), skill)


def masked_paths(text: str, skill: Skill) -> str:
    """Return the text with the skill's scripts and references named as any other files."""
    return re.sub(_folder_pattern(skill), ".", text)


def _reads_main_file(call: ToolCall, result: str, skill: Skill) -> bool:
    if skill.main_path in arguments_of(call).values():
        return True
    if skill.main_path in call.arguments and skill.folder_name in call.arguments:
        return True
    unnumbered = "\n".join(_LINE_NUMBER.sub("", line) for line in result.split("\n"))
    return has_opening_of(one_line(unnumbered), skill)


def _readings_of(line: str) -> tuple[str, str]:
    return line.strip(), _LINE_NUMBER.sub("", line).strip()


def _lists_skill(line: str, call: ToolCall, skill: Skill) -> bool:
    if f"{skill.folder_name}/{skill.main_path}" in line:
        return True
    if re.fullmatch(rf"{_folder_pattern(skill)}\S*", line):
        return True
    return "skills" in call.arguments and line.rstrip("/").split()[-1:] == [skill.folder_name]


def _folder_pattern(skill: Skill) -> str:
    return rf"(?<![\w./~-])[\w./~-]{{0,200}}?skills/{re.escape(skill.folder_name)}(?![\w-])"
