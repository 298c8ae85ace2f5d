"""The skills that `--competitor` names: stored ones, folders, and folders of them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from skillgrid.local.discovery import load_skills
from skillgrid.local.eval_files import LocalSkill

Competitor = LocalSkill | str
"""A skill on disk, or the id or slug of a stored one."""


def load_competitors(named: Sequence[str], warn: Callable[[str], None]) -> list[Competitor]:
    found = load_skills([Path(each) for each in named if Path(each).exists()], needs_evals=False)
    for warning in found.warnings:
        warn(warning)
    for broken in found.broken:
        warn(f"A broken competitor is left out. {broken.detail}")
    return [*found.in_catalog, *(each for each in named if not Path(each).exists())]


def competitors_for(
    own: LocalSkill, found: Sequence[Competitor], warn: Callable[[str], None]
) -> list[Competitor]:
    """Return those that can share a catalog with the skill, which holds each name once."""
    kept: list[Competitor] = []
    holders = {own.skill.folder_name: "the skill under test"}
    for each in found:
        if isinstance(each, str):
            if each in (own.skill.name, own.slug):
                warn(
                    f"The competitor {each} has the name of the skill under test, and is left out."
                )
            else:
                kept.append(each)
        elif each.skill.folder_name not in holders:
            holders[each.skill.folder_name] = str(each.path)
            kept.append(each)
        elif not _is_same(each, own):  # A folder may take in the skill itself.
            holder = holders[each.skill.folder_name]
            warn(f"The competitor {each.path} has the name of {holder}, and is left out.")
    return kept


def _is_same(one: LocalSkill, other: LocalSkill) -> bool:
    return one.skill.digest == other.skill.digest or one.path.samefile(other.path)
