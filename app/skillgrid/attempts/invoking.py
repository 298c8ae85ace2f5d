"""The ways in which a user's own words load a skill, with no choice left to the model."""

import re
from collections.abc import Callable

from skillgrid.formats.skill import Skill

Invocation = Callable[[str, Skill], bool]


def by_slash(said: str, skill: Skill) -> bool:
    """As in Claude Code: the message starts with `/name`."""
    if skill.document.text("user-invocable").lower() == "false":
        return False
    return re.match(rf"\s*/{re.escape(skill.name)}(?!\S)", said) is not None


def by_dollar(said: str, skill: Skill) -> bool:
    """As in Codex: the message has `$name` anywhere."""
    return re.search(rf"(?<![\w$])\${re.escape(skill.name)}(?![\w-])", said) is not None
