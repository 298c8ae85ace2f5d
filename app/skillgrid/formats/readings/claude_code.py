"""How Claude Code reads a SKILL.md, and what it lists of it."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import yaml

from skillgrid.formats.readings.reading import Flaw, Reading, Setting, is_utf_8
from skillgrid.formats.readings.typed_yaml import (
    as_javascript_text,
    fields_of,
    for_javascript,
    parse_map,
)

LARGEST_FILE_BYTES = 1_000_000
LONGEST_LISTING = 1536
"""The most characters of a description and its `when_to_use`."""
USERS_ONLY_KEY = "disable-model-invocation"

_LONGEST_FIRST_LINE = 100
_RESERVED_NAMESPACE = "anthropic-skills"
# A skill takes the place of any other built-in one with its name.
_RESERVED_NAMES = (_RESERVED_NAMESPACE, "claude-api", "workflow-authoring")
_RESERVED_FOLDERS = (*_RESERVED_NAMES, "synced")
# Three dashes end it anywhere, even in the middle of a description.
_FRONTMATTER = re.compile(r"(?s)---(?:[^\S\x85\n]|\ufeff)*+\n(.*?)---")
_ENTRY = re.compile(r"([A-Za-z_-]++:)\s++(.+)")
_QUOTED = re.compile(r"""(["']).*\1(?:\s+#.*)?""")
_MAY_BREAK_YAML = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
# In a file with CRLF, a value such as these makes it give up the second try.
_NOT_QUOTED_WITH_CRLF = re.compile(r"\A(?:[!&|]|\[.*[^\]]\Z|\{.*\}\Z)| #")
# Its parser takes these as part of a value, and the catalog has a space for each.
_UNPRINTABLE = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def read(data: bytes, folder_name: str = "") -> Reading:
    """It lists nearly every skill. For a description that it cannot read, it takes a first line."""
    reading = _read_text(data.decode("utf-8-sig", "replace"))
    if not is_utf_8(data):
        reading = replace(reading, passed_over=Flaw.NOT_UTF_8)
    if len(data) > LARGEST_FILE_BYTES:
        return replace(reading, flaw=Flaw.TOO_LARGE)
    name = reading.name.lower()
    is_reserved = name in _RESERVED_NAMES or name.startswith(f"{_RESERVED_NAMESPACE}:")
    if is_reserved or folder_name.lower() in _RESERVED_FOLDERS:
        return replace(reading, flaw=Flaw.RESERVED_NAME)
    return replace(reading, hidden_by=_hiding_setting(reading))


def listing_of(reading: Reading) -> str:
    """Return the text beside the skill's name in the catalog, before it is cut."""
    text = " - ".join(filter(None, [reading.description, reading.text("when_to_use")]))
    return re.sub(r"[\x00-\x1f]+", " ", text).replace("<", "&lt;").replace(">", "&gt;")


def is_for_users_only(reading: Reading) -> bool:
    is_list = isinstance(reading.fields.get(USERS_ONLY_KEY), list)
    return not is_list and reading.text(USERS_ONLY_KEY).lower() in ("true", "yes", "on", "1")


def path_patterns(reading: Reading) -> list[str]:
    """Return the files that the skill waits for. With none, it is listed from the start."""
    texts = _strings_in(reading.fields.get("paths"))
    found = (each for text in texts for each in re.findall(r"(?:\{[^{}]*\}|[^,])+", text))
    patterns = [each.strip().removesuffix("/**") for each in found]
    return [] if set(patterns) <= {"**", ""} else list(filter(None, patterns))


def possible_keys(data: bytes) -> set[str]:
    """Return every key that it could read, even of a frontmatter that it seems to refuse."""
    found = _FRONTMATTER.match(data.decode("utf-8-sig", "replace"))
    trees = map(parse_map, _two_tries(found[1]) if found else ())
    return {key for tree in trees if tree for key in fields_of(tree)}


def unindented_line(text: str) -> int | None:
    """Return the number of the line for which a file has the flaw `UNINDENTED`."""
    found = _FRONTMATTER.match(text)
    tree = parse_map(found[1]) if found else None
    if not (found and tree and (line := _first_unindented(tree, found[1]))):
        return None
    return text.count("\n", 0, found.start(1)) + line + 1


def _strings_in(value: Any) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _strings_in(item)]
    return [value] if isinstance(value, str) else []


def _hiding_setting(reading: Reading) -> Setting | None:
    if is_for_users_only(reading):
        return Setting(USERS_ONLY_KEY, f"{USERS_ONLY_KEY}: true")
    if path_patterns(reading):
        return Setting("paths", "paths, until the model opens a file that matches")
    return None


