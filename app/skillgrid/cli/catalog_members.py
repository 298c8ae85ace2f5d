"""From folders on disk to the stored skills that share one catalog."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from skillgrid.cli.terminal import warn
from skillgrid.client import Client
from skillgrid.eval_formats.source import read_field_map
from skillgrid.jobs.schemas import MOST_CATALOG_SKILLS, CatalogMember
from skillgrid.kit.problems import Invalid
from skillgrid.kit.text import storable
from skillgrid.local.discovery import BrokenSkill, FoundSkills, load_skills
from skillgrid.local.storing import store_all


def find_skills(out: Console, folders: Sequence[Path], field_map: list[str] | None) -> FoundSkills:
    fields = read_field_map(field_map or [])
    found = load_skills(folders, field_map=fields)
    if flawed := found.broken:
        # A skill competes for requests whatever the state of its eval files.
        found = load_skills(folders, field_map=fields, needs_evals=False)
        for each in flawed:
            if each not in found.broken:
                warn(out, f"A skill is in the catalog without its eval files. {each.detail}")
    if len(found.skills) > MOST_CATALOG_SKILLS:
        raise Invalid(
            "too_many_skills",
            f"There are {len(found.skills):,} skills, and a catalog takes {MOST_CATALOG_SKILLS}."
            " Name the folders that are installed together.",
        )
    for warning in found.warnings:
        warn(out, warning)
    return found


def store_members(
    out: Console, api: Client, found: FoundSkills
) -> tuple[list[CatalogMember], list[BrokenSkill]]:
    """Store the skills with their eval files. Return those that are sound, and the others."""
    members, broken = [], list(found.broken)
    for local, stored in zip(found.skills, store_all(api, found.skills), strict=True):
        if stored.skill is None:
            broken.append(BrokenSkill(local.path, f"{local.path}: {stored.error}"))
            continue
        # Only these, as the server may still have the suites of files that have since gone.
        suite_ids = [suite.id for suite in stored.suites]
        path = storable(str(local.path))
        members.append(CatalogMember(id=stored.skill.id, suite_ids=suite_ids, path=path))
    for each in broken:
        warn(out, f"A broken skill is left out of the catalog. {each.detail}")
    if not members:
        raise Invalid("too_few_skills", "Every skill is broken.")
    return members, broken
