"""What is wrong with a skill's files, found without a model."""

from dataclasses import replace

from skillgrid.formats.lint.finding import LintFinding
from skillgrid.formats.lint.listing import listing_findings
from skillgrid.formats.lint.loading import loading_findings
from skillgrid.formats.lint.references import case_clashes, reference_findings
from skillgrid.formats.lint.specification import specification_findings
from skillgrid.formats.skill import Skill
from skillgrid.kit.terms import SkillType

__all__ = ["LintFinding", "certainly_dead", "lint", "lint_warnings", "program_findings"]

_MOST_WARNINGS = 20
_SAID_BY_ANY_FINDING_ON_THE_LINE = ("repeated_key", "wrong_type")


def lint(skill: Skill, folder_name: str | None = None) -> list[LintFinding]:
    of_programs = program_findings(skill)
    # Where both have the same fault, the programs' finding says more.
    findings = of_programs + [
        each
        for each in specification_findings(skill, folder_name)
        if not any(_says_the_same(other, each) for other in of_programs)
    ]
    if skill.type is SkillType.SKILL:
        findings += [*reference_findings(skill), *case_clashes(skill)]
    return sorted(
        _under_given_path(skill, findings),
        key=lambda each: (each.path != skill.given_path, each.path, each.line),
    )


def program_findings(skill: Skill) -> list[LintFinding]:
    """Return what the agent programs would skip, cut or rewrite. Each finding has `programs`."""
    if skill.type is not SkillType.SKILL:
        return []
    return _under_given_path(skill, [*listing_findings(skill), *loading_findings(skill)])


def lint_warnings(skill: Skill) -> list[str]:
    """Return the first findings as sentences."""
    findings = [str(finding) for finding in lint(skill)]
    more = len(findings) - _MOST_WARNINGS
    if more > 0:
        findings[_MOST_WARNINGS:] = [f"And {more} more, which lint lists."]
    return findings


def certainly_dead(skill: Skill) -> list[LintFinding]:
    """Return the dead links, and the dead paths under a folder that the skill has."""
    folders = tuple({f"{path.partition('/')[0]}/" for path in skill.files if "/" in path})
    dead = reference_findings(skill)
    return [each for each in dead if each.severity == "error" or each.detail.startswith(folders)]


def _under_given_path(skill: Skill, findings: list[LintFinding]) -> list[LintFinding]:
    return [
        replace(each, path=skill.given_path) if each.path == skill.main_path else each
        for each in findings
    ]


def _says_the_same(of_program: LintFinding, of_specification: LintFinding) -> bool:
    if of_specification.code in _SAID_BY_ANY_FINDING_ON_THE_LINE:
        return (of_program.code, of_program.line) == ("misread", of_specification.line)
    return of_program.code == of_specification.code
