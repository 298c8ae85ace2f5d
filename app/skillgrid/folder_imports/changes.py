"""What storing a folder's skills would replace. What it would only add is no such change."""

import asyncio
from collections.abc import Iterator, Sequence

from sqlalchemy.ext.asyncio import AsyncSession

from skillgrid.cases.keys import merge_file
from skillgrid.folder_imports.findings import UnpackedSkill
from skillgrid.kit.text import count
from skillgrid.skills.store import current_versions
from skillgrid.skills.tables import SkillRow, VersionRow
from skillgrid.suites.import_schemas import SuiteImport
from skillgrid.suites.store import load_suites
from skillgrid.suites.tables import SuiteRow

_SETTINGS = {
    "setup": "starting files",
    "packages": "packages",
    "repeats": "repeats",
    "kind": "kind",
}


async def changes_by(
    db: AsyncSession, project_id: str, skills: Sequence[UnpackedSkill]
) -> list[str]:
    of_these = SkillRow.slug.in_([each.slug for each in skills])
    rows = await db.execute(current_versions(project_id).where(of_these))
    current = {(skill.slug, skill.type): version for skill, version in rows}
    suites = await load_suites(db, [version.skill_id for version in current.values()])
    changes: list[str] = []
    for each in skills:
        if version := current.get((each.slug, each.type)):
            sentences = _skill_changes(each, version, suites[version.skill_id])
            changes += await asyncio.to_thread(list, sentences)
    return changes


def _skill_changes(
    read: UnpackedSkill, current: VersionRow, suites: Sequence[SuiteRow]
) -> Iterator[str]:
    slug = read.slug
    if read.digest != current.digest:
        yield (
            f"{slug}: the folder's files become the current version, in place of"
            f" v{current.number}, which is kept."
        )
    by_name = {suite.name: suite for suite in suites}
    for file in read.entry.suites:
        suite = by_name.get(file.name)
        if suite and suite.cases and (effects := list(_suite_changes(file, suite))):
            yield f"{slug}, suite {file.name}: the eval file {', '.join(effects)}."


def _suite_changes(file: SuiteImport, suite: SuiteRow) -> Iterator[str]:
    taken, kept = merge_file(suite.cases, suite.file_keys, file.cases)
    after = {case.key: case for case in [*taken, *kept]}
    if removed := sum(case.key not in after for case in suite.cases):
        yield f"removes {count(removed, 'case')}"
    if edited := sum(after.get(case.key, case) != case for case in suite.cases):
        yield f"changes {count(edited, 'case')}"
    others = [
        said for name, said in _SETTINGS.items() if getattr(file, name) != getattr(suite, name)
    ]
    if others:
        yield f"changes its {' and '.join(others)}"
