"""Hiding from a judge that the skill was loaded, while it still sees the work that was done."""

import re

from skillgrid.attempts.activation import has_opening_of
from skillgrid.attempts.commands import commands_in
from skillgrid.attempts.tools import arguments_of
from skillgrid.cases.tool_names import usual_name
from skillgrid.formats.skill import Skill
from skillgrid.kit.text import one_line
from skillgrid.llm.messages import ToolCall

_LOOKING_AROUND = frozenset({"cd", "echo", "ls", "pwd", "test", "wc", "["})
# As `nl`, `cat -n` and `grep -n` put before a line.
_LINE_NUMBER = re.compile(r"\A\s*\d+[\t:-]")


def only_loads(call: ToolCall, result: str, skill: Skill) -> bool:
    """Say whether a call loads the skill, and does nothing else."""
    tool = usual_name(call.name)
    if tool == "activate_skill":
        return skill.name.casefold() in call.arguments.casefold()
    if not _reads_main_file(call, result, skill):
        return False
    if tool != "shell":
        return tool == "read_file"
    return all(
        each.piped or each.program in _LOOKING_AROUND or skill.main_path in str(each.arguments)
        for each in commands_in(str(arguments_of(call).get("command", "")))
    )


def masked_result(call: ToolCall, result: str, skill: Skill) -> str:
    """Return a result without what it shows of the skill's text, or of its being there."""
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
