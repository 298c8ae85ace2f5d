"""What Claude Code fills into a skill's body as it loads it."""

import re
import shlex

from skillgrid.attempts.clients.claude_code_catalog import reading_of
from skillgrid.attempts.commands import HOME
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.formats.skill import Skill

_ARGUMENT = re.compile(r"(\\?)\$(?:ARGUMENTS\[(\d{1,4})\]|(\d{1,4})\b|([A-Za-z_]\w*))")
_COMMAND = re.compile(r"```!([^`]+)```|(?<!\S)!`([^`]+)`")
# A body of placeholders must not multiply a long prompt without end.
_MOST_ADDED_CHARACTERS = 200_000
_MOST_COMMANDS = 20
_LONGEST_SPLIT = 20_000


def takes_arguments(skill: Skill, arguments: str) -> bool:
    """Say whether the body has a place for any of them."""
    return _with_arguments(skill, arguments) != _with_arguments(skill, "")


async def run_commands(toolbox: Toolbox, skill: Skill, arguments: str) -> str | None:
    """Run the body's inline commands, if there is a shell. Return the first failure's output."""
    if not (toolbox.workspace and toolbox.shell):
        return None
    for found in list(_COMMAND.finditer(_filled(toolbox, skill, arguments)))[:_MOST_COMMANDS]:
        result = await toolbox.workspace.run(toolbox.shell, (found[1] or found[2]).strip())
        toolbox.inline_outputs[found[0]] = result.output.strip()
        if result.exit_code != 0:
            return f"{found[0]} failed: {result.output.strip()}"
    return None


def body_of(toolbox: Toolbox, skill: Skill, arguments: str) -> str:
    """Return the body, filled in. A command that has not been run stays as it was written."""
    filled = _filled(toolbox, skill, arguments)
    return _COMMAND.sub(lambda found: toolbox.inline_outputs.get(found[0], found[0]), filled)


def _filled(toolbox: Toolbox, skill: Skill, arguments: str) -> str:
    body = _with_arguments(skill, arguments)
    body = body.replace("${CLAUDE_SKILL_DIR}", toolbox.skill_location.home(skill))
    return body.replace("${CLAUDE_PROJECT_DIR}", HOME)


def _with_arguments(skill: Skill, arguments: str) -> str:
    """Fill in `$ARGUMENTS`, `$0` and so on, and the names that the frontmatter gives those."""
    try:
        words = shlex.split(arguments[:_LONGEST_SPLIT])
    except ValueError:
        words = arguments[:_LONGEST_SPLIT].split()
    declared = reading_of(skill).fields.get("arguments") or []
    names = declared.split() if isinstance(declared, str) else list(map(str, declared))
    values = dict.fromkeys(names, "") | dict(zip(names, words, strict=False))
    values |= {"ARGUMENTS": arguments} | {str(index): word for index, word in enumerate(words)}
    room = _MOST_ADDED_CHARACTERS

    def value_of(found: re.Match[str]) -> str:
        nonlocal room
        key = found[2] or found[3] or found[4]
        if found[1]:
            return found[0][1:] if key.isdigit() or key in values else found[0]
        value = values.get(key, found[0])
        room -= len(value)
        return value if room >= 0 else found[0]

    return _ARGUMENT.sub(value_of, skill.body)
