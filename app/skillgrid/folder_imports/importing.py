"""Storing what a folder holds, as `skillgrid run` stores it, and saying how to run it."""

import asyncio
from collections.abc import Sequence

from skillgrid.batches.fitting import fit_without_models
from skillgrid.batches.kinds import Material
from skillgrid.eval_formats.account import Account
from skillgrid.folder_imports.changes import changes_by
from skillgrid.folder_imports.findings import FolderFindings, UnpackedEvalFile, UnpackedSkill
from skillgrid.folder_imports.schemas import (
    FolderBatch,
    FolderEvalFile,
    FolderImport,
    FolderRun,
    FolderSkill,
    SkillAtVersion,
)
from skillgrid.kit.text import count, listed
from skillgrid.services import Services
from skillgrid.settings import Settings
from skillgrid.skills.schemas import StoredSkill
from skillgrid.suites.import_schemas import AdvisedSuite, ImportedSkill, SkillImportRequest
from skillgrid.suites.skill_imports import import_skills

_MOST_NAMED = 3


async def import_findings(
    services: Services, project_id: str, findings: FolderFindings, *, overwrite: bool
) -> FolderImport:
    if findings.wanted_paths:
        return FolderImport(stored=False, wanted_paths=findings.wanted_paths)
    async with services.database.read() as db:
        changes = await changes_by(db, project_id, findings.skills)
    if changes and not overwrite:
        return FolderImport(stored=False, name=findings.name, changes=changes)
    # A folder may have more skills than one request to import them may.
    request = SkillImportRequest.model_construct(skills=[each.entry for each in findings.skills])
    imports = await import_skills(services, project_id, request)
    return await asyncio.to_thread(_shown, findings, imports, changes, services.settings)


def _shown(
    findings: FolderFindings,
    imports: Sequence[ImportedSkill],
    changes: list[str],
    settings: Settings,
) -> FolderImport:
    skills, broken = [], list(findings.broken)
    for read, imported in zip(findings.skills, imports, strict=True):
        if imported.skill:
            skills.append(_shown_skill(read, imported.skill, imported.suites, settings))
        else:
            broken.append(f"{read.path}: {imported.error}")
    return FolderImport(
        stored=True,
        changes=changes,
        name=findings.name,
        skills=skills,
        broken=broken,
        warnings=findings.warnings,
        project_settings=findings.project_settings,
        batch=_batch_of(skills, is_collection=findings.is_collection),
    )


def _shown_skill(
    read: UnpackedSkill, skill: StoredSkill, suites: Sequence[AdvisedSuite], settings: Settings
) -> FolderSkill:
    pairs = zip(read.eval_files, suites, strict=True)
    files = [_shown_file(file, suite, skill, settings) for file, suite in pairs]
    return FolderSkill(path=read.path, skill=skill, eval_files=files, warnings=read.warnings)


def _shown_file(
    file: UnpackedEvalFile, suite: AdvisedSuite, skill: StoredSkill, settings: Settings
) -> FolderEvalFile:
    cases = [case.labelled_for(skill.name) for case in suite.cases]
    material = Material(cases, skill.name, skill.type, bool(suite.setup), suite.kind)
    chosen = fit_without_models(material, settings, as_one_run=False)
    return FolderEvalFile(
        path=file.path,
        suite_id=suite.id,
        suite_name=suite.name,
        case_count=suite.case_count,
        kind=chosen.kind if chosen.case_keys else None,
        repeats=suite.repeats,
        account=file.account,
        summary=_summary_of(file.account),
        advice=suite.advice,
    )


def _summary_of(account: Account) -> str:
    amounts = [
        (account.labels, "trigger label", ""),
        (account.checks_by_code, "check", " graded by code"),
        (account.checks_by_judge, "check", " for the judge"),
        (account.checks_ungraded, "check", " that cannot be graded"),
    ]
    parts = [count(number, noun) + rest for number, noun, rest in amounts if number]
    sentences = [", ".join([count(account.cases, "case"), *parts]) + "."]
    if account.cases_that_cannot_pass:
        sentences.append(f"{count(account.cases_that_cannot_pass, 'case')} cannot pass.")
    if account.missing_files:
        sentences.append(
            f"Not found: {listed(account.missing_files, _MOST_NAMED)}. If that lies elsewhere in"
            " a Git repository, pick the repository's folder."
        )
    return " ".join(sentences)


def _batch_of(skills: Sequence[FolderSkill], *, is_collection: bool) -> FolderBatch | None:
    runs = [
        FolderRun(
            skill=SkillAtVersion.model_validate(each.skill),
            suite_id=file.suite_id,
            optional=is_collection,
        )
        for each in skills
        for file in each.eval_files
        if file.case_count
    ]
    return FolderBatch(runs=runs, webhook="batch" if is_collection else "runs") if runs else None
