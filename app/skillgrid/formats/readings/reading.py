"""A skill as one agent program reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from skillgrid.formats.readings.typed_yaml import as_javascript_text


class Flaw(StrEnum):
    """Why a program skips or misreads a skill. Each value ends "It leaves the skill out, as"."""

    TOO_LARGE = "the file is too large"
    BYTE_ORDER_MARK = "the file starts with a byte-order mark"
    NOT_UTF_8 = "the file is not UTF-8"
    NO_FRONTMATTER = "it finds no frontmatter at the very top"
    DASHES = "three dashes end the frontmatter early"
    INVALID_YAML = "the frontmatter is not valid YAML"
    UNINDENTED = "a value goes on in a line that is not indented"
    REPEATED_KEY = "a key is given twice"
    NO_NAME = "it finds no name"
    NAME_NOT_TEXT = "the name is not text"
    LONG_NAME = "the name is too long"
    RESERVED_NAME = "it keeps that name for itself"
    NO_DESCRIPTION = "it finds no description"
    DESCRIPTION_NOT_TEXT = "the description is not plain text"
    METADATA_NOT_MAP = "metadata is not a map"
    SHORT_DESCRIPTION_NOT_TEXT = "metadata.short-description is not text"


@dataclass(frozen=True)
class Setting:
    """A key by which the author keeps a skill out of a program's catalog."""

    key: str
    phrase: str
    """It ends "The skill is hidden by"."""
    file: str | None = None
    """None for the frontmatter."""


@dataclass(frozen=True)
class Reading:
    name: str = ""
    """Empty if the folder's stands in for it."""
    description: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)
    flaw: Flaw | None = None
    """Why the program leaves the skill out of its catalog, if it does."""
    hidden_by: Setting | None = None
    passed_over: Flaw | None = None
    """What the program made do with. It is the cause if `description` is not the author's."""
    has_stand_in: bool = False
    """Whether `description` was taken from the body."""

    def text(self, key: str) -> str:
        return as_javascript_text(self.fields.get(key)).strip()


def is_utf_8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    # Without a byte-order mark, UTF-16 in Latin letters passes for UTF-8.
    return b"\0" not in data[:2]
