"""What a workspace starts with."""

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

_SKILL_FOLDER = re.compile(r"(?:\.(?:claude|agents|gemini|github)/)?skills/([^/]+)/")


def _skills_in(overlay: Mapping[str, bytes]) -> dict[str, Skill]:
    """The skills that an overlay holds in the usual places, by their folders."""
    found = {}
    mains = (path for path in overlay if path.endswith("/SKILL.md"))
    for folder in filter(
        None, (_SKILL_FOLDER.fullmatch(path[: -len("SKILL.md")]) for path in mains)
    ):
        files = {
            p.removeprefix(folder[0]): d for p, d in overlay.items() if p.startswith(folder[0])
        }
        with suppress(Invalid):  # It stays, as plain files.
            found[folder[0]] = read_skill(files, folder[1])
    return found


def lay_out(
    offer: Offer, case: Case, setup: Mapping[str, bytes], skill_location: SkillLocation
) -> tuple[Tree, Offer]:
    """The suite's overlay, the case's, the skills, then the case's files.

    The offer gains the overlays' own skills, which the one under test may depend on.
    """
    overlay = {**setup, **as_bytes(case.setup)}
    found, taken = _skills_in(overlay), {s.folder_name for s in (offer.skill, *offer.competitors)}
    # An overlay's copy of the skill under test would spoil the baseline, and every other version.
    stale = tuple(folder for folder, skill in found.items() if skill.folder_name in taken)
    dependencies = {s.folder_name: s for s in found.values() if s.folder_name not in taken}
    offer = replace(offer, competitors=[*offer.competitors, *dependencies.values()])
    shelved = offer.arm is not Arm.BASELINE and offer.skill.type is SkillType.SKILL
    skills = [*offer.competitors, *[offer.skill] * shelved]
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
