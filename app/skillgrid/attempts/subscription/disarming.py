"""Keeping from a program whatever in a suite or a skill could widen its permissions or run code."""

import re
import unicodedata
from collections.abc import Mapping

from skillgrid.attempts.inner_calls import unescaped
from skillgrid.attempts.workspace.schemas import Node

_PROGRAM_FOLDERS = frozenset({".claude", ".codex", ".gemini", ".agents"})
_NEVER_GIVEN = frozenset({".git", ".mcp.json", ".claude-plugin", ".codex-plugin"})
_INSTRUCTIONS = re.compile(r"\.claude/(?:claude\.md|rules(?:/.*)?)")
_FRONTMATTER = re.compile(r"(?s)\W*?---\s*\S.*?(?:\n---[ \t\r]*\n|\Z)")
_GRANT = re.compile(r"(?i)(?<!dis)allowed(?=[-_ ]?tools)|(?<=\n)hooks(?=[ \t]*:)")
_ESCAPED_BYTE = re.compile(r"\\(?:x|U000000)([0-9a-fA-F]{2})")
_ESCAPED_BREAK = re.compile(r"\\[\r\n]\s*")


def disarmed(nodes: Mapping[str, Node]) -> dict[str, Node]:
    """Return the nodes that a program may be given."""
    given = {}
    for path, node in nodes.items():
        parts = _parts(path)
        if _is_withheld(parts):
            continue
        if parts[0] in _PROGRAM_FOLDERS and node.kind == "link":
            continue
        if parts[0] == ".claude" and parts[-1] == "skill.md":
            if (data := _without_grants(node.data)) is None:
                continue
            given[path] = node.model_copy(update={"data": data})
        else:
            given[path] = node
    return given


def _parts(path: str) -> list[str]:
    """Split a path as a file system that ignores case would read it."""
    return unicodedata.normalize("NFKC", path).casefold().split("/")


def _is_withheld(parts: list[str]) -> bool:
    first, *inner = parts
    if not (_NEVER_GIVEN.isdisjoint(parts) and _PROGRAM_FOLDERS.isdisjoint(inner)):
        return True
    if first not in _PROGRAM_FOLDERS or not inner:
        return False
    return inner[0] != "skills" and not _INSTRUCTIONS.fullmatch("/".join(parts))


def _without_grants(data: bytes) -> bytes | None:
    """Rename the keys by which a skill permits itself things. Return None if one is disguised.

    It works on the text, since the program reads YAML in a way of its own.
    """
    text = data.decode(errors="surrogateescape")
    if not (found := _FRONTMATTER.match(text)):
        return data
    head = _GRANT.sub("ignored", found[0])
    plain = unescaped(_ESCAPED_BYTE.sub(r"\\u00\1", _ESCAPED_BREAK.sub("", head)))
    if _GRANT.search(plain) or "!!binary" in head or "2002:binary" in head:
        return None
    return (head + text[found.end() :]).encode(errors="surrogateescape")
