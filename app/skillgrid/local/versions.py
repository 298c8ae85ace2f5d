"""A stored skill's versions, and its place on disk, from how a user names it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillgrid.client import Client
from skillgrid.formats.archive import unpack
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import SkillType
from skillgrid.kit.text import listed
from skillgrid.local.discovery import load_skills
from skillgrid.local.finding import stored_skills
from skillgrid.local.skill_place import SkillPlace, read_place
from skillgrid.skills.schemas import StoredSkill, Version
from skillgrid.suites.schemas import Suite, SuiteSummary

_MOST_NAMED = 10


@dataclass(frozen=True)
class Download:
    stored: StoredSkill
    version: int
    versions: list[Version]
    """All the skill's, newest first."""
    archive: bytes

    @cached_property
    def skill(self) -> Skill:
        return read_skill(unpack(self.archive).files, self.stored.name)


def find_one_skill(api: Client, named: str) -> tuple[StoredSkill, Path | None]:
    """Return the stored skill, and its path if what the user named is where it lies."""
    stored, *others = found = stored_skills(api, named)
    if others:
        slugs = listed(sorted(each.slug for each in found), _MOST_NAMED)
        raise Invalid("invalid_request", f"{named} has several skills. Name one: {slugs}.")
    return stored, _path_under(Path(named), stored)


def _path_under(path: Path, stored: StoredSkill) -> Path | None:
    with suppress(Invalid):
        for local in load_skills([path], needs_evals=False).skills:
            if (local.slug, local.skill.type) == (stored.slug, stored.type):
                return local.path
    return None


def usual_path(download: Download) -> Path:
    """Return where a skill goes that was named with no path: in the working folder."""
    skill = download.skill
    if skill.type is not SkillType.SKILL and not skill.resources:
        return Path(skill.main_path)
    if Path(skill.main_path).exists() and (here := _path_under(Path(), download.stored)):
        return here
    return Path(skill.folder_name)


def list_versions(api: Client, stored: StoredSkill) -> list[Version]:
    return list(api.items(f"/v1/skills/{stored.id}/versions", Version))


def download_version(api: Client, stored: StoredSkill, number: int | None) -> Download:
    """Fetch a version, by default the current one."""
    number = number or stored.version
    archive = api.download_version(stored.id, number)
    return Download(stored, number, list_versions(api, stored), archive)


def place_for(api: Client, download: Download, path: Path) -> SkillPlace:
    eval_sources = eval_sources_of(api, download.stored)
    return read_place(path, download.skill, download.versions, eval_sources)


def eval_sources_of(api: Client, stored: StoredSkill) -> set[str]:
    """Return the paths that the skill's suites came from."""
    summaries = api.items(f"/v1/skills/{stored.id}/suites", SuiteSummary)
    suites = [api.get(f"/v1/suites/{each.id}", Suite) for each in summaries]
    return {suite.source_path for suite in suites if suite.source_path}
