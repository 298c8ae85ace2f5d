"""What, besides the skill, can change an outcome."""

from collections.abc import Collection
from typing import NamedTuple

from skillgrid.scoring.schemas import Cause

_NAMES = {Cause.PROMPTS: "Skillgrid's own prompts", Cause.RULES: "Skillgrid's rules of grading"}


class Conditions(NamedTuple):
    """All that a cell's outcome rests on, but for its case and the skill. Each is a `Cause`."""

    model: str = ""
    client: str = ""
    judge: str = ""
    settings: str = ""
    competitors: str = ""
    prompts: tuple[tuple[str, int | None], ...] = ()
    """The version of each that it uses."""
    rules: int = 0

    def differences(self, other: "Conditions") -> list[Cause]:
        # A prompt that only one side uses comes with another cause, and has not itself changed.
        versions = dict(other.prompts)
        reworded = any(versions.get(name, own) != own for name, own in self.prompts)
        sides = zip(self._fields, self, other, strict=True)
        causes = [Cause(name) for name, mine, theirs in sides if mine != theirs]
        return [cause for cause in causes if reworded or cause is not Cause.PROMPTS]


def named(causes: Collection[Cause]) -> str:
    *rest, last = (_NAMES.get(cause, f"the {cause}") for cause in causes)
    return f"{', '.join(rest)} and {last}" if rest else last


def attribution(causes: Collection[Cause]) -> str:
    """Say what a change between two runs can be put down to."""
    others = [cause for cause in causes if cause is not Cause.SKILL]
    if Cause.SKILL in causes and others:
        return f"Besides the skill, {named(others)} changed, so a change may not be the skill's."
    if others:
        return f"The skill is the same. Only {named(others)} changed."
    if causes:
        return "Only the skill changed."
    return "The skill and its conditions are the same, so a change is noise, or the provider's."
