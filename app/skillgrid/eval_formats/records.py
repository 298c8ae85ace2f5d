"""A file's entries, before they are understood as cases."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.check_lists import holds_checks
from skillgrid.eval_formats.fields import Fields
from skillgrid.eval_formats.leftovers import as_ungraded
from skillgrid.eval_formats.normalized import NormalizedCheck, unreadable_case
from skillgrid.formats.file_map import FileMap
from skillgrid.formats.packages import MOST_PACKAGES, Packages, read_field
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import KindName

_MOST_ENTRIES = 5000
_MOST_CHARACTERS = 60_000_000
_MOST_CHECKS = 100_000
_MOST_REPEATS = 1000


@dataclass(frozen=True)
class Record:
    place: str
    """Where it is in the file, for messages."""
    fields: dict[str, Any]
    """Under any names in `vocabulary`. What is under another is accounted for as left over."""


@dataclass
class Records:
    entries: list[Record] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    kind: KindName | None = None
    """The kind of run that the format is for, if it is for one."""
    repeats: int | None = None
    packages: Packages = field(default_factory=Packages)
    setup: FileMap = field(default_factory=dict)
    unused: dict[str, Any] = field(default_factory=dict)
    """The fields at the top that the reader does not know."""
    passed_over: set[str] = field(default_factory=set)
    """The names of the fields that it knows, and has no use for."""

    _size: int = 0
    _checks: int = 0
    _warned: set[str] = field(default_factory=set)

    @cached_property
    def unread_at_the_top(self) -> list[NormalizedCheck]:
        """What may be checks for every case, among the unused fields."""
        fields = self.unused.items()
        return [c for name, value in fields for c in as_ungraded(name, value, at_the_top=True)]

    def fields(self, written: Any, prefix: str = "") -> Fields:
        return Fields(written, self.passed_over, prefix)

    def add(self, place: str, entry: dict[str, Any]) -> None:
        if len(self.entries) >= _MOST_ENTRIES:
            raise unreadable(f"It has over {_MOST_ENTRIES:,} entries. Split it.")
        self._size += len(str(entry))
        if self._size > _MOST_CHARACTERS:
            raise unreadable(
                "With what each case takes over from the file, it is too large. Split it."
            )
        # An alias, or a default for every test, multiplies them in a small file.
        lists = {name: value for name, value in entry.items() if isinstance(value, list)}
        self._checks += sum(len(v) for k, v in lists.items() if holds_checks(words.field_name(k)))
        if self._checks > _MOST_CHECKS:
            raise unreadable(f"Its cases have over {_MOST_CHECKS:,} checks in all. Split it.")
        fields = dict(entry)
        self.add_packages(place, fields.pop("packages", None))
        self.entries.append(Record(place, fields))

    def add_absent(self, path: str) -> None:
        """Add a case that cannot pass, in place of those of a file that did not come."""
        lack = unreadable_case(f"The cases of {path}", f"{path} did not come with the file")
        self.add(path, {"key": path, "prompt": path, "checks": [lack]})

    def add_packages(self, place: str, written: Any) -> None:
        """Add a `packages` field, of the file or of one case. All its cases get them."""
        if isinstance(written, str):  # As in a table's cell.
            written = words.split_text(written, r"\n|,(?!\s*[<>=!~])")
        try:
            self.packages |= read_field(written or [])
        except ValueError as flaw:
            raise unreadable(f"The packages cannot be installed ({place}): {flaw}.") from None
        if max(len(self.packages.python), len(self.packages.npm)) > MOST_PACKAGES:
            raise unreadable(f"Its cases need over {MOST_PACKAGES} packages in all. Split it.")

    def ask_for_repeats(self, written: Any) -> None:
        """Take a number of repeats. A suite has one, so the highest that any case asks for wins."""
        if written is None:
            return
        number = words.as_number(written)
        if number is None or not number.is_integer() or not 0 < number <= _MOST_REPEATS:
            self.warn(f"The number of repeats must be from 1 to {_MOST_REPEATS:,}. It is not used.")
            return
        if self.repeats not in (None, number):
            self.warn("Its cases ask for different numbers of repeats. All get the highest.")
        self.repeats = max(self.repeats or 0, int(number))

    def warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            self.warnings.append(warning)


def unreadable(detail: str) -> Invalid:
    """Return the refusal of a file that is a suite, and is broken."""
    return Invalid("unreadable_suite", detail)
