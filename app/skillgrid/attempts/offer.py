"""The skills that one trial's model is offered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import Arm, SkillType


@dataclass(frozen=True)
class Offer:
    skill: Skill
    arm: Arm
    competitors: Sequence[Skill] = ()
    seed: str = ""
    """Sets the catalog's order."""
    context_tokens: int | None = None
    model: str = ""
    """The target's, as the user wrote it. Programs present skills by the model's name."""
    backwards: bool = False
    """Whether the seed's order is turned round."""

    @property
    def forced(self) -> Skill | None:
        """The skill that is loaded from the start, if there is one."""
        return self.skill if self.arm is Arm.FORCED and self.skill.type is SkillType.SKILL else None

    @property
    def attached(self) -> Skill | None:
        """The prompt or instruction that is attached, if there is one."""
        return self.skill if self.arm is Arm.FORCED and not self.forced else None

    @cached_property
    def listed(self) -> list[Skill]:
        """The catalog's skills. Competitors are in every arm, so arms differ in the skill alone."""
        skills = list(self.competitors)
        if self.arm is Arm.DISCOVER:
            skills.append(self.skill)
        return sorted(skills, key=self._place_of, reverse=self.backwards)

    def _place_of(self, skill: Skill) -> bytes:
        return sha256(f"{self.seed}/{skill.name}".encode()).digest()
