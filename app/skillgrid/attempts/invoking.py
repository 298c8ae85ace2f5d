"""The ways in which a user's own words load a skill, with no choice left to the model."""

import re
from collections.abc import Callable

from skillgrid.formats.skill import Skill

Invocation = Callable[[str, Skill], bool]


def by_slash(said: str, skill: Skill, *aliases: str) -> bool:
    """As in Claude Code: the message starts with `/name`."""
    if skill.document.text("user-invocable").lower() == "false":
        return False
    return any(re.match(rf"\s*/{re.escape(name)}(?!\S)", said) for name in (skill.name, *aliases))


def by_dollar(said: str, skill: Skill) -> bool:
    """As in Codex: the message has `$name` anywhere."""
    return re.search(rf"(?<![\w$])\${re.escape(skill.name)}(?![\w-])", said) is not None
