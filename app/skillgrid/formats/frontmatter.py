"""YAML frontmatter, read as leniently as agent programs read it."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from skillgrid.formats.plain_yaml import load_yaml
from skillgrid.kit.text import one_line

_FENCED = re.compile(r"\A\s*+---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"""^["']?([\w-]++)["']? *+:(.*(?:\n(?:[^\S\n].*|- .*)?$)*)""", re.MULTILINE)
_BLOCK_MARK = re.compile(r"\A[>|][+-]?\s")


@dataclass(frozen=True)
class FrontmatterEntry:
    line: int
    written: str
    """The value as it stands in the file, on one line."""
    span: tuple[int, int]
    """Of the key and its value, in the text."""


@dataclass(frozen=True)
class Document:
    body: str
    body_line: int = 1
    has_frontmatter: bool = False
    fields: dict[str, Any] = field(default_factory=dict)
    entries: dict[str, FrontmatterEntry] = field(default_factory=dict)
    invalid_line: int | None = None
    """Where the YAML breaks, if it had to be read key by key."""

    def text(self, key: str) -> str:
        """The field as text. One that YAML took for a list or a map is given as it was written."""
        value = self.fields.get(key)
        if isinstance(value, list | dict) and key in self.entries:
            return self.entries[key].written
        return value.strip() if isinstance(value, str) else ""

    def line_of(self, key: str) -> int:
        return self.entries[key].line if key in self.entries else 1


def read_document(text: str) -> Document:
    if not (fenced := _FENCED.match(text)):
        return Document(text)
    block, first_line = fenced[1], text.count("\n", 0, fenced.start(1)) + 1
    entries, salvaged, line, counted_to = {}, [], first_line, 0
    for entry in _ENTRY.finditer(block):
        line, counted_to = line + block.count("\n", counted_to, entry.start()), entry.start()
        start = fenced.start(1) + entry.start()
        entries[entry[1]] = FrontmatterEntry(
            line, one_line(entry[2]), (start, start + len(entry[0].rstrip()))
        )
        salvaged.append(entry)
    fields, invalid_line = _load_mapping(block), None
    if fields is None:
        fields = {}
        for entry in salvaged:
            if (own := _load_mapping(entry[0])) is None:
                invalid_line = invalid_line or entries[entry[1]].line
            fields |= own or {entry[1]: _BLOCK_MARK.sub("", entries[entry[1]].written)}
        invalid_line = invalid_line or first_line
    body_line = text.count("\n", 0, fenced.end()) + 1
    return Document(text[fenced.end() :], body_line, True, fields, entries, invalid_line)


def _load_mapping(block: str) -> dict[str, Any] | None:
    try:
        loaded = load_yaml(block) or {}
    except (yaml.YAMLError, ValueError):
        return None
    return loaded if isinstance(loaded, dict) else None
