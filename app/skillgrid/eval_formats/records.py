"""A file's entries, before they are understood as cases."""

from dataclasses import dataclass, field
from typing import Any

from skillgrid.eval_formats.vocabulary import field_name
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import KindName


@dataclass(frozen=True)
class Record:
    place: str
    """Where it is in the file, for messages."""
    fields: dict[str, Any]


class NormalizedCheck(dict[str, Any]):
    """A check that already has Skillgrid's type and field names."""


@dataclass
class Records:
    entries: list[Record] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    kind: KindName | None = None
    """The kind of run that the format is for, if it is for one."""
    repeats: int | None = None

    def add(self, place: str, entry: Any, **implied: Any) -> None:
        """Add an entry: a map of fields under any names in `vocabulary`, or a bare prompt."""
        fields = entry if isinstance(entry, dict) else {"prompt": entry}
        self.entries.append(Record(place, {field_name(k): v for k, v in fields.items()} | implied))


def unreadable(detail: str) -> Invalid:
    """Return the refusal of a file that is a suite, and is broken."""
    return Invalid("unreadable_suite", detail)
