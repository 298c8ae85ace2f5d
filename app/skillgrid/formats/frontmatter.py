"""YAML frontmatter, read as leniently as agent programs read it."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from skillgrid.text import one_line, storable

_FENCED = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"^([\w-]+):(.*(?:\n(?:[^\S\n].*)?$)*)", re.MULTILINE)
_BLOCK_MARK = re.compile(r"\A[>|][+-]?\s")


@dataclass(frozen=True)
class Document:
    body: str
    fields: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def text(self, key: str) -> str:
        """The field if it is text, else an empty string."""
        value = self.fields.get(key)
        # YAML escapes can spell characters that the file itself could not hold.
        return storable(value).strip() if isinstance(value, str) else ""


def read_document(text: str) -> Document:
    if not (fenced := _FENCED.match(text)):
        warning = "There is no frontmatter: a block between two lines of '---' at the top."
        return Document(text.strip(), warnings=[warning])
    block, body = fenced[1], text[fenced.end() :].strip()
    if (fields := _load_mapping(block)) is not None:
        return Document(body, fields, _comment_warnings(block, fields.get("description")))
    warning = (
        "The frontmatter is not valid YAML, so it was read key by key. Strict clients will skip"
        " this skill: put quotes around values that hold ': ' or start with a symbol."
    )
    return Document(body, _salvage(block), [warning])


def _load_mapping(block: str) -> dict[str, Any] | None:
    try:
        # The base loader builds only strings, lists and maps: `name: 2024` stays text.
        loaded = yaml.load(block, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError):
        return None
    return loaded if isinstance(loaded, dict) else None


def _salvage(block: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for entry in _ENTRY.finditer(block):
        as_written = _BLOCK_MARK.sub("", one_line(entry[2]))
        fields |= _load_mapping(entry[0]) or {entry[1]: as_written}
    return fields


def _comment_warnings(block: str, description: object) -> list[str]:
    written = (one_line(entry[2]) for entry in _ENTRY.finditer(block) if entry[1] == "description")
    if isinstance(description, str) and next(written, "").startswith(f"{description} #"):
        return ["YAML reads ' #' as a comment, which cuts the description short. Quote it."]
    return []
