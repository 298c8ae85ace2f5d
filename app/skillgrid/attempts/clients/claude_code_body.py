"""What Claude Code fills into a skill's body as it loads it."""

import shlex
from collections.abc import Iterable

from skillgrid.attempts.clients.claude_code_catalog import reading_of
from skillgrid.attempts.commands import HOME
from skillgrid.attempts.toolbox import Toolbox
from skillgrid.formats.readings.claude_code_body import (
    PROJECT_DIR,
    SKILL_DIR,
    Placeholder,
    argument_names,
    commands_in,
    placeholders_in,
)
from skillgrid.formats.skill import Skill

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
    for command in commands_in(_filled(toolbox, skill, arguments))[:_MOST_COMMANDS]:
        result = await toolbox.workspace.run(toolbox.shell, command.code)
        toolbox.inline_outputs[command.written] = result.output.strip()
        if result.exit_code != 0:
            return f"{command.written} failed: {result.output.strip()}"
    return None


def body_of(toolbox: Toolbox, skill: Skill, arguments: str) -> str:
    """Return the body, filled in. A command that has not been run stays as it was written."""
    filled, outputs = _filled(toolbox, skill, arguments), toolbox.inline_outputs
    run = (each for each in commands_in(filled) if each.written in outputs)
    return _replaced(filled, ((each.start, each.written, outputs[each.written]) for each in run))


def _filled(toolbox: Toolbox, skill: Skill, arguments: str) -> str:
    body = _with_arguments(skill, arguments)
    return body.replace(SKILL_DIR, toolbox.skill_location.home(skill)).replace(PROJECT_DIR, HOME)


def _with_arguments(skill: Skill, arguments: str) -> str:
    """Fill in `$ARGUMENTS`, `$0` and so on, and the names that the frontmatter gives those."""
    try:
        words = shlex.split(arguments[:_LONGEST_SPLIT])
    except ValueError:
        words = arguments[:_LONGEST_SPLIT].split()
    changes = []
    room = _MOST_ADDED_CHARACTERS
    for found in placeholders_in(skill.body, argument_names(reading_of(skill))):
        value = _value_of(found, arguments, words)
        room -= len(value)
        if room >= 0:
            changes.append((found.start, found.written, value))
    return _replaced(skill.body, changes)


def _value_of(found: Placeholder, arguments: str, words: list[str]) -> str:
    if found.is_escaped:
        return found.written[1:]
    if found.is_spared:
        return found.written
    if found.position is None:
        return arguments
    if found.position < len(words):
        return words[found.position]
    return "" if found.is_named else found.written


def _replaced(text: str, changes: Iterable[tuple[int, str, str]]) -> str:
    """Apply changes, each an offset, the text there and its replacement, from first to last."""
    parts, done = [], 0
    for start, old, new in changes:
        if start >= done:
            parts += [text[done:start], new]
            done = start + len(old)
    return "".join([*parts, text[done:]])
