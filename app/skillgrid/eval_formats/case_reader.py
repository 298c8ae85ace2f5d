"""One record, read as a case."""

import re
from collections.abc import Callable
from typing import Any

from skillgrid.cases.case import Case
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.check_reader import read_checks
from skillgrid.eval_formats.fixture_sources import FixtureSource, read_overlay
from skillgrid.eval_formats.labels import Labels
from skillgrid.eval_formats.records import Record
from skillgrid.formats.file_map import from_bytes
from skillgrid.formats.paths import relative_path
from skillgrid.kit.text import clip


class CaseReader:
    """A reader that takes each field out as it uses it, so that what is left can be reported."""

    def __init__(self, record: Record, note: Callable[[str], None]) -> None:
        self._fields = dict(record.fields)
        self._note = note

    def read(self, labels: Labels, fixtures: FixtureSource) -> Case:
        """Return the case. Raises ValueError or BadPattern if it cannot be used."""
        turns = self._turns()
        prompt = self._text(words.PROMPTS)
        if not prompt and turns:
            prompt = turns.pop(0)
        if not prompt:
            raise ValueError("it has no prompt")
        if prefix := self._text(("state_prefix",)):
            prompt = f"{prefix}\n\n{prompt}"
        for key in (*words.REFERENCES, *words.LABEL_OR_REFERENCE):
            if isinstance(self._fields.get(key), list) and key not in labels.keys:
                self._fields.setdefault("expectation", self._fields.pop(key))
        should_trigger, expected_skill = labels.read(self._fields)
        files, missing_files = self._files(fixtures)
        options = {key: self._fields.pop(key, None) for key in ("advisory", "threshold", "inputs")}
        key = self._key()
        names_a_folder = re.fullmatch(r"\w[\w .-]*", key)
        case = {
            "key": key,
            "prompt": prompt,
            "follow_ups": turns,
            "user": self._user_facts(),
            "setup": read_overlay(fixtures, f"{key}/setup") if names_a_folder else {},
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

    def _key(self) -> str:
        written = clip((self._text(words.KEYS) or "").strip(), 190)
        # Spreadsheets save the number 7 as 7.0.
        return re.sub(r"\A(\d+)\.0\Z", r"\1", written)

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

    def _user_facts(self) -> str | None:
        """Return `user`, which may be prose, a list of facts, or facts by name."""
        if isinstance(self._fields.get("user"), dict | list):
            return "\n".join(map(str, self._list("user", separator=": "))) or None
        return self._text(("user",))

    def _seconds(self) -> float | None:
        for key in ("max_seconds", "timeout"):
            if seconds := words.as_seconds(self._fields.get(key)):
                del self._fields[key]
                return seconds
        return None

    def _list(self, key: str, separator: str = ":") -> list[Any]:
        value = self._fields.pop(key, None) or []
        if isinstance(value, dict):
            return [f"{name}{separator}{each}" for name, each in value.items()]
        return value if isinstance(value, list) else re.split(r"\s*[,;\n]\s*", str(value).strip())

    def _tags(self) -> list[str]:
        tags = [str(tag) for key in words.TAGS for tag in self._list(key)]
        tags += [f"skill:{name}" for name in self._list("skill")]
        return list(dict.fromkeys(tags))

    def _files(self, fixtures: FixtureSource) -> tuple[dict[str, Any], list[str]]:
        """Return the case's files, and the names of those that did not come with it."""
        if isinstance(self._fields.get("files"), dict):
            return self._fields.pop("files"), []
        files: dict[str, Any] = {}
        missing = []
        for entry in self._list("files"):
            inline = entry if isinstance(entry, dict) else {"path": entry}
            written = str(inline.get("path") or inline.get("src") or entry)
            try:
                path = relative_path(written)
                destination = relative_path(str(inline.get("dest") or written))
            except ValueError:
                path = destination = ""
            if path and "content" in inline:
                files[path] = inline["content"]
                continue
            found = fixtures.fixture(path) if path else {}
            for name, data in found.items():
                files[destination + name.removeprefix(path)] = from_bytes(data)
            if not found:
                missing.append(clip(written, 500))
                self._note(f"The file {clip(written, 200)} did not come with its case")
        return files, missing
