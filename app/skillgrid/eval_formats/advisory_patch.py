"""Changing `advisory` in an eval file, and nothing else in it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import yaml
from yaml import MappingNode, Node, ScalarNode

from skillgrid.cases.case import Case
from skillgrid.eval_formats import vocabulary as words
from skillgrid.eval_formats.content import looks_like_json
from skillgrid.eval_formats.reader import read_suite
from skillgrid.kit.problems import Invalid

_Splice = tuple[int, int, str]
"""The start and the end of a span of the text, and what takes its place."""
_MOST_TRIES = 20


def with_advisory(text: str, skill_name: str, case: Case, advisory: bool) -> str | None:
    """Return the file with the case's flag set, or None if no edit changes only that."""
    before = read_suite(text.encode(), skill_name)
    same_prompt = [each for each in before.cases if each.prompt == case.prompt]
    if not same_prompt:
        return None
    target = next((each for each in same_prompt if each.key == case.key), same_prompt[0])
    if target.advisory == advisory:
        return text
    changed = target.model_copy(update={"advisory": advisory})
    wanted = [changed if each is target else each for each in before.cases]
    value = str(advisory).lower()
    in_tags = before.format == "vally"
    for splices in (_in_structure(text, target, value, in_tags), _in_table(text, target, value)):
        for start, end, new in islice(splices, _MOST_TRIES):
            edited = text[:start] + new + text[end:]
            with suppress(Invalid):
                if read_suite(edited.encode(), skill_name).cases == wanted:
                    return edited
    return None


def _in_structure(text: str, case: Case, value: str, in_tags: bool) -> Iterator[_Splice]:
    """Yield the edits that may set the flag in JSON, JSON Lines or YAML."""
    if looks_like_json(text.lstrip("\ufeff")):
        # JSON is YAML, but for its tabs. Every character keeps its place.
        text = text.replace("\ufeff", " ").replace("\t", " ")
    json_lines = ((line.start(), line[0]) for line in re.finditer(r"(?m)^ *\{.*\}\s*$", text))
    for offset, document in ((0, text), *json_lines):
        with suppress(yaml.YAMLError):
            for entry in _mappings(yaml.compose(document, yaml.BaseLoader)):
                if _is_entry_of(entry, case):
                    start, end, new = _splice(document, entry, value, in_tags)
                    yield offset + start, offset + end, new


def _mappings(node: Node | None) -> Iterator[MappingNode]:
    if isinstance(node, MappingNode):
        yield node
        for _, value in node.value:
            yield from _mappings(value)
    elif isinstance(node, yaml.SequenceNode):
        for each in node.value:
            yield from _mappings(each)


def _fields(entry: MappingNode) -> dict[str, Node]:
    return {words.field_name(key.value): value for key, value in entry.value}


def _is_entry_of(entry: MappingNode, case: Case) -> bool:
    fields = _fields(entry)
    turns = fields["turns"].value[:1] if isinstance(fields.get("turns"), yaml.SequenceNode) else []
    prompts = [*turns, *(fields[key] for key in words.PROMPTS if key in fields)]
    names = [fields[key].value for key in words.KEYS if key in fields]
    named = not names or any(isinstance(name, str) and case.key.startswith(name) for name in names)
    return named and any(_ascii(case.prompt).endswith(_ascii(str(each.value))) for each in prompts)


def _ascii(text: str) -> bytes:
    """Return the text's ASCII characters, as JSON and YAML read other escapes differently."""
    return text.encode("ascii", "ignore")


def _splice(text: str, entry: MappingNode, value: str, in_tags: bool) -> _Splice:
    tags = _fields(entry).get("tags")
    key, written = "advisory", value
    if in_tags and isinstance(tags, MappingNode) and tags.value:
        entry, written = tags, f'"{value}"'
    elif in_tags:
        key, written = "tags", f'{{advisory: "{value}"}}'
    if isinstance(old := _fields(entry).get("advisory"), ScalarNode):
        quote = old.style if old.style in ("'", '"') else ""
        return old.start_mark.index, old.end_mark.index, f"{quote}{value}{quote}"
    # Before its last key, which leaves the line that names the case as it is.
    at = entry.value[-1][0].start_mark
    line_start = text.rfind("\n", 0, at.index) + 1
    new_line = "\r\n" if text[line_start - 2 : line_start] == "\r\n" else "\n"
    own_line = not entry.flow_style or not text[line_start : at.index].strip()
    gap = new_line + " " * (at.index - line_start) if own_line else " "
    pair = f'"{key}": {written},' if entry.flow_style else f"{key}: {written}"
    return at.index, at.index, pair + gap


def _in_table(text: str, case: Case, value: str) -> Iterator[_Splice]:
    """Yield an edit for each empty or yes-or-no cell in the rows that may be the case's."""
    opening = re.split(r'["|\n]', case.prompt)[0]
    for line in re.finditer(r"[^\r\n]+", text):
        if opening not in line[0]:
            continue
        for cell in re.finditer(r"(?<=[,;|\t])[^,;|\t]*", line[0]):
            if not cell[0].strip() or words.as_boolean(cell[0].strip('" ')) is not None:
                yield line.start() + cell.start(), line.start() + cell.end(), value
