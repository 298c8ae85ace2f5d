"""YAML 1.2 with its types, as the programs' parsers have it, and the marks that they differ on."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from skillgrid.formats.plain_yaml import PARSER, ParsedYaml
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import duplicates, storable

_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"0x[0-9a-fA-F]{1,12}|0o[0-7]{1,12}")
_STANDARD_TAG = "tag:yaml.org,2002:"
_ESCAPED_PAIR = re.compile(r"(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}")
_IN_DOUBLE_QUOTES = re.compile(r'''(?m)(?<=: )"(?:[^"\\\n]|\\.)*+"''')


def parse_map(text: str) -> yaml.MappingNode | None:
    """Return the tree of a text that is one YAML map, or else None."""
    try:
        ParsedYaml(text)  # It refuses bombs, which the walks below would not come back from.
        node = yaml.compose(text, PARSER)
    except (yaml.YAMLError, ValueError, Invalid):
        return None
    return node if isinstance(node, yaml.MappingNode) else None


def for_javascript(text: str) -> str:
    """Rewrite what JavaScript's parsers take and PyYAML does not.

    That is a blank line with a tab in it, and an emoji that is escaped as in JSON.
    """

    def joined(value: re.Match[str]) -> str:
        return _ESCAPED_PAIR.sub(lambda pair: json.loads(f'"{pair[0].lower()}"'), value[0])

    text = re.sub(r"(?m)^[ \t]++$", "", text.replace("\r\n", "\n"))
    return _IN_DOUBLE_QUOTES.sub(joined, text)


def value_of(node: yaml.Node) -> Any:
    if isinstance(node, yaml.MappingNode):
        return fields_of(node)
    if isinstance(node, yaml.SequenceNode):
        return [value_of(item) for item in node.value]
    text = node.value
    if not is_plain(node):
        return storable(text)
    if text in _NULLS:
        return None
    if _DECIMAL.fullmatch(text):
        return float(text)
    if _OTHER_BASE.fullmatch(text):
        return float(int(text, 0))
    return _BOOLEANS.get(text, text)


def fields_of(node: yaml.MappingNode) -> dict[str, Any]:
    """Return a map's values, with those that `<<` merges in. Of a repeated key, the last."""
    fields = {key: value_of(value) for key, value in entries_of(node)}
    merged = fields.pop("<<", None)
    return merged | fields if isinstance(merged, dict) else fields


def entries_of(node: yaml.MappingNode) -> list[tuple[str, yaml.Node]]:
    return [(key.value, value) for key, value in node.value if isinstance(key, yaml.ScalarNode)]


def repeated_in(node: yaml.MappingNode) -> list[str]:
    return duplicates(key for key, _ in entries_of(node))


def walk(node: yaml.Node) -> Iterator[yaml.Node]:
    yield node
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from walk(key)
            yield from walk(value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from walk(item)


def is_plain(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style


def has_own_tag(node: yaml.Node) -> bool:
    return not node.tag.startswith(_STANDARD_TAG)


def as_javascript_text(value: Any) -> str:
    """Return what a program in JavaScript makes of a value where it expects text."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return repr(value).removesuffix(".0")
        case list():
            return ",".join(map(as_javascript_text, value))
        case dict():
            return "[object Object]"
    return str(value)
