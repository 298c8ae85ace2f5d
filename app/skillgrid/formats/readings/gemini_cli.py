"""How Gemini CLI reads a SKILL.md."""

import codecs
import re
from itertools import takewhile
from typing import Any

import yaml

from skillgrid.formats.readings.reading import Flaw, Reading, is_utf_8
from skillgrid.formats.readings.typed_yaml import (
    fields_of,
    for_javascript,
    has_own_tag,
    parse_map,
    repeated_in,
    walk,
)
from skillgrid.kit.text import storable

LONGEST_BODY_BYTES = 65_300
"""About what is left of a tool's result, of 64 KiB, beside its opening and the note of the cut."""

# The mark of UTF-32 starts with that of UTF-16.
_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_FRONTMATTER = re.compile(r"(?s)\ufeff?---[ \t]*+\r?\n(.*?)\r?\n---[ \t]*+(?:\r?\n|\Z)")
_KNOWN_KEY = re.compile(r"(?i)([ \t]*+)(name|description)[ \t]*+:(.*)")
_ANY_KEY = re.compile(r"([ \t]*+)[\w-]++[ \t]*+:", re.ASCII)


def read(data: bytes) -> Reading:
    marked = (encoding for mark, encoding in _ENCODINGS.items() if data.startswith(mark))
    text = data.decode(next(marked, "utf-8-sig"), "replace")
    bad_bytes = None if is_utf_8(data) else Flaw.NOT_UTF_8
    if not (found := _FRONTMATTER.match(text)):
        return Reading(flaw=Flaw.NOT_UTF_8 if "\0" in text[:2] else Flaw.NO_FRONTMATTER)
    fields, passed_over = _load(found[1])
    if passed_over:
        fields = _read_by_line(found[1])
    if "description" not in fields:
        return Reading(flaw=Flaw.NO_DESCRIPTION)
    if "name" not in fields:
        return Reading(flaw=Flaw.NO_NAME)
    name = re.sub(r'[:\\/<>*?"|]', "-", fields["name"].strip())
    description = fields["description"].strip()
    return Reading(name, description, fields, passed_over=bad_bytes or passed_over)


def _load(block: str) -> tuple[dict[str, Any], Flaw | None]:
    """Return the fields, or why it goes on to read them line by line."""
    if (tree := parse_map(for_javascript(block))) is None:
        return {}, Flaw.INVALID_YAML
    if any(isinstance(node, yaml.MappingNode) and repeated_in(node) for node in walk(tree)):
        return {}, Flaw.REPEATED_KEY
    if any(map(has_own_tag, walk(tree))):
        return {}, Flaw.DESCRIPTION_NOT_TEXT
    fields = fields_of(tree)
    if not isinstance(fields.get("name"), str):
        return {}, Flaw.NAME_NOT_TEXT
    if not isinstance(fields.get("description"), str):
        return {}, Flaw.DESCRIPTION_NOT_TEXT
    return fields, None


def _read_by_line(block: str) -> dict[str, Any]:
    """Return the name and description as written, at any depth. Of two, it takes the later."""
    lines = re.split(r"\r?\n", storable(block))
    fields = {}
    for number, line in enumerate(lines):
        if not (found := _KNOWN_KEY.match(line)):
            continue
        key, parts = found[2].lower(), [found[3].strip()]
        if key == "description":
            if re.fullmatch(r"[>|][+-]?", parts[0]):
                parts = []
            parts += _continuation(lines, number + 1, len(found[1]))
        fields[key] = re.sub(r"""(?s)\A(["'])(.*)\1\Z""", r"\2", " ".join(filter(None, parts)))
    return fields


def _continuation(lines: list[str], start: int, indent: int) -> list[str]:
    """Return the lines up to a blank one, a comment or the next key."""

    def goes_on(line: str) -> bool:
        key = _ANY_KEY.match(line)
        if _KNOWN_KEY.match(line) or (key and len(key[1]) <= indent):
            return False
        return line.lstrip(" \t")[:1] not in ("", "#")

    later = (lines[number] for number in range(start, len(lines)))
    return [line.strip() for line in takewhile(goes_on, later)]
