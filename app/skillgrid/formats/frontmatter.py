"""YAML frontmatter, read as leniently as agent programs read it."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import yaml

from skillgrid.formats.plain_yaml import load_yaml
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import duplicates, one_line

_MOST_KEYS = 50_000
_FRONTMATTER = re.compile(
    r"\A\s*+---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE
)
_ENTRY = re.compile(r"""^["']?([\w-]++)["']? *+:(.*(?:\n(?:[^\S\n].*|- .*)?$)*)""", re.MULTILINE)
_BLOCK_MARK = re.compile(r"\A[>|][+-]?\s")


@dataclass(frozen=True)
class FrontmatterEntry:
    line: int
    written: str
    """The value as it stands in the file, on one line."""
    span: tuple[int, int]
    """The offsets in the text at which the key starts and its value ends."""


@dataclass(frozen=True)
class Document:
    body: str
    body_line: int = 1
    has_frontmatter: bool = False
    fields: dict[str, Any] = field(default_factory=dict)
    entries: dict[str, FrontmatterEntry] = field(default_factory=dict)
    invalid_line: int | None = None
    """Where the YAML breaks, if it had to be read key by key."""
    repeated_keys: dict[str, int] = field(default_factory=dict)
    """The top-level keys that are given twice, each with the line of its last value."""

    def text(self, key: str) -> str:
        """Return a field as text. One that YAML took for a list or a map is given as written."""
        value = self.fields.get(key)
        if isinstance(value, list | dict) and key in self.entries:
            return self.entries[key].written
        return value.strip() if isinstance(value, str) else ""

    def is_cut_by_comment(self, key: str) -> bool:
        """Say whether ` #` ends an unquoted value."""
        if key not in self.entries:
            return False
        read = one_line(self.text(key))
        return f" {self.entries[key].written}".startswith(f" {read} #" if read else " #")

    def line_of(self, key: str) -> int:
        return self.entries[key].line if key in self.entries else 1


def read_document(text: str) -> Document:
    """Split a Markdown file into its frontmatter and its body."""
    frontmatter = _FRONTMATTER.match(text)
    if not frontmatter:
        return Document(text)
    first_line = text.count("\n", 0, frontmatter.start(1)) + 1
    found = list(islice(_ENTRY.finditer(frontmatter[1]), _MOST_KEYS + 1))
    if len(found) > _MOST_KEYS:
        raise Invalid("yaml_too_large", f"The frontmatter has over {_MOST_KEYS:,} keys.")
    entries = _entries(found, first_line, frontmatter.start(1))
    fields = _load_mapping(frontmatter[1])
    invalid_line = None
    if fields is None:
        fields, invalid_line = _load_key_by_key(found, entries)
        invalid_line = invalid_line or first_line
    return Document(
        body=text[frontmatter.end() :],
        body_line=text.count("\n", 0, frontmatter.end()) + 1,
        has_frontmatter=True,
        fields=fields,
        entries=entries,
        invalid_line=invalid_line,
        repeated_keys={key: entries[key].line for key in duplicates(each[1] for each in found)},
    )


def _entries(
    found: list[re.Match[str]], first_line: int, offset: int
) -> dict[str, FrontmatterEntry]:
    entries = {}
    line = first_line
    counted_to = 0
    for entry in found:
        line += entry.string.count("\n", counted_to, entry.start())
        counted_to = entry.start()
        start = offset + entry.start()
        span = (start, start + len(entry[0].rstrip()))
        entries[entry[1]] = FrontmatterEntry(line, one_line(entry[2]), span)
    return entries


def _load_key_by_key(
    found: list[re.Match[str]], entries: dict[str, FrontmatterEntry]
) -> tuple[dict[str, Any], int | None]:
    """Return the fields, with broken values as written, and the line of the first such value."""
    fields: dict[str, Any] = {}
    invalid_line = None
    for entry in found:
        key = entry[1]
        loaded = _load_mapping(entry[0])
        if loaded is None and invalid_line is None:
            invalid_line = entries[key].line
        fields |= loaded or {key: _BLOCK_MARK.sub("", entries[key].written)}
    return fields, invalid_line


def _load_mapping(block: str) -> dict[str, Any] | None:
    try:
        loaded = load_yaml(block) or {}
    except (yaml.YAMLError, ValueError):
        return None
    return loaded if isinstance(loaded, dict) else None
