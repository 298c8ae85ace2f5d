"""The files that a workspace starts with."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from skillgrid.attempts.offer import Offer
from skillgrid.attempts.skill_location import SkillLocation
from skillgrid.attempts.workspace.tree import Tree
from skillgrid.cases.case import Case
from skillgrid.formats.file_map import as_bytes
from skillgrid.formats.skill import Skill, read_skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import Arm, SkillType

_SKILL_FILE = re.compile(
    r"(?P<folder>(?:\.(?:claude|agents|gemini|github)/)?skills/(?P<name>[^/]+)/)SKILL\.md"
)


def _skills_in(overlay: Mapping[str, bytes]) -> dict[str, Skill]:
    """Return the skills that an overlay holds in the usual places, by their folders."""
    skills = {}
    for main_path in overlay:
        if found := _SKILL_FILE.fullmatch(main_path):
            folder = found["folder"]
            files = {
                path.removeprefix(folder): data
                for path, data in overlay.items()
                if path.startswith(folder)
            }
            with suppress(Invalid):  # It stays, as plain files.
                skills[folder] = read_skill(files, found["name"])
    return skills


def lay_out(
    offer: Offer, case: Case, setup: Mapping[str, bytes], skill_location: SkillLocation
) -> tuple[Tree, Offer]:
    """Build a workspace from the suite's overlay, the case's, the skills, then the case's files.

    The offer gains the overlays' own skills, which the one under test may depend on.
    """
    overlay = {**setup, **as_bytes(case.setup)}
    found = _skills_in(overlay)
    taken = {s.folder_name for s in (offer.skill, *offer.competitors)}
    # An overlay's copy of the skill under test would spoil the baseline, and every other version.
    stale = tuple(folder for folder, skill in found.items() if skill.folder_name in taken)
    dependencies = {s.folder_name: s for s in found.values() if s.folder_name not in taken}
    offer = replace(offer, competitors=[*offer.competitors, *dependencies.values()])
    skills = list(offer.competitors)
    if offer.arm is not Arm.BASELINE and offer.skill.type is SkillType.SKILL:
        skills.append(offer.skill)
    layers = [
        {path: data for path, data in overlay.items() if not path.startswith(stale)},
        {
            skill_location.path(skill, file): data
            for skill in skills
            for file, data in skill.files.items()
        },
        as_bytes(case.files),
    ]
    return Tree(layers), offer
