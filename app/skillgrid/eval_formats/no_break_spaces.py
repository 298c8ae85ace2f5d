"""YAML copied from a web page is laid out with no-break spaces, which YAML takes for text."""

import re

import yaml

from skillgrid.eval_formats.vocabulary import PROMPTS
from skillgrid.formats.plain_yaml import scalars

_LAYOUT = re.compile(
    r"""
      ^[ \xa0-]*+ (?:[\w-]++(?:\ \w++)?+:[ \xa0]++)?  # up to the value
    | (?<![ \xa0]) [ \xa0]++ $                        # at the end of the line
    | (?<![ \xa0]) [ \xa0]{2,}+ (?=\#)                # before a comment, unlike "issue #7"
    """,
    re.VERBOSE,
)
_LAYOUT_READ_AS_TEXT = re.compile(rf"^-?\xa0|\xa0$| \xa0#|\b(?:{'|'.join(PROMPTS)}|turns):\xa0")


def plainly_spaced(text: str) -> str:
    """Puts plain spaces in the layout, and leaves quoted and block values as they were written."""
    if "\xa0" not in text or _reads_as_written(text):
        return text
    written = text.split("\n")
    lines = [_LAYOUT.sub(lambda space: space[0].replace("\xa0", " "), line) for line in written]
    for scalar in _scalars_if_valid("\n".join(lines)) or ():
        if scalar.style:
            _restore(scalar, written, lines)
    return "\n".join(lines)


def _reads_as_written(text: str) -> bool:
    found = _scalars_if_valid(text)
    return found is not None and not any(
        _LAYOUT_READ_AS_TEXT.search(scalar.value) for scalar in found if not scalar.style
    )


def _scalars_if_valid(text: str) -> list[yaml.ScalarEvent] | None:
    try:
        return scalars(text)
    except (yaml.YAMLError, ValueError):
        return None


def _restore(scalar: yaml.ScalarEvent, written: list[str], lines: list[str]) -> None:
    start, end = scalar.start_mark, scalar.end_mark
    if not start or not end:
        return
    below = lines[start.line + 1 : end.line + bool(end.column)]
    indent = min((len(line) - len(line.lstrip(" ")) for line in below if line.strip()), default=0)
    first = start.line + (scalar.style in ("|", ">"))
    for number in range(first, min(end.line + 1, len(lines))):
        if (line := lines[number]) != written[number]:
            left = start.column if number == start.line else indent
            right = end.column if number == end.line else len(line)
            if left < right:
                lines[number] = line[:left] + written[number][left:right] + line[right:]
