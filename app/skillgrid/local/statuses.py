"""Asking the server where the skills on disk stand."""

from collections.abc import Sequence

from skillgrid.client import Client
from skillgrid.kit.text import storable
from skillgrid.local.eval_files import LocalSkill
from skillgrid.status.describing import describe_skill, describe_suite
from skillgrid.status.schemas import (
    MOST_SKILLS,
    SkillOnDisk,
    SkillStatus,
    StatusRequest,
)


def statuses_of(api: Client, skills: Sequence[LocalSkill]) -> list[SkillStatus]:
    """Return a row for each skill, in order. Nothing is stored."""
    rows = []
    for start in range(0, len(skills), MOST_SKILLS):
        request = StatusRequest(skills=list(map(_described, skills[start : start + MOST_SKILLS])))
        rows += api.report_status(request)
    return rows


def _described(local: LocalSkill) -> SkillOnDisk:
    suites = [
        describe_suite(
            storable(file.suite_name), file.read.cases, file.read.setup, local.skill.name
        )
        for file in local.evals
    ]
    return describe_skill(local.skill, storable(local.slug), suites, storable(str(local.path)))
