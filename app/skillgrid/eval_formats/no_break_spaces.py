"""YAML that was copied from a web page, with no-break spaces that YAML takes for text."""

import re

import yaml

from skillgrid.eval_formats.vocabulary import PROMPTS
from skillgrid.formats.plain_yaml import ParsedYaml

_LAYOUT = re.compile(
    r"""
      ^[ \xa0-]*+ (?:[\w-]++(?:\ \w++)?+:[ \xa0]++)?  # up to the value
    | (?<![ \xa0]) [ \xa0]++ $                        # at the end of the line
    | (?<![ \xa0]) [ \xa0]{2,}+ (?=\#)                # before a comment, unlike "issue #7"
    """,
    re.VERBOSE,
)
_LAYOUT_READ_AS_TEXT = re.compile(rf"^-?\xa0|\xa0$| \xa0#|\b(?:{'|'.join(PROMPTS)}|turns):\xa0")


def parse_copied_yaml(text: str) -> ParsedYaml:
    """Parse YAML, with plain spaces in its layout if it needs them. Raises as ParsedYaml does."""
    if "\xa0" not in text:
        return ParsedYaml(text)
    parsed = _parsed_if_valid(text)
    if parsed and not _has_layout_in_values(parsed):
        return parsed
    return _parse_with_plain_layout(text)


def _parse_with_plain_layout(text: str) -> ParsedYaml:
    """Put plain spaces in the layout, and leave quoted and block values as they were written."""
    written = text.split("\n")
    lines = [_LAYOUT.sub(lambda space: space[0].replace("\xa0", " "), line) for line in written]
    parsed = ParsedYaml("\n".join(lines))
    for scalar in parsed.scalars():
        if scalar.style:
            _restore(scalar, written, lines)
    restored = "\n".join(lines)
    return parsed if restored == parsed.text else ParsedYaml(restored)


def _has_layout_in_values(parsed: ParsedYaml) -> bool:
    unquoted = (scalar.value for scalar in parsed.scalars() if not scalar.style)
    return any(map(_LAYOUT_READ_AS_TEXT.search, unquoted))


def _parsed_if_valid(text: str) -> ParsedYaml | None:
    try:
        return ParsedYaml(text)
    except (yaml.YAMLError, ValueError):
        return None


def _restore(scalar: yaml.ScalarEvent, written: list[str], lines: list[str]) -> None:
    """Put a quoted or block value back into `lines`, as it stands in `written`."""
    start, end = scalar.start_mark, scalar.end_mark
    if not start or not end:
        return
    last = end.line if end.column else end.line - 1
    below = lines[start.line + 1 : last + 1]
    indent = min((len(line) - len(line.lstrip(" ")) for line in below if line.strip()), default=0)
    first = start.line + 1 if scalar.style in ("|", ">") else start.line
    for number in range(first, min(end.line + 1, len(lines))):
        line = lines[number]
        if line != written[number]:
            left = start.column if number == start.line else indent
            right = end.column if number == end.line else len(line)
            if left < right:
                lines[number] = line[:left] + written[number][left:right] + line[right:]
