"""An eval file's bytes, read as cases. Whatever cannot be used is named in a warning."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from pydantic import ValidationError

from skillgrid.cases.case import Case, unused_key
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.case_reader import CaseReader
from skillgrid.eval_formats.check_reader import BadPattern
from skillgrid.eval_formats.content import parse_content
from skillgrid.eval_formats.fixture_sources import FixtureSource, MemoryFixtures, read_overlay
from skillgrid.eval_formats.labels import Labels
from skillgrid.eval_formats.records import Record, Records, unreadable
from skillgrid.eval_formats.registry import FORMATS
from skillgrid.formats.archive import is_zip
from skillgrid.formats.decoding import decode, looks_garbled
from skillgrid.formats.file_map import FileMap, from_bytes
from skillgrid.formats.packages import Packages
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import KindName
from skillgrid.kit.text import clip

_PLACES_NAMED = 5
_MOST_ENTRIES = 5000


@dataclass(frozen=True)
class SuiteFile:
    cases: list[Case]
    warnings: list[str]
    setup: FileMap
    packages: Packages
    kind: KindName | None
    repeats: int | None
    text: str | None
    """The file as it is, if it is UTF-8."""

    @property
    def likely_name(self) -> str:
        return "eval.yaml" if self.kind else "evals.json"


def read_suite(data: bytes, skill_name: str, source: FixtureSource | None = None) -> SuiteFile:
    """Read an eval file, with the fixtures and overlays that `source` has for it.

    Raises Invalid: `not_a_suite` for some other kind of file, else because it is broken.
    """
    records = _read_records(data)
    fixtures = source or MemoryFixtures()
    if len(records.entries) > _MOST_ENTRIES:
        raise unreadable(f"It has over {_MOST_ENTRIES:,} entries. Split it.")
    labels = Labels.of(records.entries, skill_name)
    cases, case_warnings = _read_cases(records.entries, labels, fixtures)
    warnings = records.warnings
    if looks_garbled(data):
        warnings.append("It is not UTF-8, and was read as Windows-1252. Check its accents.")
    warnings += labels.warnings + case_warnings
    if records.entries and not cases:
        raise unreadable(f"None of its entries can be used. {' '.join(warnings[:3])}")
    if not cases:
        warnings.append("It has no cases.")
    # A trigger set that shares its folder has no use for the overlay.
    setup = read_overlay(fixtures, "setup") if any(case.checks for case in cases) else {}
    content = from_bytes(data)
    text = content if isinstance(content, str) else None
    return SuiteFile(cases, warnings, setup, records.packages, records.kind, records.repeats, text)


def _read_records(data: bytes) -> Records:
    if is_zip(data):
        raise Invalid("not_a_suite", "It is a zip or a workbook. Save the sheet as CSV.")
    content = parse_content(decode(data, "It"))
    for eval_format in FORMATS:
        records = eval_format.read(content)
        if records is not None:
            return records
    raise content.yaml_problem or Invalid(
        "not_a_suite",
        "It holds no cases. A suite is JSON, JSON Lines or YAML whose entries have a prompt or"
        " query, or a table whose header has a column of those (or input) and one of"
        " expectation or should_trigger.",
    )


def _read_cases(
    entries: list[Record], labels: Labels, fixtures: FixtureSource
) -> tuple[list[Case], list[str]]:
    """Return the cases that can be used, and a warning for each kind of flaw."""
    cases: dict[str, Case] = {}
    places_by_message: defaultdict[str, list[str]] = defaultdict(list)

    def note_at(place: str, message: str) -> None:
        places_by_message[message].append(place)

    for record in entries:
        note = partial(note_at, record.place)
        try:
            case = CaseReader(record, note).read(labels, fixtures)
        except BadPattern as error:
            # Leaving the check out would let the case pass without it.
            raise Invalid("invalid_pattern", f"{_name_of(record)}: {error}.") from None
        except ValidationError as error:
            flaw = error.errors()[0]
            field = flaw["loc"][0] if flaw["loc"] else "it"
            note(f"A case is left out, as {field} is wrong: {flaw['msg']}")
            continue
        except ValueError as error:
            note(f"A case is left out, as {error}")
            continue
        key = unused_key(case.key, cases)
        if key != case.key:
            note("An id or a prompt is used twice, so the later case has a number added to its key")
        if case.should_trigger is None and not case.checks:
            note("A case has no expectation and no should_trigger, so it cannot be graded")
        cases[key] = case.model_copy(update={"key": key})
    warnings = [_with_places(message, places) for message, places in places_by_message.items()]
    return list(cases.values()), warnings


def _name_of(record: Record) -> str:
    key = next((record.fields[key] for key in words.KEYS if key in record.fields), None)
    return record.place if key is None else f"Case {clip(str(key), 200)} ({record.place})"


def _with_places(message: str, places: list[str]) -> str:
    distinct = list(dict.fromkeys(places))
    named = ", ".join(distinct[:_PLACES_NAMED])
    if len(distinct) > _PLACES_NAMED:
        named += f" and {len(distinct) - _PLACES_NAMED} more"
    return f"{message} ({named})."