def _read_text(text: str) -> Reading:
    if not (found := _FRONTMATTER.match(text)):
        return _described_by_body(text, {}, Flaw.NO_FRONTMATTER)
    fields, passed_over = _load(found[1])
    if found[1].rpartition("\n")[2]:
        passed_over = Flaw.DASHES
    description = fields.get("description")
    if isinstance(description, list | dict):
        return _described_by_body(text[found.end() :], fields, Flaw.DESCRIPTION_NOT_TEXT)
    if not (description := as_javascript_text(description).strip()):
        return _described_by_body(text[found.end() :], fields, passed_over or Flaw.NO_DESCRIPTION)
    return Reading(_name_in(fields), description, fields, passed_over=passed_over)


def _described_by_body(body: str, fields: Mapping[str, Any], cause: Flaw) -> Reading:
    line = re.sub(r"\A#+\s+", "", body.strip().partition("\n")[0].strip()) or "Skill"
    if len(line) > _LONGEST_FIRST_LINE:
        line = line[: _LONGEST_FIRST_LINE - 3] + "..."
    return Reading(_name_in(fields), line, fields, passed_over=cause, has_stand_in=True)


def _name_in(fields: Mapping[str, Any]) -> str:
    return as_javascript_text(fields.get("name")).strip()


def _load(block: str) -> tuple[dict[str, Any], Flaw | None]:
    """Return the fields, and what was wrong if it took a second try or neither would do."""
    as_written, mended = _two_tries(block)
    tree = parse_map(as_written)
    if tree and not _first_unindented(tree, as_written):
        return fields_of(tree), None
    flaw = Flaw.UNINDENTED if tree else Flaw.INVALID_YAML
    risky = filter(None, map(_risky_entry, as_written.split("\n")))
    if "\r\n" in block and any(_NOT_QUOTED_WITH_CRLF.search(value) for _, value in risky):
        return {}, flaw
    tree = parse_map(mended)
    if tree and not _first_unindented(tree, mended):
        return fields_of(tree), flaw
    return {}, flaw if block.strip() else None


def _two_tries(block: str) -> tuple[str, str]:
    """Return the block as it is, and with its risky values quoted and spaces for its tabs."""
    block = for_javascript(_UNPRINTABLE.sub(" ", block))
    lines = []
    for line in block.split("\n"):
        if entry := _risky_entry(line):
            line = f"{entry[0]} {json.dumps(entry[1], ensure_ascii=False)}"
        lines.append(re.sub(r"\A\t+", lambda tabs: "  " * len(tabs[0]), line))
    return block, "\n".join(lines)


def _risky_entry(line: str) -> tuple[str, str] | None:
    """Return the key and value, if the second try puts quotes around the value."""
    found = _ENTRY.fullmatch(line)
    if not found or _QUOTED.fullmatch(found[2]) or not _MAY_BREAK_YAML.search(found[2]):
        return None
    is_list = found[2].startswith("[") and found[2].endswith("]") and parse_map(line)
    return None if is_list else (found[1], found[2])


def _first_unindented(tree: yaml.MappingNode, block: str) -> int | None:
    """Return the line, from 0, where a quoted or bracketed value goes on under its key or dash.

    YAML forbids that, though PyYAML and the other programs let it pass.
    """
    lines = re.split(r"[\r\n]", block)
    for column, value in _values_in_blocks(tree):
        is_bracketed = isinstance(value, yaml.CollectionNode) and value.flow_style
        is_quoted = isinstance(value, yaml.ScalarNode) and value.style in ("'", '"')
        if not (is_bracketed or is_quoted):
            continue
        second = value.start_mark.line + 1
        for number, line in enumerate(lines[second : value.end_mark.line + 1], second):
            text = line.lstrip(" ")
            is_exempt = not text.strip() or (is_bracketed and text.startswith(("]", "}", "#")))
            if len(line) - len(text) <= column and not is_exempt:
                return number
    return None


def _values_in_blocks(node: yaml.Node) -> Iterator[tuple[int, yaml.Node]]:
    """Yield each value outside brackets, with the column of its key or dash."""
    if not isinstance(node, yaml.CollectionNode) or node.flow_style:
        return
    is_map = isinstance(node, yaml.MappingNode)
    for value in [value for _, value in node.value] if is_map else node.value:
        yield node.start_mark.column, value
        yield from _values_in_blocks(value)
