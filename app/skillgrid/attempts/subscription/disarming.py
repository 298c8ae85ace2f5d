"""Keeping from a program whatever in a suite or a skill could widen its permissions or run code."""

import re
import unicodedata
from collections.abc import Mapping

from skillgrid.attempts.subscription.frontmatter import with_keys_renamed
from skillgrid.attempts.workspace.schemas import Node

_PROGRAM_FOLDERS = frozenset({".claude", ".codex", ".gemini", ".agents"})
_NEVER_GIVEN = frozenset({".git", ".mcp.json", ".claude-plugin", ".codex-plugin"})
_INSTRUCTIONS = re.compile(r"\.claude/(?:claude\.md|rules(?:/.*)?)")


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
            if (data := with_keys_renamed(node.data)) is None:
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
