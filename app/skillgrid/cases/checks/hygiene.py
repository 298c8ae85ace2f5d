"""The checks on the skill's own files, which need no model."""

import asyncio
from typing import Literal

from skillgrid.cases.checks.base import AttemptView, BaseCheck, Evaluation
from skillgrid.formats.lint import certainly_dead
from skillgrid.formats.references import orphan_files
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import SkillType
from skillgrid.llm.faults import CallFailed, FaultCode


class Hygiene(BaseCheck):
    """Of the skill's own files: every reference leads somewhere, or every file is referred to."""

    type: Literal["valid-refs", "orphan-files"]

    needs_answer = False
    reads_skill = True

    @property
    def statement(self) -> str:
        return "No reference is dead" if self.type == "valid-refs" else "No file is an orphan"

    async def evaluate(self, context: AttemptView) -> Evaluation:
        find_flaws = _dead_references if self.type == "valid-refs" else _orphans
        flaws = await asyncio.to_thread(find_flaws, context.skill)
        return Evaluation.of(not flaws, " ".join(flaws) or "None found.")


def _dead_references(skill: Skill) -> list[str]:
    dead = [str(finding) for finding in certainly_dead(skill)]
    if dead and skill.type is not SkillType.SKILL and not skill.resources:
        detail = f"It refers to files beside it, which were not stored with it. {dead[0]}"
        raise CallFailed(FaultCode.CHECK_UNRUNNABLE, detail)
    return dead


def _orphans(skill: Skill) -> list[str]:
    return [f"Nothing refers to {path}." for path in orphan_files(skill)]
