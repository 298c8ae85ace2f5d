"""JSON or YAML with lists of cases, or with one bare case, under the names in `vocabulary`."""

from typing import Any

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.eval_format import DocumentFormat
from skillgrid.eval_formats.records import Records

_ABOUT_THE_FILE = {
    "skill_name",
    "skill",
    "name",
    "version",
    "schema",
    "schema_version",
    *words.NOTES,
}
# Their entries have prompts too, and are no cases.
_LISTS_OF_RESULTS = ("results", "runs")


def _has_cases(root: Any) -> bool:
    if isinstance(root, list):
        return not root or any(map(_has_prompt, root))
    return isinstance(root, dict) and (_has_prompt(root) or bool(_case_lists(root)))


def _read(root: list[Any] | dict[str, Any]) -> Records:
    records = Records()
    if isinstance(root, list):
        _add_entries(records, root)
        return records
    lists = _case_lists(root)
    if not lists:
        _add_entries(records, [root])
        return records
    for key, entries in lists.items():
        if key in words.BUCKETS:
            for number, entry in enumerate(entries, 1):
                records.add(f"{key} {number}", entry, should_trigger=words.BUCKETS[key])
        else:
            _add_entries(records, entries)
    records.add_packages("at the top", _fields(root).get("packages"))
    known = {*lists, *_ABOUT_THE_FILE, "packages"}
    unused = [key for key in _fields(root) if key not in known and not key.startswith("_")]
    if unused:
        records.warnings.append(f"These keys at the top are not used: {', '.join(unused)}.")
    return records


def _case_lists(root: dict[str, Any]) -> dict[str, list[Any]]:
    """Return the lists that hold cases: those known by name, then those known by their entries."""
    lists = {key: value for key, value in _fields(root).items() if isinstance(value, list)}
    by_name = {
        key: entries
        for key, entries in lists.items()
        if key in words.BUCKETS or (key in words.LISTS and not entries)
    }
    if _has_prompt(root):
        return by_name
    return by_name | {
        key: entries
        for key, entries in lists.items()
        if key not in _LISTS_OF_RESULTS and any(map(_has_prompt, entries))
    }


def _fields(root: dict[str, Any]) -> dict[str, Any]:
    return {words.field_name(key): value for key, value in root.items()}


def _has_prompt(entry: Any) -> bool:
    return isinstance(entry, dict) and any(
        words.field_name(key) in (*words.PROMPTS, "turns") for key in entry
    )


def _add_entries(records: Records, entries: list[Any]) -> None:
    for number, entry in enumerate(entries, len(records.entries) + 1):
        records.add(f"entry {number}", entry)


FORMAT = DocumentFormat(_has_cases, _read)
