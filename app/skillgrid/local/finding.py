"""Finding what is stored, from how a user names it."""

from pathlib import Path

from skillgrid.client import Client
from skillgrid.kit.problems import NotFound
from skillgrid.local.eval_files import open_local
from skillgrid.skills.schemas import StoredSkill
from skillgrid.suites.schemas import SuiteSummary


def skill_id(api: Client, named: str) -> str:
    for skill in api.items("/v1/skills", StoredSkill):
        if named in (skill.id, skill.slug):
            return skill.id
    if (path := Path(named)).exists():
        own = open_local(path).skill
        for skill in api.items("/v1/skills", StoredSkill, slug=own.name):
            if skill.type is own.type:
                return skill.id
    raise NotFound("skill", named)


def suites_of(api: Client, skill: str, named: str | None) -> list[SuiteSummary]:
    suites = [
        each
        for each in api.items(f"/v1/skills/{skill_id(api, skill)}/suites", SuiteSummary)
        if named is None or each.name in (named, Path(named).name, Path(named).stem)
    ]
    if not suites:
        raise NotFound("suite", named or f"of {skill}")
    return suites
