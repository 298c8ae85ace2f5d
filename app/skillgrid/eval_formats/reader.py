"""From the bytes of an eval file to its cases. Whatever cannot be used is named in a warning."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from skillgrid.cases.case import Case, unused_key
from skillgrid.eval_formats import content, tables
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.check_reader import BadPattern, read_checks
from skillgrid.eval_formats.fixture_sources import FixtureSource, MemoryFixtures
from skillgrid.eval_formats.labels import Labels
from skillgrid.eval_formats.records import Record, Records, unreadable
from skillgrid.formats.archive import is_zip
from skillgrid.formats.decoding import decode, looks_garbled
from skillgrid.formats.file_map import FileMap, from_bytes
from skillgrid.formats.paths import relative_path
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import KindName
from skillgrid.kit.text import clip

SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".csv", ".tsv", ".md", ".txt")
_PLACES_NAMED = 5
_MOST_ENTRIES = 5000


@dataclass(frozen=True)
class SuiteFile:
    cases: list[Case]
    warnings: list[str]
    setup: FileMap
    kind: KindName | None
    repeats: int | None
    text: str | None
    """As it is, if it is UTF-8."""

    @property
    def likely_name(self) -> str:
        return "eval.yaml" if self.kind else "evals.json"


def read_suite(data: bytes, skill_name: str, around: FixtureSource | None = None) -> SuiteFile:
    """Raises Invalid: `not_a_suite` for some other kind of file, else because it is broken."""
    records, around = _read_records(data), around or MemoryFixtures()
    if len(records.entries) > _MOST_ENTRIES:
        raise unreadable(f"It has over {_MOST_ENTRIES:,} entries. Split it.")
    labels = Labels.of(records.entries, skill_name)
    notes: defaultdict[str, list[str]] = defaultdict(list)
    cases: dict[str, Case] = {}
    for record in records.entries:

        def note(message: str, place: str = record.place) -> None:
            notes[message].append(place)

        try:
            case = _CaseReader(record, note).read(labels, around)
        except BadPattern as error:
            # Leaving the check out would let the case pass without it.
            name = next((record.fields[key] for key in words.KEYS if key in record.fields), None)
            where = (
                record.place if name is None else f"Case {clip(str(name), 200)} ({record.place})"
            )
            raise Invalid("invalid_pattern", f"{where}: {error}.") from None
        except ValidationError as error:
            flaw = error.errors()[0]
            note(f"A case is left out, as {next(iter(flaw['loc']), 'it')} is wrong: {flaw['msg']}")
            continue
        except ValueError as error:
            note(f"A case is left out, as {error}")
            continue
        if (key := unused_key(case.key, cases)) != case.key:
            note("An id or a prompt is used twice, so the later case has a number added to its key")
        if case.should_trigger is None and not case.checks:
            note("A case has no expectation and no should_trigger, so it cannot be graded")
        cases[key] = case.model_copy(update={"key": key})
    warnings = [*records.warnings, *labels.warnings, *(_gathered(*each) for each in notes.items())]
    if records.entries and not cases:
        raise unreadable(f"None of its entries can be used. {' '.join(warnings[:3])}")
    # A trigger set that shares its folder has no use for the overlay.
    setup = _overlay(around, "setup") if any(case.checks for case in cases.values()) else {}
    return SuiteFile(
        list(cases.values()),
        warnings + ["It has no cases."] * (not cases),
        setup,
        records.kind,
        records.repeats,
        text if isinstance(text := from_bytes(data), str) else None,
    )


def _overlay(around: FixtureSource, folder: str) -> FileMap:
    return {path: from_bytes(data) for path, data in around.overlay(folder).items()}


def _read_records(data: bytes) -> Records:
    if is_zip(data):
        raise Invalid("not_a_suite", "It is a zip or a workbook. Save the sheet as CSV.")
    text = _unwrapped(decode(data, "It"))
    records = content.read_json(text) if content.looks_like_json(text) else _yaml_or_table(text)
    if records is None:
        raise Invalid(
            "not_a_suite",
            "It holds no cases. A suite is JSON, JSON Lines or YAML whose entries have a prompt or"
            " query, or a table whose header has a column of those (or input) and one of"
            " expectation or should_trigger.",
        )
    if looks_garbled(data):
        records.warnings.append("It is not UTF-8, and was read as Windows-1252. Check its accents.")
    return records


def _unwrapped(text: str) -> str:
    """Without a code fence around it, or comments above its JSON. Line numbers are kept."""
    if fenced := re.fullmatch(r"(\s*+)```\w*(\n.*\n)```\s*+", text, re.DOTALL):
        text = fenced[1] + fenced[2]
    comments = re.match(r"(?:(?://|#).*\n|\n)*+(?=[\[{])", text)
    return "\n" * comments[0].count("\n") + text[comments.end() :] if comments else text


def _yaml_or_table(text: str) -> Records | None:
    """YAML comes first, since a prompt inside it may hold a table. The reverse is also possible."""
    flaw = None
    try:
        if records := content.read_yaml(text):
            return records
    except Invalid as error:
        flaw = error
    if not (records := tables.read_markdown(text) or tables.read_delimited(text)) and flaw:
        raise flaw
    return records


def _gathered(message: str, places: list[str]) -> str:
    distinct = list(dict.fromkeys(places))
    more = len(distinct) - _PLACES_NAMED
    return f"{message} ({', '.join(distinct[:_PLACES_NAMED])}{f' and {more} more' * (more > 0)})."


class _CaseReader:
    """Takes each field out as it is used, so that what is left can be reported."""

    def __init__(self, record: Record, note: Callable[[str], None]) -> None:
        self._fields = dict(record.fields)
        self._note = note

    def read(self, labels: Labels, around: FixtureSource) -> Case:
        turns = self._turns()
        if not (prompt := self._text(words.PROMPTS) or (turns and turns.pop(0))):
            raise ValueError("it has no prompt")
        if prefix := self._text(("state_prefix",)):
            prompt = f"{prefix}\n\n{prompt}"
        for key in (*words.REFERENCES, *words.LABEL_OR_REFERENCE):
            if isinstance(self._fields.get(key), list) and key not in labels.keys:
                self._fields.setdefault("expectation", self._fields.pop(key))
        should_trigger, expected_skill = labels.read(self._fields)
        files, missing_files = self._files(around)
        options = {key: self._fields.pop(key, None) for key in ("advisory", "threshold", "inputs")}
        key = re.sub(r"\A(\d+)\.0\Z", r"\1", clip((self._text(words.KEYS) or "").strip(), 190))
        case = {
            "key": key,
            "prompt": prompt,
            "follow_ups": turns,
            "setup": _overlay(around, f"{key}/setup") if re.fullmatch(r"\w[\w .-]*", key) else {},
            "max_seconds": self._seconds(),
            "should_trigger": should_trigger,
            "expected_skill": expected_skill,
            "checks": list(read_checks(self._fields, self._note)),
            "expected_output": self._text((*words.REFERENCES, *words.LABEL_OR_REFERENCE)),
            "files": files,
            "missing_files": missing_files,
            "tags": self._tags(),
            **{key: value for key, value in options.items() if value is not None},
        }
        for key, value in self._fields.items():
            if value and key not in (*words.KEYS, *words.NOTES) and not key.startswith("_"):
                self._note(f"The field {clip(key, 60)} is not used")
        return Case.model_validate(case)

    def _text(self, keys: tuple[str, ...]) -> str | None:
        for key in keys:
            value = self._fields.get(key)
            if isinstance(value, str | int | float) and str(value).strip():
                return str(self._fields.pop(key))
        return None

    def _turns(self) -> list[str]:
        for key in words.TURNS:
            turns = self._fields.get(key)
            if isinstance(turns, list) and all(isinstance(turn, str) for turn in turns):
                return list(self._fields.pop(key))
        return []

    def _seconds(self) -> float | None:
        for key in ("max_seconds", "timeout"):
            if seconds := words.as_seconds(self._fields.get(key)):
                del self._fields[key]
                return seconds
        return None

    def _list(self, key: str) -> list[Any]:
        value = self._fields.pop(key, None) or []
        if isinstance(value, dict):
            return [f"{name}:{each}" for name, each in value.items()]
        return value if isinstance(value, list) else re.split(r"\s*[,;\n]\s*", str(value).strip())

    def _tags(self) -> list[str]:
        tags = [str(tag) for key in words.TAGS for tag in self._list(key)]
        return list(dict.fromkeys([*tags, *(f"skill:{name}" for name in self._list("skill"))]))

    def _files(self, around: FixtureSource) -> tuple[dict[str, Any], list[str]]:
        if isinstance(self._fields.get("files"), dict):
            return self._fields.pop("files"), []
        files: dict[str, Any] = {}
        missing = []
        for entry in self._list("files"):
            inline = entry if isinstance(entry, dict) else {"path": entry}
            written = str(inline.get("path") or inline.get("src") or entry)
            try:
                path, dest = (
                    relative_path(written),
                    relative_path(str(inline.get("dest") or written)),
                )
            except ValueError:
                path = dest = ""
            if path and "content" in inline:
                files[path] = inline["content"]
            elif path and (found := around.fixture(path)):
                files |= {
                    dest + name.removeprefix(path): from_bytes(d) for name, d in found.items()
                }
            else:
                missing.append(clip(written, 500))
                self._note(f"The file {clip(written, 200)} did not come with its case")
        return files, missing
