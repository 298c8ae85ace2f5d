"""The refusal of a file in no known format, with the fields that it has and how to map them."""

from typing import Any

from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.check_lists import holds_checks
from skillgrid.eval_formats.content import EvalContent, looks_like_json
from skillgrid.eval_formats.leftovers import is_name_of_checks
from skillgrid.eval_formats.readers.delimited_table import find_table
from skillgrid.formats.markdown_tables import find_tables
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import clip, listed

_WHAT_A_SUITE_IS = (
    "It holds no cases. A suite is JSON, JSON Lines or YAML whose entries have a prompt or"
    " query, or a table whose header has a column of those (or input) and one of"
    " expectation or should_trigger."
)
_ONLY_IN_CASES = {*words.LABELS, *words.REFERENCES, "expected"} - {"answer"}
_ONLY_IN_RESULTS = ("passed", "pass", "result", "pass_rate")
_LONGEST_HEADING = 40


def not_recognised(content: EvalContent, *, is_named: bool) -> Invalid:
    names = _fields_of_entries(content.document) or _columns(content)
    if not names and is_named:
        return Invalid("not_a_suite", _WHAT_A_SUITE_IS)
    if not names:
        hint = (
            "A file that is only a prompt, such as Tessl's task.md, is known by its name (?file=)."
        )
        return Invalid("not_a_suite", f"{_WHAT_A_SUITE_IS} {hint}")
    found = listed((clip(name, _LONGEST_HEADING) for name in names), 20)
    detail = (
        f"{_WHAT_A_SUITE_IS} Its fields are: {found}. Say what they are with a map of field names,"
        f" such as {words.field_name(names[0])[:40]}=prompt (in the terminal, with --map). Ours"
        f" are: {', '.join(words.MAPPABLE)}."
    )
    has_cases = _seem_to_be_cases({words.field_name(name).rstrip("_0123456789") for name in names})
    return Invalid("unreadable_suite" if has_cases else "not_a_suite", detail)


def _seem_to_be_cases(names: set[str]) -> bool:
    """Say whether the file must not be passed over, as other files in a folder of evals are."""
    checks = {name for name in names if name in _ONLY_IN_CASES or holds_checks(name)}
    may_be_prompts = names - checks - {*words.KEYS, *words.NOTES, *words.TAGS, "weight"}
    return bool(checks and may_be_prompts) and names.isdisjoint(_ONLY_IN_RESULTS)


def _fields_of_entries(document: Any) -> list[str]:
    named = (each for name, each in words.as_map(document).items() if not is_name_of_checks(name))
    lists = [document] if isinstance(document, list) else named
    entries = max((each for each in lists if isinstance(each, list)), key=len, default=[])
    values = (each for value in words.as_map(document).values() for each in words.as_list(value))
    if isinstance(document, dict) and not any(isinstance(each, dict) for each in values):
        entries = [document]  # It is flat, as one line of JSON Lines is.
    return list(dict.fromkeys(name for entry in entries for name in words.as_map(entry)))


def _columns(content: EvalContent) -> list[str]:
    if looks_like_json(content.text) or isinstance(content.document, dict | list):
        return []
    for table in find_tables(content.text):
        return list(table.header.cells)
    found = find_table(content.text, _may_be_header)
    return found[0] if found else []


def _may_be_header(cells: list[str]) -> bool:
    return len(cells) > 1 and all(0 < len(cell) <= _LONGEST_HEADING for cell in cells)
