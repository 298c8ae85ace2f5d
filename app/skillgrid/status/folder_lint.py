"""Lint for skills that are installed together. The command and the route share it."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillgrid.attempts.catalog_use import catalog_use
from skillgrid.formats.lint import lint
from skillgrid.formats.lint.among_skills import clash_finding, find_clashes
from skillgrid.formats.lint.linted import LintedSkill
from skillgrid.formats.skill import Skill, open_skill
from skillgrid.kit.problems import Invalid
from skillgrid.kit.terms import ProgramName, SkillType
from skillgrid.status.lint_schemas import FolderLint


def lint_files(folder: str, files: Mapping[str, bytes], folder_name: str | None) -> LintedSkill:
    """Lint one skill. If it cannot be read, that is its finding."""
    try:
        skill = open_skill(files)
    except Invalid as problem:
        return LintedSkill.unreadable(folder, problem.code, problem.detail)
    findings = [
        replace(finding, path=posixpath.join(folder, finding.path))
        for finding in lint(skill, folder_name)
    ]
    return LintedSkill(posixpath.join(folder, skill.given_path), findings, skill, folder_name)


def lint_together(linted: Sequence[LintedSkill], model: str | None) -> FolderLint:
    """Return the skills' own findings, with what comes of their sharing a catalog."""
    skills = _in_a_catalog(linted)
    clashes = find_clashes(skills)
    findings = [finding for each in linted for finding in each.findings]
    findings += [clash_finding(clash, skills) for clash in clashes]
    return FolderLint(
        errors=sum(finding.severity == "error" for finding in findings),
        findings=findings,
        skills=len(linted),
        clashes=clashes,
        catalogs=[catalog_use(program, skills, model) for program in ProgramName],
    )


def _in_a_catalog(linted: Sequence[LintedSkill]) -> Mapping[str, Skill]:
    """Return, by path, the skills that a program could list, with identical copies once."""
    by_digest: dict[str, tuple[str, Skill]] = {}
    for each in linted:
        if (skill := each.skill) and skill.type is SkillType.SKILL:
            if not skill.name:
                skill = replace(skill, name=each.folder_name or "")
            by_digest.setdefault(skill.digest, (each.path, skill))
    return dict(by_digest.values())
