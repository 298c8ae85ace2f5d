"""The other skills in each skill's catalog: those that the user names, and its siblings."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from rich.console import Console

from skillgrid.cli.terminal import warn
from skillgrid.client import Client
from skillgrid.kit.terms import SkillType
from skillgrid.local.discovery import siblings_of_each
from skillgrid.local.eval_files import LocalSkill
from skillgrid.local.storing import store_all, store_competitors_of_each


def store_competitors_by_path(
    api: Client, out: Console, named: Sequence[str] | None, skills: Sequence[LocalSkill]
) -> dict[Path, list[str]]:
    """Store the competitors, and return each skill's by its path. Each warning is given once."""
    catalogs = store_competitors_of_each(api, named or [], skills, cache(partial(warn, out)))
    return {local.path: ids for local, ids in zip(skills, catalogs, strict=True)}


def store_catalogs(
    api: Client,
    out: Console,
    skills: Sequence[LocalSkill],
    named: Sequence[str] | None,
    with_siblings: bool,
) -> list[list[str]]:
    """Store the competitors, and return each skill's by id or slug."""
    catalogs = store_competitors_of_each(api, named or [], skills, partial(warn, out))
    if with_siblings:
        siblings = siblings_of_each(skills, partial(warn, out))
        distinct = {each.path: each for own in siblings for each in own}
        stored = dict(zip(distinct, store_all(api, list(distinct.values())), strict=True))
        for path, imported in stored.items():
            if imported.error:
                warn(out, f"A broken sibling is left out. {path}: {imported.error}")
        for local, catalog, own in zip(skills, catalogs, siblings, strict=True):
            if local.skill.type is SkillType.SKILL:
                catalog += [skill.id for each in own if (skill := stored[each.path].skill)]
    return catalogs
