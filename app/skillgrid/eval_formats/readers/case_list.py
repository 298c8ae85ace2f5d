"""JSON or YAML with lists of cases, or with one bare case, under the names in `vocabulary`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.case_files import CaseFiles
from skillgrid.eval_formats.check_lists import holds_checks
from skillgrid.eval_formats.content import EvalContent
from skillgrid.eval_formats.eval_format import DOCUMENT_SUFFIXES
from skillgrid.eval_formats.leftovers import is_name_of_checks
from skillgrid.eval_formats.records import Records
from skillgrid.eval_formats.source import EvalSource
from skillgrid.kit.terms import KindName

_ABOUT_THE_FILE = ("skill_name", "skill", "name", "version", "schema", "schema_version")
# Their entries have prompts too, and are no cases.
_LISTS_OF_OTHER_THINGS = ("results", "runs", "judges", "graders")
_GROUPS_OF_EXPECTATIONS = (*words.LABEL_OR_REFERENCE, *words.REFERENCES, *words.CHECKS)
_PARTS_OF_A_CHECK = {"type", "text", "description", "criterion"}
_KINDS = (KindName.REGRESSION, KindName.CONFORMANCE)
_DEEPEST_GROUP = 3


@dataclass(frozen=True)
class _CaseListFormat:
    name: str = "cases"
    suffixes: tuple[str, ...] = DOCUMENT_SUFFIXES

    def read(self, content: EvalContent, source: EvalSource) -> Records | None:
        reader = _Reader(source, Records(warnings=list(content.document_warnings)))
        return reader.records if reader.add_all(content.document) else None


@dataclass(frozen=True)
class _Reader:
    source: EvalSource
    records: Records

    def add_all(self, root: Any) -> bool:
        """Add a document's cases, and say whether it is a suite."""
        if isinstance(root, list):
            self._add_list("", root, {})
            return not root or any(map(self._has_prompt, root))
        unused = self._named(words.as_map(root))
        lists = list(self._case_lists(unused, by_entries=not self._has_prompt(root)))
        if lists:
            shared = self._take_shared(unused)
            for name, entries in lists:
                self._add_list(name, entries, shared)
            self._read_settings(unused)
        elif self._has_prompt(root):
            self._add_list("", [root], {})
        return bool(lists or self.records.entries)

    def _case_lists(
        self, group: dict[str, Any], *, by_entries: bool = True, depth: int = 1
    ) -> Iterator[tuple[str, list[Any]]]:
        """Take out the lists that hold cases, known by their names or by their entries."""
        for name, value in list(group.items()):
            if name in _LISTS_OF_OTHER_THINGS or name.startswith("_"):
                continue
            has_cases = not value or any(map(self._has_prompt, words.as_list(value)))
            if isinstance(value, list) and (
                name in words.BUCKETS or (name in words.LISTS and has_cases)
            ):
                yield name, group.pop(name)
            elif not by_entries or self._are_checks(name, value):
                continue
            elif isinstance(value, list) and any(map(self._has_prompt, value)):
                yield name, group.pop(name)
            elif name in words.LISTS and any(map(self._has_prompt, words.as_map(value).values())):
                yield name, [{"key": k} | words.as_map(case) for k, case in group.pop(name).items()]
            elif depth < _DEEPEST_GROUP:
                yield from self._lists_inside(group, name, depth)

    def _are_checks(self, name: str, value: Any) -> bool:
        """Say whether it is a list of checks, whose `text` is not the prompt that it looks like."""
        entries = (self._named(words.as_map(each)) for each in words.as_list(value))
        prompts = {key for entry in entries for key in entry if key in words.PROMPTS}
        return holds_checks(name) and prompts <= {"text"}

    def _lists_inside(
        self, group: dict[str, Any], name: str, depth: int
    ) -> Iterator[tuple[str, list[Any]]]:
        """Take out the lists of cases in a field that is a group, or a list of groups."""
        inner_groups = [self._named(words.as_map(each)) for each in words.as_list(group[name])]
        found = [list(self._case_lists(inner, depth=depth + 1)) for inner in inner_groups]
        if not any(found):
            return
        del group[name]
        for inner, lists in zip(inner_groups, found, strict=True):
            shared = self._take_shared(inner)
            if skill := inner.pop("skill", None) or inner.pop("skill_name", None):
                shared["skill"] = skill
            for list_name, entries in lists:
                yield list_name, [self._with_shared(entry, shared) for entry in entries]
            group |= {f"{name}.{key}": value for key, value in inner.items()}

    def _take_shared(self, group: dict[str, Any]) -> dict[str, Any]:
        """Take out what is said of all the cases of a group: its defaults, and lists of checks."""
        has_defaults = isinstance(group.get("defaults"), dict)
        shared = self._flattened(group.pop("defaults")) if has_defaults else {}
        for name in [
            n for n, value in group.items() if holds_checks(n) and isinstance(value, list)
        ]:
            self.records.warn(f"The list {name} is in no case, so it is applied to them all.")
            _put(shared, name, group.pop(name))
        # Alone, `setup.files` is the suite's overlay.
        is_overlay = words.as_map(group.get("setup")).keys() == {"files"}
        for name in ("files",) if is_overlay else ("files", "setup"):
            if name in group:
                shared |= self._flattened({name: group.pop(name)})
        return shared

    def _with_shared(self, entry: Any, shared: dict[str, Any]) -> dict[str, Any]:
        fields = self._flattened(entry) if isinstance(entry, dict) else {"prompt": entry}
        taken = {*fields, *(words.LABELS if fields.keys() & words.LABELS else ())}
        for name, value in shared.items():
            if name not in taken or holds_checks(name):
                _put(fields, name, value)
        return fields

    def _read_settings(self, unused: dict[str, Any]) -> None:
        records = self.records
        records.add_packages("at the top", unused.pop("packages", None))
        records.ask_for_repeats(unused.pop("repeats", None))
        # Where `runs` is no number, it holds results.
        if records.repeats is None and words.as_number(unused.get("runs")) is not None:
            records.ask_for_repeats(unused.pop("runs"))
        if unused.get("kind") in _KINDS:
            records.kind = KindName(unused.pop("kind"))
        if words.as_map(unused.get("setup")).keys() == {"files"}:
            overlay = CaseFiles(self.source)
            overlay.add(unused.pop("setup")["files"])
            records.setup = overlay.files
            for entry in records.entries:
                entry.fields.setdefault("missing_files", overlay.missing)
        records.passed_over.update(unused.keys() & set(_ABOUT_THE_FILE) - {"skill_name"})
        records.unused = {key: each for key, each in unused.items() if key not in _ABOUT_THE_FILE}

    def _add_list(self, name: str, entries: list[Any], shared: dict[str, Any]) -> None:
        is_bucket = name in words.BUCKETS
        for number, entry in enumerate(entries, 1 if is_bucket else len(self.records.entries) + 1):
            fields = self._with_shared(entry, shared)
            own_label = words.as_boolean(fields.get("should_trigger"))
            if is_bucket and own_label is None:
                fields["should_trigger"] = words.BUCKETS[name]
            elif is_bucket and own_label != words.BUCKETS[name]:
                self.records.warn(f"A case under {name} has the other label, and keeps its own.")
            self.records.add(f"{name if is_bucket else 'entry'} {number}", fields)

    def _has_prompt(self, entry: Any) -> bool:
        fields = self._flattened(words.as_map(entry))
        return any(name in fields for name in (*words.PROMPTS, *words.TURNS[1:]))

    def _named(self, written: dict[str, Any]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        # A field that the user has mapped comes before one that has our name by itself.
        for key in sorted(written, key=lambda k: words.field_name(k) not in self.source.field_map):
            _put(fields, self.source.field_name(key), written[key])
        return fields

    def _flattened(self, entry: dict[str, Any]) -> dict[str, Any]:
        """Return an entry's fields, with those of `input`, `expected` and `setup` among them."""
        fields = self._named(entry)
        for name, group in list(fields.items()):
            inner = self._named(words.as_map(group))
            has_prompt = name in (*words.PROMPTS, "inputs") and inner.keys() & words.PROMPTS
            is_input = has_prompt and not any(isinstance(fields.get(p), str) for p in words.PROMPTS)
            is_expected = name in _GROUPS_OF_EXPECTATIONS and not inner.keys() & _PARTS_OF_A_CHECK
            if not inner or not (is_input or is_expected or name == "setup"):
                continue
            del fields[name]
            for inner_key, value in inner.items():
                key = self.source.field_map.get(f"{name}_{inner_key}", inner_key)
                if is_input:
                    is_known = key in (*words.PROMPTS, *words.TURNS, *words.FILES)
                else:
                    is_known = is_expected and (
                        holds_checks(key) or key in (*words.LABELS, "notes")
                    )
                if name in words.CHECKS and _is_named_check(key, value):
                    _put(fields, name, [value])
                else:
                    _put(fields, key if is_known else f"{name}.{key}", value)
        return fields


def _is_named_check(name: str, value: Any) -> bool:
    """Say whether it is a check under a name which does not bear on what it means."""
    is_check = not _PARTS_OF_A_CHECK.isdisjoint(words.as_map(value))
    return is_check and not (holds_checks(name) or is_name_of_checks(name))


def _put(fields: dict[str, Any], name: str, value: Any) -> None:
    """Add a field. Where two come to have one name, neither is lost."""
    if name not in fields:
        fields[name] = value
    elif holds_checks(name):
        fields[name] = words.as_list(fields[name]) + words.as_list(value)
    elif name not in words.NOTES:
        fields[f"another_{name}"] = value


FORMAT = _CaseListFormat()
