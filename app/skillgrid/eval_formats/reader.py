"""An eval file's bytes, read as cases. Whatever cannot be used is accounted for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from skillgrid.cases.case import Case, unused_key
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.account import Account, account_for
from skillgrid.eval_formats.case_reader import CaseReader, UnusableEntry
from skillgrid.eval_formats.check_reader import BadPattern
from skillgrid.eval_formats.content import parse_content
from skillgrid.eval_formats.fixture_sources import FixtureSource, MemoryFixtures
from skillgrid.eval_formats.growth import Growth
from skillgrid.eval_formats.labels import Labels
from skillgrid.eval_formats.leftovers import as_ungraded, is_note
from skillgrid.eval_formats.normalized import unreadable_case
from skillgrid.eval_formats.records import Record, Records, unreadable
from skillgrid.eval_formats.refusals import not_recognised
from skillgrid.eval_formats.registry import FORMATS
from skillgrid.eval_formats.source import EvalSource
from skillgrid.formats.archive import is_zip
from skillgrid.formats.decoding import decode, looks_garbled
from skillgrid.formats.file_map import FileMap, from_bytes
from skillgrid.formats.packages import Packages
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import KindName
from skillgrid.kit.text import clip, listed

_PLACES_NAMED = 5
# Programs rely on `invalid_pattern` for these. In the others, the check is ungraded.
_REFUSE_BAD_PATTERNS = ("cases", "table", "vally")


@dataclass(frozen=True)
class SuiteFile:
    format: str
    cases: list[Case]
    warnings: list[str]
    passed_over: set[str]
    setup: FileMap
    packages: Packages
    kind: KindName | None
    repeats: int | None
    text: str | None
    """The file as it is, if it is UTF-8 and holds all the cases."""

    @property
    def account(self) -> Account:
        return account_for(self.format, self.cases, self.passed_over)

    @property
    def likely_name(self) -> str:
        return "evals.json" if self.format in ("cases", "table") else "eval.yaml"


def read_suite(
    data: bytes,
    skill_name: str,
    source: FixtureSource | None = None,
    field_map: Mapping[str, str] | None = None,
) -> SuiteFile:
    """Read an eval file, with the fixtures, overlays and parts that `source` has for it.

    Raises Invalid: `not_a_suite` for some other kind of file, else because it is broken.
    """
    around = EvalSource(source or MemoryFixtures(), skill_name, field_map or {})
    format_name, records = _read_records(data, around)
    labels = Labels.of(records.entries, skill_name)
    cases, case_warnings = _read_cases(records, labels, around, format_name)
    warnings = [*records.warnings, *_unused_at_the_top(records)]
    if looks_garbled(data):
        warnings.append("It is not UTF-8, and was read as Windows-1252. Check its accents.")
    warnings += labels.warnings + case_warnings
    if not cases:
        warnings.append("It has no cases.")
    # A trigger set that shares its folder has no use for the overlay.
    has_checks = any(case.checks for case in cases)
    content = from_bytes(data)
    return SuiteFile(
        format=format_name,
        cases=cases,
        warnings=warnings,
        passed_over=records.passed_over,
        setup=(around.overlay("setup") if has_checks else {}) | records.setup,
        packages=records.packages,
        kind=records.kind,
        repeats=records.repeats,
        text=content if isinstance(content, str) else None,
    )


def joined(parts: Iterable[SuiteFile]) -> SuiteFile:
    """Return the folders of a set, each of which is a case, as one suite. Raises Invalid."""
    records, growth = Records(), Growth()
    files: list[SuiteFile] = []
    cases: dict[str, Case] = {}
    for file in parts:
        files.append(file)
        records.ask_for_repeats(file.repeats)
        for case in file.cases:
            key = unused_key(case.key, cases)
            cases[key] = case.model_copy(update={"key": key, "setup": file.setup | case.setup})
            growth.add(cases[key])
    warnings = [*(warning for file in files for warning in file.warnings), *records.warnings]
    return replace(
        files[0],
        cases=list(cases.values()),
        warnings=list(dict.fromkeys(warnings)),
        passed_over={name for file in files for name in file.passed_over},
        setup={},
        repeats=records.repeats,
        text=None,
    )


def unrunnable(format_name: str, key: str, cause: str) -> SuiteFile:
    """Return a suite of one case that cannot pass, for a case that nothing here can run."""
    lack = unreadable_case(f"The task {key}", cause)
    case = Case.model_validate({"key": clip(key, 190), "prompt": lack["text"], "checks": [lack]})
    return SuiteFile(format_name, [case], [lack["cause"]], set(), {}, Packages(), None, None, None)


def _read_records(data: bytes, source: EvalSource) -> tuple[str, Records]:
    if is_zip(data):
        raise Invalid("not_a_suite", "It is a zip or a workbook. Save the sheet as CSV.")
    content = parse_content(decode(data, "It"))
    for eval_format in FORMATS:
        records = eval_format.read(content, source)
        if records is not None:
            return eval_format.name, records
    raise content.yaml_problem or not_recognised(content, is_named=bool(source.file_name))


def _unused_at_the_top(records: Records) -> list[str]:
    """Account for the fields at the top that are no checks, and return a warning of them."""
    unused = [
        name
        for name, value in records.unused.items()
        if not as_ungraded(name, value, at_the_top=True)
    ]
    records.passed_over.update(unused)
    named = [name for name in unused if not is_note(name)]
    return [f"These keys at the top are not used: {listed(named, 20)}."] if named else []


def _read_cases(
    records: Records, labels: Labels, source: EvalSource, format_name: str
) -> tuple[list[Case], list[str]]:
    """Return the cases, and a warning for each kind of flaw."""
    cases: dict[str, Case] = {}
    places_by_message: defaultdict[str, list[str]] = defaultdict(list)
    times_used: Counter[str] = Counter()
    growth = Growth()
    usable = 0

    def note_at(place: str, message: str) -> None:
        places_by_message[message].append(place)

    for record in records.entries:
        note = partial(note_at, record.place)
        reader = CaseReader(record, records, source, note)
        try:
            case = reader.read(labels, refuse_bad_pattern=format_name in _REFUSE_BAD_PATTERNS)
            usable += 1
        except BadPattern as error:
            raise Invalid("invalid_pattern", f"{_name_of(record)}: {error}.") from None
        except UnusableEntry as entry:
            if entry.stand_in is None:
                note(f"A case is left out, as {entry}")
                continue
            case = entry.stand_in
        growth.add(case)
        times_used[case.key] += 1
        # The lower numbers have gone to the earlier cases with this key.
        key = unused_key(case.key, cases, first_number=max(2, times_used[case.key]))
        if key != case.key:
            note("An id or a prompt is used twice, so the later case has a number added to its key")
        if case.should_trigger is None and not case.checks:
            note("A case has no expectation and no should_trigger, so it cannot be graded")
        for check in case.ungraded_checks:
            note(check.cause.removesuffix("."))
        cases[key] = case.model_copy(update={"key": key})
    warnings = [
        f"{message} ({listed(dict.fromkeys(places), _PLACES_NAMED)})."
        for message, places in places_by_message.items()
    ]
    if records.entries and not usable:
        raise unreadable(f"None of its entries can be used. {' '.join(warnings[:3])}")
    return list(cases.values()), warnings


def _name_of(record: Record) -> str:
    key = next((record.fields[key] for key in words.KEYS if key in record.fields), None)
    return record.place if key is None else f"Case {clip(str(key), 200)} ({record.place})"
