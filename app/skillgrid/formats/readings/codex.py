"""How Codex reads a SKILL.md, and the policy beside it."""

import json
import re
from dataclasses import replace
from typing import Any

import yaml

from skillgrid.formats.readings.reading import Flaw, Reading, Setting, is_utf_8
from skillgrid.formats.readings.typed_yaml import (
    entries_of,
    fields_of,
    parse_map,
    repeated_in,
    value_of,
)
from skillgrid.kit.text import one_line, storable

POLICY_FILE = "agents/openai.yaml"
LONGEST_NAME = 64
LONGEST_OUTPUT_BYTES = 40_000
"""Of a command, such as the one by which the model reads a skill. More loses its middle."""

_KEYS = frozenset({"name", "description", "metadata"})
_SHORT_DESCRIPTION = "short-description"
_ENTRY = re.compile(r"([^:]+:)\s+(\S.*)")
_COMMENT = re.compile(r"(?:\A|\s)#")
_IMPLICIT_KEY = "allow_implicit_invocation"
_PRODUCTS = frozenset({"atlas", "chatgpt", "codex"})


def read(data: bytes, policy: bytes | None = None) -> Reading:
    if not is_utf_8(data):
        return Reading(flaw=Flaw.NOT_UTF_8)
    text = data.decode()
    if text.startswith("\ufeff"):
        return Reading(flaw=Flaw.BYTE_ORDER_MARK)
    if (lines := _frontmatter_lines(text)) is None:
        return Reading(flaw=Flaw.NO_FRONTMATTER)
    reading = _read_block(lines)
    if reading.flaw not in (None, Flaw.NO_DESCRIPTION, Flaw.LONG_NAME):
        mended = _read_block(_quoted(lines))
        if not mended.flaw or reading.flaw is Flaw.INVALID_YAML:
            reading = replace(mended, passed_over=reading.flaw)
    return replace(reading, hidden_by=_hiding_setting(policy) if policy else None)


def _frontmatter_lines(text: str) -> list[str] | None:
    """A fence may have any space around it."""
    first, *rest = text.split("\n")
    end = next((number for number, line in enumerate(rest) if line.strip() == "---"), None)
    if first.strip() != "---" or not end:
        return None
    return [line.removesuffix("\r") for line in rest[:end]]


def _read_block(lines: list[str]) -> Reading:
    if (tree := parse_map("\n".join(lines))) is None:
        return Reading(flaw=Flaw.INVALID_YAML)
    if flaw := _flaw_of_shape(tree):
        return Reading(flaw=flaw)
    nodes = dict(entries_of(tree))
    name, description = _text(nodes.get("name")), _text(nodes.get("description"))
    if not description:
        return Reading(flaw=Flaw.NO_DESCRIPTION)
    if len(name) > LONGEST_NAME:
        return Reading(flaw=Flaw.LONG_NAME)
    return Reading(name, description, fields_of(tree))


def _flaw_of_shape(tree: yaml.MappingNode) -> Flaw | None:
    """It checks only the keys that it reads."""
    nodes = dict(entries_of(tree))
    if len(entries_of(tree)) < len(tree.value):  # A key is a list or a map.
        return Flaw.INVALID_YAML
    if not _KEYS.isdisjoint(repeated_in(tree)):
        return Flaw.REPEATED_KEY
    if isinstance(nodes.get("name"), yaml.CollectionNode):
        return Flaw.NAME_NOT_TEXT
    if isinstance(nodes.get("description"), yaml.CollectionNode):
        return Flaw.DESCRIPTION_NOT_TEXT
    metadata = nodes.get("metadata")
    if isinstance(metadata, yaml.MappingNode):
        if _SHORT_DESCRIPTION in repeated_in(metadata):
            return Flaw.REPEATED_KEY
        if isinstance(dict(entries_of(metadata)).get(_SHORT_DESCRIPTION), yaml.CollectionNode):
            return Flaw.SHORT_DESCRIPTION_NOT_TEXT
    # It takes a key with nothing after it as an empty map, and refuses a null that is spelt out.
    elif metadata is not None and (metadata.value or value_of(metadata) is not None):
        return Flaw.METADATA_NOT_MAP
    return None


def _text(node: yaml.Node | None) -> str:
    """Return a scalar as it was written, even if it could be a number."""
    return "" if node is None or value_of(node) is None else storable(one_line(node.value))


def _quoted(lines: list[str]) -> list[str]:
    """Put quotes around the values that break the YAML, but for lines in a `|` or `>` block."""
    mended = []
    block_indent = None
    for line in lines:
        indent = len(line) - len(line.lstrip(" "))
        if block_indent is not None and (indent > block_indent or not line.strip()):
            mended.append(line)
            continue
        found = _ENTRY.fullmatch(line)
        value = _COMMENT.split(found[2], maxsplit=1)[0].rstrip() if found else ""
        block_indent = indent if value.startswith(("|", ">")) else None
        if found and _breaks_yaml(value):
            line = f"{found[1]} {json.dumps(value, ensure_ascii=False)}"
        mended.append(line)
    return mended


def _breaks_yaml(value: str) -> bool:
    if value.startswith(("|", ">", "'", '"')):
        return False
    if re.search(r":\s", value):
        return True
    return value.startswith(("[", "{", "@", "`")) and parse_map(f"key: {value}") is None


def _hiding_setting(data: bytes) -> Setting | None:
    """It ignores the whole file if any part that it knows is malformed."""
    tree = parse_map(data.decode("utf-8-sig")) if is_utf_8(data) else None
    fields = fields_of(tree) if tree else {}
    policy = fields.get("policy")
    if not (isinstance(policy, dict) and _is_well_formed(fields)):
        return None
    products = [each.lower() for each in policy.get("products") or []]
    if products and "codex" not in products:
        phrase = f"policy.products in {POLICY_FILE}, which lacks codex"
        return Setting("products", phrase, POLICY_FILE)
    if policy.get(_IMPLICIT_KEY) is False:
        phrase = f"policy.{_IMPLICIT_KEY}: false in {POLICY_FILE}"
        return Setting(_IMPLICIT_KEY, phrase, POLICY_FILE)
    return None


def _is_well_formed(fields: dict[str, Any]) -> bool:
    policy, interface = fields["policy"], fields.get("interface") or {}
    products = policy.get("products") or []
    return (
        isinstance(policy.get(_IMPLICIT_KEY), bool | None)
        and isinstance(products, list)
        and all(str(each).lower() in _PRODUCTS for each in products)
        and isinstance(fields.get("dependencies"), dict | None)
        and isinstance(interface, dict)
        and not any(isinstance(value, list | dict) for value in interface.values())
    )
