"""A file's entries, before they are understood as cases."""

import re
from dataclasses import dataclass, field
from typing import Any

from skillgrid.eval_formats.vocabulary import field_name
from skillgrid.formats.packages import Packages, read_field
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
    packages: Packages = field(default_factory=Packages)

    def add(self, place: str, entry: Any, **implied: Any) -> None:
        """Add an entry: a map of fields under any names in `vocabulary`, or a bare prompt."""
        fields = entry if isinstance(entry, dict) else {"prompt": entry}
        fields = {field_name(name): value for name, value in fields.items()} | implied
        self.add_packages(place, fields.pop("packages", None))
        self.entries.append(Record(place, fields))

    def add_packages(self, place: str, written: Any) -> None:
        """Add a `packages` field, of the file or of one case. All its cases get them."""
        if isinstance(written, str):  # As in a table's cell.
            written = [each for each in re.split(r"\s*(?:\n|,(?!\s*[<>=!~]))\s*", written) if each]
        try:
            self.packages |= read_field(written or [])
        except ValueError as flaw:
            raise unreadable(f"The packages cannot be installed ({place}): {flaw}.") from None


def unreadable(detail: str) -> Invalid:
    """Return the refusal of a file that is a suite, and is broken."""
    return Invalid("unreadable_suite", detail)
