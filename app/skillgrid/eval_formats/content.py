"""JSON, JSON Lines and YAML, read as records."""

import json
import re
from typing import Any

import yaml

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.no_break_spaces import plainly_spaced
from skillgrid.eval_formats.readers.vally import is_vally, read_vally
from skillgrid.eval_formats.records import Records, unreadable
from skillgrid.formats.plain_yaml import cut_by_comments, load_yaml, repeated_keys
from skillgrid.kit.text import duplicates, map_strings, storable

_NOT_SPACE = re.compile(r"\S")
_ABOUT_THE_FILE = {
    "skill_name",
    "skill",
    "name",
    "version",
    "schema",
    "schema_version",
    *words.NOTES,
}
_LOOKS_LIKE_YAML = re.compile(rf"^[ \t-]*+(?:{'|'.join(words.PROMPTS)}):", re.MULTILINE)


def looks_like_json(text: str) -> bool:
    return bool(re.match(r"""\s*+(?:\[\s*+(?:[{"'\]\[/]|\Z)|\{)""", text))


def read_json(text: str) -> Records | None:
    """Takes one document, or several in a row as JSON Lines has them."""
    repeated: list[str] = []

    def as_map(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        repeated.extend(duplicates(key for key, _ in pairs))
        return dict(pairs)

    decoder = json.JSONDecoder(strict=False, object_pairs_hook=as_map)
    documents, position = [], 0
    try:
        while start := _NOT_SPACE.search(text, position):
            document, position = decoder.raw_decode(text, start.start())
            documents.append(map_strings(document, storable))
    except json.JSONDecodeError as error:
        raise unreadable(f"It is not valid JSON: {error.msg} at line {error.lineno}.") from None
    except (RecursionError, ValueError):
        raise unreadable("Its JSON is nested too deeply, or holds too long a number.") from None
    if records := _records(documents[0] if len(documents) == 1 else documents):
        _warn_of_repeats(records, repeated)
    return records


def read_yaml(text: str) -> Records | None:
    text = plainly_spaced(text)
    try:
        records = _records(load_yaml(text))
    except (yaml.YAMLError, ValueError) as error:
        if not _LOOKS_LIKE_YAML.search(text):
            return None
        raise unreadable(f"It is not valid YAML: {_flaw(text, error)}") from None
    if not records:
        return None
    _warn_of_repeats(records, repeated_keys(text))
    if lines := cut_by_comments(text):
        places = ", ".join(map(str, lines[:5]))
        records.warnings.append(
            f"YAML reads ' #' as a comment, which cuts a value short (line {places}). Quote it."
        )
    return records


def _warn_of_repeats(records: Records, keys: list[str]) -> None:
    if names := storable(", ".join(list(dict.fromkeys(keys))[:5])):
        records.warnings.append(
            f"These keys stand twice in one entry, and only the last value is read: {names}."
        )


def _flaw(text: str, error: Exception) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        return "it holds a character that YAML does not allow."
    number = error.problem_mark.line + 1
    if re.match(r" *\t", "".join(text.split("\n")[number - 1 : number])):
        return f"line {number} is indented with a tab. Use spaces."
    if error.problem == "but found another document":
        return f"a second document starts at line {number}. Put all cases in one."
    colon = "mapping values" in str(error.problem)
    advice = " Quote values that hold ': ', and check the indent." if colon else ""
    return f"{error.problem} at line {number}.{advice}"


def _records(root: Any) -> Records | None:
    if is_vally(root):
        return read_vally(root)
    records = Records()
    if isinstance(root, list):
        return _add_list(records, root) if not root or any(map(_has_prompt, root)) else None
    if not isinstance(root, dict):
        return None
    fields = {words.field_name(key): value for key, value in root.items()}
    lists = {key: value for key, value in fields.items() if isinstance(value, list)}
    used = [key for key in lists if key in words.BUCKETS or (key in words.LISTS and not lists[key])]
    # A list of results has prompts too, and is no suite.
    used += [
        k
        for k in lists
        if k not in (*used, "results", "runs")
        and any(map(_has_prompt, lists[k]))
        and not _has_prompt(root)
    ]
    if not used:
        return _add_list(records, [root]) if _has_prompt(root) else None
    for key in used:
        if key in words.BUCKETS:
            for number, entry in enumerate(fields[key], 1):
                records.add(f"{key} {number}", entry, should_trigger=words.BUCKETS[key])
        else:
            _add_list(records, fields[key])
    if unused := [
        k for k in fields if k not in (*used, *_ABOUT_THE_FILE) and not k.startswith("_")
    ]:
        records.warnings.append(f"These keys at the top are not used: {', '.join(unused)}.")
    return records


def _has_prompt(entry: Any) -> bool:
    return isinstance(entry, dict) and any(
        words.field_name(key) in (*words.PROMPTS, "turns") for key in entry
    )


def _add_list(records: Records, entries: list[Any]) -> Records:
    for number, entry in enumerate(entries, len(records.entries) + 1):
        records.add(f"entry {number}", entry)
    return records
