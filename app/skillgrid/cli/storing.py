"""Putting what is on disk on the server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from skillgrid.cli.api import Api
from skillgrid.cli.eval_files import EvalFile, load_skill
from skillgrid.formats.file_map import from_bytes
from skillgrid.formats.skill import Skill
from skillgrid.skills.schemas import StoredSkill, Version
from skillgrid.suites.schemas import Suite, SuiteSummary


def as_source(skill: Skill) -> Any:
    files = {path: from_bytes(data) for path, data in skill.files.items()}
    return to_jsonable_python({"files": files, "name": skill.name})


def store_skill(api: Api, skill: Skill) -> StoredSkill:
    return api.post("/v1/skills", StoredSkill, as_source(skill))


def make_current(api: Api, skill: Skill) -> StoredSkill | None:
    """If the server has these very files as a version. Otherwise nothing is stored."""
    for stored in api.items("/v1/skills", StoredSkill, slug=skill.name):
        versions = api.items(f"/v1/skills/{stored.id}/versions", Version)
        if any(version.digest == skill.digest for version in versions):
            return store_skill(api, skill)
    return None


def find_competitors(named: Sequence[str] | None, own: Skill) -> list[Skill | str]:
    """Each is a skill on disk, or the name of a stored one. `skills/*` may take in `own` too."""
    found = [load_skill(Path(each)).skill if Path(each).exists() else each for each in named or []]
    return [each for each in found if getattr(each, "name", each) != own.name]


def store_competitors(api: Api, named: Sequence[str] | None, own: Skill) -> list[str]:
    found = find_competitors(named, own)
    return [each if isinstance(each, str) else store_skill(api, each).id for each in found]


def keep_suite(api: Api, skill: StoredSkill, file: EvalFile) -> Suite:
    suites = f"/v1/skills/{skill.id}/suites"
    named = (suite for suite in api.items(suites, SuiteSummary) if suite.name == file.suite_name)
    suite = next(named, None) or api.post(suites, SuiteSummary, {"name": file.suite_name})
    body = to_jsonable_python({"cases": file.cases, "setup": file.setup, "from_file": True})
    return api.post(f"/v1/suites/{suite.id}", Suite, body, method="PATCH")
