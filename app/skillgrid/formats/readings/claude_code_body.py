"""The parts of a skill's body that Claude Code replaces or acts on as it loads the skill."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from skillgrid.formats.readings.reading import Reading

ALL_ARGUMENTS = "$ARGUMENTS"
SKILL_DIR = "${CLAUDE_SKILL_DIR}"
PROJECT_DIR = "${CLAUDE_PROJECT_DIR}"
VARIABLE = re.compile(r"\$\{CLAUDE_(?:SKILL_DIR|PROJECT_DIR|SESSION_ID|EFFORT)\}")
FILE_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|([^\s#]+)\b)')
"""It attaches the file at that path from the project's folder, if there is one."""
CODE_SPAN = re.compile(r"`[^`\n]+`")

_MOST_NAMES = 100
# It spares what it takes for an amount, a spreadsheet's cell, or the simplest use of awk.
_SPARED_AMOUNT = re.compile(r"(?a)\$\d(?:\d|\.\d|,\d{3}(?!\d))|(?:(?<=\b[A-Z])|(?<=\b[A-Z]{2}))\$")
_SPARED_AWK = re.compile(
    r"""(?ax) \b[gmn]?awk [ \t]++
    (?: -F [ \t]*+ (?: '[^'\n]{0,20}' | "[^"\n]{0,20}" | \S{1,20} ) [ \t]++ )?
    '\{ [ \t]*+ print (?: [ \t,]*+ \$\d++ )++ [ \t]*+ \}'
    """
)
_FENCED_COMMAND = re.compile(r"(?s)```!(.*?)(```|\Z)")
_INLINE_COMMAND = re.compile(r"(?<!\S)!`([^`]+)`")


@dataclass(frozen=True)
class Placeholder:
    """A place for the arguments that a skill is loaded with. It counts in code too."""

    start: int
    written: str
    position: int | None
    """Of the word that it stands for, from 0. None stands for all of them."""
    is_named: bool = False
    """Whether `arguments` declares it. With no word for it, only such a one is removed."""
    is_spared: bool = False
    """Whether it is left as it is. Earlier versions are reported to have filled these in too."""

    @property
    def is_escaped(self) -> bool:
        """Whether it only loses the backslash in front of it."""
        return self.written.startswith("\\")


@dataclass(frozen=True)
class Command:
    """A shell command, whose output takes its place."""

    start: int
    written: str
    code: str


def argument_names(reading: Reading) -> list[str]:
    declared = reading.fields.get("arguments")
    names = declared.split() if isinstance(declared, str) else declared
    if not isinstance(names, list):
        return []
    usable = (each for each in names if isinstance(each, str) and each.strip())
    return [name for name in usable if not name.isdigit()][:_MOST_NAMES]


def placeholders_in(body: str, names: list[str]) -> Iterator[Placeholder]:
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    pattern = rf"""(?ax)
        (?:(?<!\\)\\)? \$
        (?: (?P<name>{longest_first}) (?![\[\w])
          | ARGUMENTS\[ (?P<index>\d{{1,9}}) \]
          | ARGUMENTS
          | (?P<digits>\d{{1,9}}) (?!\w) )
    """
    in_awk = {offset for found in _SPARED_AWK.finditer(body) for offset in range(*found.span())}
    for found in re.finditer(pattern, body):
        start, written = found.start(), found[0]
        if found["name"]:
            yield Placeholder(start, written, names.index(found["name"]), is_named=True)
        elif found["digits"]:
            is_spared = start in in_awk or bool(_SPARED_AMOUNT.match(body, start))
            yield Placeholder(start, written, int(found["digits"]), is_spared=is_spared)
        else:
            yield Placeholder(start, written, int(found["index"]) if found["index"] else None)


def commands_in(body: str) -> list[Command]:
    fenced = (found for found in _FENCED_COMMAND.finditer(body) if found[2])
    matches = [*fenced, *_INLINE_COMMAND.finditer(_without_code_spans(body))]
    commands = (
        Command(found.start(), body[slice(*found.span())], body[slice(*found.span(1))].strip())
        for found in matches
        if found[1].strip()
    )
    return sorted(commands, key=lambda command: command.start)


def _without_code_spans(body: str) -> str:
    """Blank out what stands between single backticks. Fences and double ones are no shelter."""

    def blanked(span: re.Match[str]) -> str:
        if body.endswith(("!", "`"), 0, span.start()):
            return span[0]
        return f"`{' ' * (len(span[0]) - 2)}`"

    return CODE_SPAN.sub(blanked, body)
