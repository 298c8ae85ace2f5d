"""A SKILL.md as each agent program reads it. They differ most where the file is malformed."""

import codecs
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from skillgrid.formats.plain_yaml import ParsedYaml
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName
from skillgrid.kit.text import one_line

_NO_FRONTMATTER = "it finds no frontmatter at the very top"
_NO_DESCRIPTION = "it finds no description"
_FRONTMATTER = re.compile(r"(?ms)\A---[ \t]*\n(.*?)^---[ \t]*$")
# Three dashes end it anywhere, even in the middle of a description.
_CLAUDE_CODES_FRONTMATTER = re.compile(r"(?s)\A---[ \t]*\n(.*?)---")
_CLAUDE_CODE_QUOTES = re.compile(
    r"""(?m)^([A-Za-z_-]++:) ++(?!".*"$|'.*'$)((?=.*(?:[{}\[\]*&#!|>%@`]|: )).+)"""
)
_CODEX_QUOTES = re.compile(r"""(?m)^( *+[\w-]++:) ++(?!["'|>])((?=[\[{@`]|.*: ).+)""")
_LONGEST_FIRST_LINE = 100
_CODEXS_LONGEST_NAME = 64


@dataclass(frozen=True)
class Reading:
    name: str = ""
    """Empty if the folder's stands in for it."""
    description: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)
    flaw: str | None = None
    """Why the program leaves the skill out of its catalog, if it does."""

    def text(self, key: str) -> str:
        return _text(self.fields, key)


def _as_claude_code(data: bytes) -> Reading:
    """List every skill. With no description that can be read, take the body's first line."""
    body = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    fields = None
    if found := _CLAUDE_CODES_FRONTMATTER.match(body):
        block, body = found[1], body[found.end() :]
        spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), block)
        fields = _load(block) or _load(_quoted(_CLAUDE_CODE_QUOTES, spaced))
    fields = fields or {}
    return Reading(_text(fields, "name"), _text(fields, "description") or _first_line(body), fields)


def _as_codex(data: bytes) -> Reading:
    try:
        text = data.decode().replace("\r\n", "\n")
    except UnicodeDecodeError:
        return Reading(flaw="the file is not UTF-8")
    if text.startswith("\ufeff"):
        return Reading(flaw="the file starts with a byte-order mark")
    if not (found := _FRONTMATTER.match(text)):
        return Reading(flaw=_NO_FRONTMATTER)
    blocks = (found[1], _quoted(_CODEX_QUOTES, found[1]))
    fields = _load(blocks[0], strict=True) or _load(blocks[1], strict=True)
    if not fields:
        return Reading(flaw="the frontmatter is not valid YAML")
    name, description = one_line(_text(fields, "name")), one_line(_text(fields, "description"))
    if not description:
        return Reading(flaw=_NO_DESCRIPTION)
    if flaw := _mistyped_for_codex(fields, found[1]):
        return Reading(flaw=flaw)
    if len(name) > _CODEXS_LONGEST_NAME:
        return Reading(flaw=f"the name is over {_CODEXS_LONGEST_NAME} characters")
    return Reading(name, description, fields)


def _mistyped_for_codex(fields: Mapping[str, Any], block: str) -> str | None:
    metadata = fields.get("metadata")
    # It takes a key with nothing after it as an empty map, and refuses a null that is spelt out.
    if metadata is None and not re.search(r"(?m)^metadata:[ \t]*(?:~|null)", block):
        metadata = {}
    if not isinstance(metadata, dict):
        return "metadata is not a map"
    if isinstance(metadata.get("short-description"), list):
        return "metadata.short-description is a list"
    return "the name is a list" if isinstance(fields.get("name"), list) else None


def _as_gemini_cli(data: bytes) -> Reading:
    is_utf_16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf_16 else "utf-8-sig", "replace").replace("\r\n", "\n")
    if not (found := _FRONTMATTER.match(text)):
        return Reading(flaw=_NO_FRONTMATTER)
    fields = _load(found[1]) or {}
    if not all(isinstance(fields.get(key), str) for key in ("name", "description")):
        fields = _read_by_line(found[1])
    if "description" not in fields:
        return Reading(flaw=_NO_DESCRIPTION)
    if "name" not in fields:
        return Reading(flaw="it finds no name")
    name = re.sub(r'[:\\/<>*?"|]', "-", _text(fields, "name"))
    return Reading(name, _text(fields, "description"), fields)


READERS: Mapping[ProgramName, Callable[[bytes], Reading]] = {
    ProgramName.CLAUDE_CODE: _as_claude_code,
    ProgramName.CODEX: _as_codex,
    ProgramName.GEMINI_CLI: _as_gemini_cli,
}


def _text(fields: Mapping[str, Any], key: str) -> str:
    value = fields.get(key)
    return value.strip() if isinstance(value, str) else ""


def _load(block: str, *, strict: bool = False) -> dict[str, Any] | None:
    """Return the fields, if the block is YAML. A strict reader refuses a repeated key."""
    try:
        parsed = ParsedYaml(block)
        fields = parsed.value()
    except (yaml.YAMLError, ValueError, Invalid):
        return None
    if not isinstance(fields, dict) or (strict and parsed.repeated_keys()):
        return None
    return fields


def _quoted(entry: re.Pattern[str], block: str) -> str:
    """Put quotes around the values that a program suspects of breaking the YAML."""
    return entry.sub(lambda found: f"{found[1]} {json.dumps(found[2], ensure_ascii=False)}", block)


def _first_line(body: str) -> str:
    line = re.sub(r"\A#+\s+", "", body.strip().partition("\n")[0].strip()) or "Skill"
    return line if len(line) <= _LONGEST_FIRST_LINE else line[: _LONGEST_FIRST_LINE - 3] + "..."


def _read_by_line(block: str) -> dict[str, Any]:
    """Return the name and description as written. A description runs on to the next key."""
    lines_of: dict[str, list[str]] = {}
    open_value: list[str] | None = None
    for line in block.split("\n"):
        if found := re.match(r"(?i)\s*(name|description)\s*:(?:\s*+[>|][+-]?\s*$)?(.*)", line):
            key = found[1].lower()
            lines_of[key] = [found[2]]
            open_value = lines_of[key] if key == "description" else None
        elif re.match(r"\s*+(?:#|$)|[\w-]++\s*:", line):
            open_value = None
        elif open_value is not None:
            open_value.append(line)
    joined = {key: " ".join(map(str.strip, lines)).strip() for key, lines in lines_of.items()}
    return {key: re.sub(r"""\A(["'])(.*)\1\Z""", r"\2", text) for key, text in joined.items()}
